"""Shots, goals and red cards from any event data that kloppy reads."""

import logging
import warnings
from collections.abc import Callable, Iterator
from importlib import import_module
from io import BytesIO
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

from kloppy import domain as kloppy

from ...errors import PitchpulseError
from ...schema.frames import PERIODS
from ..providers.datasets import side_of
from ..providers.files import read_whole

LOADERS = {
    "datafactory": ("load", (1,), "its JSON file"),
    "impect": ("load", (2, 3, 4), "the events and the line-ups, and takes the squads and players"),
    "metrica": ("load_event", (2,), "the events JSON and the EPTS metadata"),
    "opta": ("load", (2,), "the F7 and F24 files"),
    "sportec": ("load_event", (2,), "the events and the match information"),
    "statsbomb": ("load", (2,), "the events and the line-ups"),
    "statsperform": ("load_event", (2,), "the MA1 and MA3 files"),
    "wyscout": ("load", (1,), "its JSON file"),
}
"""kloppy's function, how many files it takes, and what they are."""
_SENT_OFF = (kloppy.CardType.RED, kloppy.CardType.SECOND_YELLOW)
_DATAFACTORY_OWN_GOAL = 10
_HEADS = (kloppy.BodyPart.HEAD, kloppy.BodyPart.HEAD_OTHER)


class Happening(NamedTuple):
    kind: str
    """shot, goal (a shot that went in), own_goal or red_card."""
    period: int
    seconds: float
    """Since the period's kick-off, on the event data's clock."""
    side: int
    """Of the player."""
    player_id: str | None
    number: int | None
    place: tuple[float, float] | None
    """From the centre spot, without signs, as shares of the pitch's length and width."""
    head: bool | None


class EventData(NamedTuple):
    happenings: list[Happening]
    teams: tuple[set[str], set[str]]
    """The id and name of home and of away, in lower case."""


def read_events(option: str) -> EventData:
    """From PROVIDER:FILE[,FILE], with the files in any order."""
    provider, _, names = option.partition(":")
    provider = provider.strip().lower()
    if provider not in LOADERS or not names:
        raise PitchpulseError(f"--events takes PROVIDER:FILE[,FILE], with one of {', '.join(LOADERS)}")
    function, counts, needs = LOADERS[provider]
    paths = event_paths(option)
    if len(paths) not in counts:
        raise PitchpulseError(f"--events {provider} needs {needs}")
    load = getattr(import_module(f"kloppy.{provider}"), function)
    dataset = _load_in_any_order(load, [*map(read_whole, paths)])
    if dataset is None:
        raise PitchpulseError(
            f"cannot read {names} as {provider} events. It needs {needs}, whole and of one match"
        )
    home, away = (
        {str(one).casefold() for one in (team.team_id, team.name)}
        for team in sorted(dataset.metadata.teams, key=side_of)
    )
    return EventData(sorted(_happenings(dataset), key=lambda one: one[1:3]), (home, away))


def event_paths(option: str) -> list[Path]:
    return [Path(name.strip()).expanduser() for name in option.partition(":")[2].split(",")]


def _load_in_any_order(load: Callable[..., Any], contents: list[bytes]) -> kloppy.EventDataset | None:
    logger = logging.getLogger("kloppy")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        for order in permutations(contents):
            try:
                with warnings.catch_warnings(action="ignore"):
                    dataset = load(*map(BytesIO, order))
            except Exception:  # kloppy lets through whatever its parsers raise.
                continue
            if dataset.events:
                return dataset
        return None
    finally:
        logger.setLevel(level)


def _happenings(dataset: kloppy.EventDataset) -> Iterator[Happening]:
    is_datafactory = dataset.metadata.provider == kloppy.Provider.DATAFACTORY
    event: Any
    for event in dataset.events:
        if event.team is None or event.period is None or not 1 <= event.period.id < len(PERIODS):
            continue
        if isinstance(event, kloppy.ShotEvent):
            kind = {kloppy.ShotResult.GOAL: "goal", kloppy.ShotResult.OWN_GOAL: "own_goal"}.get(event.result)
            raw: Any = event.raw_event
            if is_datafactory and raw["type"] == _DATAFACTORY_OWN_GOAL:  # kloppy calls it a goal.
                kind = "own_goal"
        elif isinstance(event, kloppy.CardEvent) and event.card_type in _SENT_OFF:
            kind = "red_card"
        else:
            continue
        parts, player, at = (
            [one.value for one in event.qualifiers or () if isinstance(one, kloppy.BodyPartQualifier)],
            event.player,
            event.coordinates,
        )
        number = None if player is None else str(player.jersey_no)
        yield Happening(
            kind or "shot",
            event.period.id - 1,
            event.timestamp.total_seconds(),
            side_of(event.team),
            None if player is None else str(player.player_id),
            int(number) if number and number.isdecimal() else None,
            (abs(at.x - 0.5), abs(at.y - 0.5)) if at and at.x is not None and at.y is not None else None,
            any(part in _HEADS for part in parts) if parts else None,
        )

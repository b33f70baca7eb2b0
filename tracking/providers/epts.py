"""FIFA's EPTS format, as Metrica writes it: text lines, whose fields the metadata lays out."""

import re
from collections.abc import Iterator
from math import nan
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ...errors import PitchpulseError
from ...schema.pitch import STANDARD_PITCH_M
from ..sightings import AWAY, HOME, Omissions, Person, Sheet, Sighting, Spot, Squad
from .layouts import TRACKING, BadLine, Decoder, Files, Layout, Role
from .metadata import Node, node_of, pitch_of, read_xml
from .periods import PeriodFinder
from .tracab import spans

_PERIOD_NAMES = ("first_half", "second_half", "first_extra_half", "second_extra_half")
_UNITS_M = {"m": 1.0, "meter": 1.0, "metre": 1.0, "cm": 0.01, "centimeter": 0.01, "centimetre": 0.01}
_BALL = ""

_Field = tuple[str, str]
"""A player's id or _BALL, and x, y or z."""


class _Split(NamedTuple):
    separator: bytes
    parts: list[_Split | _Field | None]


class _Format(NamedTuple):
    splits: list[tuple[int, _Split]]
    """With the frame from which each applies, the last first."""
    people: dict[str, tuple[int, Person]]
    unit_m: float | None
    """None for 0 to 1 from the top left corner."""


def _fields(split: _Split, text: bytes, found: dict[_Field, float]) -> None:
    cells = text.split(split.separator)
    if len(cells) < len(split.parts) and text:
        raise ValueError
    if any(cells[len(split.parts) :]):
        raise ValueError
    for part, cell in zip(split.parts, cells, strict=False):
        if isinstance(part, _Split):
            _fields(part, cell, found)
        elif part and cell:
            found[part] = float(cell)


class EptsDecoder(Decoder):
    whole = re.compile(rb".*:.*:.*,.")

    def __init__(self, sheet: Sheet, left_out: Omissions) -> None:
        self._periods = PeriodFinder()
        super().__init__(sheet, left_out)

    def use(self, sheet: Sheet) -> None:
        super().use(sheet)
        self._periods.use(sheet)

    def decode(self, record: bytes) -> Sighting:
        own: _Format = self.sheet.own
        found: dict[_Field, float] = {}
        try:
            frame_id = int(record.partition(own.splits[0][1].separator)[0])
            split = next((split for first, split in own.splits if first <= frame_id), own.splits[-1][1])
            _fields(split, record, found)
        except ValueError:
            raise BadLine("it does not have the fields that the metadata lays out") from None
        length_m, width_m = self.sheet.pitch_m or STANDARD_PITCH_M

        def place(who: str) -> tuple[float, float]:
            x, y = found.get((who, "x"), nan), found.get((who, "y"), nan)
            return (
                (x * own.unit_m, y * own.unit_m)
                if own.unit_m
                else ((x - 0.5) * length_m, (0.5 - y) * width_m)
            )

        sides: tuple[list[Spot], list[Spot]] = [], []
        for own_id, (side, person) in own.people.items():
            sides[side].append((person, *place(own_id)))
        ball = *place(_BALL), found.get((_BALL, "z"), nan) * (own.unit_m or 1)
        return self._periods.place(Sighting(frame_id, 0, 0.0, *sides, ball))


def _parameters(owner: Node) -> dict[str | None, Node]:
    return {one.get("name").text: one.get("value") for one in owner.each("value")}


def _squads(meta: Node) -> tuple[Squad, Squad]:
    teams = {team.get("id").text: team for team in meta.find("teams").get("team").items()}
    stated = [meta.find(name).text for name in ("idlocalteam", "idvisitingteam")]
    ids = stated if all(one in teams for one in stated) else [*teams]
    if len(ids) != 2:
        raise PitchpulseError(f"the EPTS metadata lists {len(ids)} teams, and a match needs two")
    home, away = (Squad(side, ids[side], teams[ids[side]].get("name").text) for side in (HOME, AWAY))
    for player in meta.find("players").get("player").items():
        about = _parameters(player)
        keeper = about.get("position_index", Node()).whole == 0 or any(
            value.text == "Goalkeeper" for value in about.values()
        )
        for squad in (home, away):
            if player.get("teamid").text == squad.id:
                name, number = player.get("name").text, player.get("shirtnumber").whole
                squad.add([player.get("id").text], number, name, keeper)
    return home, away


def _splits(root: Element, axes: dict[str | None, str]) -> Iterator[tuple[int, _Split]]:
    channels = {one.get("id"): one for one in root.iter("PlayerChannel")}

    def part_of(element: Element) -> _Split | _Field | None:
        if element.get("separator"):
            return _Split(element.attrib["separator"].encode(), [*map(part_of, element)])
        channel = channels.get(element.get("playerChannelId"), element)
        axis = axes.get(channel.get("channelId"))
        return (channel.get("playerId", _BALL), axis) if axis else None

    for element in root.iter("DataFormatSpecification"):
        if isinstance(split := part_of(element), _Split):
            yield Node(element.get("startFrame")).whole or 0, split


def _sheet(files: Files) -> Sheet:
    root = read_xml(files["metadata"][0])
    meta = node_of(root)
    squads, axes, unit = _squads(meta), {}, "normalized"
    for channel in map(node_of, root.iter("Channel")):
        own_id = channel.get("id").text
        if axis := re.fullmatch(r"(?:pos(?:ition)?_?)?([xyz])", (own_id or "").lower()):
            axes[own_id] = axis[1]
            unit = (channel.get("unit").text or unit).lower().removesuffix("s") if axis[1] == "x" else unit
    splits = sorted(_splits(root, axes), key=lambda one: one[0], reverse=True)
    if not (splits and axes):
        raise PitchpulseError("the EPTS metadata has no DataFormatSpecification with the channels x and y")
    if unit not in (*_UNITS_M, "normalized"):
        raise PitchpulseError(f"the EPTS positions are in {unit!r}, and must be normalized, in m or in cm")
    people = {i: (side, one) for side, squad in enumerate(squads) for i, one in squad.by_id.items()}
    config, size, start = meta.find("globalconfig"), meta.find("fieldsize"), meta.find("session").get("start")
    stated = _parameters(config)
    frames = {
        period: (stated.get(f"{name}_start", Node()), stated.get(f"{name}_end", Node()))
        for period, name in enumerate(_PERIOD_NAMES)
    }
    return Sheet(
        None,
        squads,
        pitch_of(size.get("width").number, size.get("height").number),
        # Without a date of its own, a session is given the time at which its file was written.
        None if start.text == config.get("filedate").text else start.time_s,
        config.get("framerate").number,
        spans(frames),
        own=_Format(splits, people, _UNITS_M.get(unit)),
    )


LAYOUTS = (
    Layout(
        (Role("metadata", rb"<(?:\w+:)?GlobalConfig"), Role(TRACKING, rb"(?m)(?:^|\r)\d+:")),
        "the EPTS metadata XML and its tracking text file",
        _sheet,
        EptsDecoder,
        states_pitch=False,
    ),
)

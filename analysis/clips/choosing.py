"""Which moments make the highlights, and the stretches of video that show them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import PitchpulseError
from ...schema.frames import SIDES, Period, Side
from ..chances import Chance
from ..digest import Digest

KINDS = ("goal", "shot", "chance", "set_piece")
_WORDS = {"goal": "Goal", "in_the_net": "Ball in the net", "shot": "Shot", "chance": "Chance"}
_CELEBRATION_S = 3.0
_Who = tuple[Side, str | None]


@dataclass(frozen=True)
class Wishes:
    top: int = 10
    """Goals come on top of this, if there are more."""
    before_s: float = 10.0
    after_s: float = 4.0
    min_chance: float = 0.0
    team: str | None = None
    player: str | None = None
    periods: Collection[Period] = ()
    kinds: Collection[str] = ()


class Highlight(NamedTuple):
    rank: int
    chance: Chance
    video_s: float
    title: str
    team_name: str
    player_name: str | None
    time_text: str


class Clip(NamedTuple):
    start_s: float
    end_s: float
    highlights: list[Highlight]
    """In order of time."""

    @property
    def best(self) -> Highlight:
        return min(self.highlights, key=lambda one: one.rank)

    @property
    def title(self) -> str:
        return "; ".join(one.title for one in self.highlights)


def highlights(digest: Digest, wishes: Wishes) -> list[Highlight]:
    side, players = _side(digest, wishes.team), _players(digest, wishes.player)

    def is_wanted(chance: Chance) -> bool:
        kinds = {
            chance.kind.replace("in_the_net", "goal"),
            "shot" * bool(chance.shot),
            "set_piece" * bool(chance.set_piece),
        }
        involved = {(chance.team, one) for one in (chance.player, chance.peak and chance.peak.carrier)}
        return (
            side in (None, chance.team)
            and (players is None or bool(players & involved))
            and (not wishes.periods or chance.at.period in wishes.periods)
            and (not wishes.kinds or not kinds.isdisjoint(wishes.kinds))
            and (chance.goal is not None or chance.value >= wishes.min_chance)
        )

    chosen = [*filter(is_wanted, digest.chances())]
    found = []
    for rank, chance in enumerate(chosen[: max(wishes.top, sum(bool(one.goal) for one in chosen))], 1):
        team, player = digest.line_ups.team_name(chance.team), digest.player_name(chance.team, chance.player)
        what = "Own goal" if chance.goal and chance.goal.own_goal else _WORDS[chance.kind]
        time = digest.time_text(chance.at)
        title = f"{time} {what}, {team}{f' ({player})' if player else ''}"
        found.append(Highlight(rank, chance, digest.video.seconds(chance.at), title, team, player, time))
    return found


def clips_of(chosen: list[Highlight], wishes: Wishes, video_s: float = float("inf")) -> list[Clip]:
    """In order of time, with overlaps merged. A moment outside a video of this length is left out."""
    clips: list[Clip] = []
    for one in sorted(chosen, key=lambda one: one.video_s):
        if not 0 <= one.video_s < video_s:
            continue
        start_s = max(one.video_s - wishes.before_s, 0.0)
        end_s = min(one.video_s + wishes.after_s + _CELEBRATION_S * bool(one.chance.goal), video_s)
        if clips and start_s <= clips[-1].end_s:
            last = clips.pop()
            clips.append(Clip(last.start_s, max(last.end_s, end_s), [*last.highlights, one]))
        else:
            clips.append(Clip(start_s, end_s, [one]))
    return clips


def _side(digest: Digest, team: str | None) -> Side | None:
    if team is None:
        return None
    wanted, names = team.casefold(), {side: digest.line_ups.team_name(side) for side in SIDES}
    found: list[Side] = [side for side in SIDES if wanted in (side, names[side].casefold())]
    found = found or [side for side in SIDES if wanted in names[side].casefold()]
    if len(found) != 1:
        raise PitchpulseError(f"--team {team}: give home, away, {' or '.join(names.values())}")
    return found[0]


def _players(digest: Digest, player: str | None) -> set[_Who] | None:
    """By id, or by a part of the name."""
    if player is None:
        return None
    named: dict[_Who, str] = {
        (side, own_id): name for side in SIDES for own_id, name in digest.line_ups[side].names.items()
    }
    ids: set[_Who] = {(side, own_id) for side in SIDES for own_id in digest.line_ups[side].numbers}
    ids |= {*named}
    ids |= {(chance.team, chance.player) for chance in digest.chances()}
    found = {who for who in ids if who[1] == player}
    by_name = {who for who, name in named.items() if player.casefold() in name.casefold()}
    if not found and len(by_name) != 1:
        fault = (
            f"it could be {', '.join(sorted(named[who] for who in by_name))}"
            if by_name
            else "nobody has that name or id"
        )
        raise PitchpulseError(f"--player {player}: {fault}")
    return found or {*by_name}

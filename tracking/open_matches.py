"""Raw messages to packed sightings, each given to its match. No kernel is needed for this."""

from collections.abc import Iterator, Sequence

import msgspec

from ..schema.codec import BadMessage, decode, encode, event_time
from ..schema.frames import OFFICIAL_EVENTS, PERIODS, SIDES, Marker, Match, Period
from ..schema.pitch import PITCH_SIZES, is_pitch
from ..schema.runs import Runs
from .kernels.records import (
    FRAME,
    OFFICIAL,
    OFFICIAL_GOAL,
    PERIOD_END,
    REOPENING_FRAME,
    SPLIT_FOUND,
    SPLIT_OVER,
)
from .kernels.sighting import Sighting

MAX_MATCHES = 50_000
MAX_ENDED = 256
_MARKER_KINDS = {
    "period_end": PERIOD_END,
    "match_end": PERIOD_END,
    "split": SPLIT_FOUND,
    "split_over": SPLIT_OVER,
    **dict.fromkeys(OFFICIAL_EVENTS, OFFICIAL),
    "goal": OFFICIAL_GOAL,
}
_SIDE_WORDS: dict[str, int] = {side: index for index, side in enumerate(SIDES)}
_PERIOD_INDEX = {period: index for index, period in enumerate(PERIODS)}
_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder().decode


class OpenRun(msgspec.Struct, gc=False, array_like=True):
    """One run of one match, and its slot: its place in every array of records."""

    match: str
    run: str | None
    slot: int


class FrameRow(msgspec.Struct, gc=False, array_like=True, tag=True):
    """What a valuation repeats of its frame. The rest is packed and freed at once, which halves its cost."""

    position: int
    of: OpenRun
    frame_id: int
    period: Period
    timestamp: str
    clock: float | None


class MarkerRow(msgspec.Struct, gc=False, array_like=True, tag=True):
    """A marker has one of these for each run that it applies to."""

    position: int
    of: OpenRun
    marker: Marker


class Batch(msgspec.Struct):
    """Within one batch, a slot belongs to one run."""

    rows: list[FrameRow | MarkerRow]
    packed: bytes
    """A Sighting for each row."""
    unreadable: list[tuple[int, str, str]]
    """The position, cause and detail of each message that has no row."""
    opened: list[int]
    """The slots of the runs that begin in this batch."""
    closed: list[int]
    unknown_teams: int = 0
    """Frames whose possession flag names neither team."""
    names: list[tuple[int, int, str | None, dict[str, str]]] = []
    """A row, a side, and the names that it gives that team and, by id, its players."""

    def player_id(self, at: int, end: int) -> str | None:
        """The feed's id of a player in one of this batch's states."""
        return str(_unpack(self.packed[at:end])) if end else None


class OpenMatches:
    def __init__(self, max_matches: int = MAX_MATCHES) -> None:
        self.runs: Runs[OpenRun] = Runs()
        self.ended: dict[tuple[str, str | None], int] = {}
        """The slots of the runs that ended last, oldest first, in case one is opened again."""
        self._max_matches = max_matches
        self._slots = 0
        self._free: list[int] = []

    def enter(self, match: str, run: str | None) -> OpenRun:
        """Open a run, whatever the limit. At first, slots are given out in order from 0."""
        return self.runs.put(match, run, OpenRun(match, run, self._new_slot()))

    def enter_ended(self, match: str, run: str | None) -> None:
        self.ended[match, run] = self._new_slot()

    def _new_slot(self) -> int:
        if self._free:
            return self._free.pop()
        self._slots += 1
        return self._slots - 1

    def read(
        self, messages: Sequence[bytes], keys: Sequence[bytes | None] | None = None, start: int = 0
    ) -> Batch:
        """Decode a batch and find its matches. Positions count from `start`."""
        batch = Batch([], b"", [], [], [])
        rows, by_match = batch.rows, self.runs.by_match
        packed: list[bytes] = []
        freed: list[int] = []
        for position, raw in enumerate(messages, start):
            try:
                message = decode(raw)
                about = message.match
                match = str(about.id)
                if keys is not None and keys[position - start] != match.encode():
                    raise _wrong_key(keys[position - start], match)
                if isinstance(message, Marker):
                    packed += self._mark(message, position, batch, freed)
                    continue
                time_s = event_time(message.timestamp)
                length_m, width_m = about.pitch_length, about.pitch_width
                if (length_m is not None or width_m is not None) and not is_pitch(length_m, width_m):
                    raise _wrong_pitch(about)
                runs, kind, ended_slot = by_match.get(match), FRAME, None
                if runs is None or (of := runs.get(message.run)) is None:
                    of = self._admit(match, message.run)
                    batch.opened.append(of.slot)
                    if (ended_slot := self.ended.pop((match, of.run), None)) is not None:
                        kind = REOPENING_FRAME
                        freed.append(ended_slot)
            except BadMessage as error:
                batch.unreadable.append((position, error.cause, str(error)))
                continue
            ball, home, away = message.ball, message.teams.home, message.teams.away
            holder = None
            if ball.poss_team_id is not None and (named := str(ball.poss_team_id)):
                holder = (
                    0
                    if named == str(home.id)
                    else 1
                    if named == str(away.id)
                    else _SIDE_WORDS.get(named.lower())
                )
                batch.unknown_teams += holder is None
            if b'"name"' in raw:
                for side, team in enumerate((home, away)):
                    names = {str(one.id): one.name for one in team.players if one.name and one.id is not None}
                    batch.names += [(len(rows), side, team.name, names)] * bool(names or team.name)
            rows.append(
                FrameRow(position, of, message.frame_id, message.period, message.timestamp, message.clock)
            )
            sighting = Sighting(
                of.slot, kind, time_s, _PERIOD_INDEX[message.period], float(message.frame_id), message.clock,
                ball.x, ball.y, ball.z, message.ball_status if ball.status is None else ball.status, holder,
                length_m, width_m, ended_slot, message.ends_swapped, home.players, away.players,
            )  # fmt: skip
            packed.append(_pack(sighting))
        batch.packed = b"".join(packed)
        self._free += freed
        return batch

    def end_all(self) -> Batch:
        """A match_end for every match."""
        return self.read([encode(Marker("match_end", Match(match))) for match in self.runs.by_match])

    def _mark(self, marker: Marker, position: int, batch: Batch, freed: list[int]) -> Iterator[bytes]:
        time_s = None if marker.timestamp is None else event_time(marker.timestamp)
        frame_id = None if marker.frame_id is None else float(marker.frame_id)
        kind, side = _MARKER_KINDS[marker.event], _SIDE_WORDS.get(marker.team or "")
        marked = self.runs.mark(marker)
        if not marked and marker.event in OFFICIAL_EVENTS:
            raise BadMessage("no_match", f"this {marker.event} is for no open match: send it after a frame")
        for of in marked:
            batch.rows.append(MarkerRow(position, of, marker))
            yield _pack(Sighting(of.slot, kind, time_s, frame_id=frame_id, clock_s=marker.clock, holder=side))
            if marker.event == "match_end":
                batch.closed.append(of.slot)
                self.ended[of.match, of.run] = of.slot
                if len(self.ended) > MAX_ENDED:
                    freed.append(self.ended.pop(next(iter(self.ended))))

    def _admit(self, match: str, run: str | None) -> OpenRun:
        if not match:
            raise BadMessage("schema", "the match id is empty")
        if len(self.runs) >= self._max_matches:
            limit = f"{self._max_matches:,} matches are open, which is the limit"
            raise BadMessage("too_many_matches", f"{limit}: send match_end for those that are over")
        return self.enter(match, run)


def _wrong_key(key: bytes | None, match: str) -> BadMessage:
    found = "is missing" if key is None else f"is {key[:60].decode(errors='replace')!r}"
    return BadMessage("key", f"the key {found}, and must be the match id, {match!r}")


def _wrong_pitch(match: Match) -> BadMessage:
    return BadMessage(
        "units",
        f"a pitch of {match.pitch_length} x {match.pitch_width} is not {PITCH_SIZES}: "
        "is it in other units, or are length and width swapped?",
    )

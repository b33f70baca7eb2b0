"""What the operator has set for each match, kept in a file so that it outlives the process."""

import re
import secrets
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from ...errors import PitchpulseError
from ...files import whole_file
from ...schema.frames import MAX_ID_LENGTH, Side

VERSION = 1
MAX_DELAY_S = 60
MAX_OUTPUTS = 8
MAX_SENDERS = 256
MAX_REMEMBERED_MATCHES = 1024
MAIN = "main"
OUTPUT_NAME = re.compile(r"[a-z0-9_-]{1,24}")

Delay = Annotated[float, Meta(ge=0, le=MAX_DELAY_S)]
Int = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Mode = Literal["off", "on", "auto"]
Who = tuple[Side, Annotated[str, Meta(max_length=MAX_ID_LENGTH)]]
Score = tuple[Annotated[int, Meta(ge=0, le=99)], Annotated[int, Meta(ge=0, le=99)]]
GoalId = Int | Literal["last"]


class ReplayCommand(Struct, forbid_unknown_fields=True):
    clip: Int | Literal["last"] | None = None
    """Air this one, from its start."""
    at_s: Annotated[float, Meta(ge=0, le=600)] | None = None
    playing: bool | None = None
    stop: bool = False


class Verdicts(Struct, frozen=True):
    """The operator's word on the score. It holds for one run, so a rehearsal leaves none behind."""

    run: str | None = None
    at: float = 0.0
    """The arrival time that had been reached when the last was given."""
    score: Score | None = None
    score_at: float = 0.0
    goals: dict[int, bool] = {}
    """By id, whether each counts."""


class Settings(Struct, frozen=True):
    """Each output has its own video, so its own delay and graphics. The rest applies to the whole match."""

    hidden: bool = False
    swapped: bool = False
    delays: dict[str, Delay] = {}
    graphics: dict[str, dict[str, Mode]] = {}
    """By output, those that have been set."""
    player: Who | None = None
    verdicts: Verdicts = Verdicts()

    def delay_s(self, output: str) -> float:
        """An output with no delay of its own follows the main one."""
        return self.delays.get(output, self.delays.get(MAIN, 0.0))


class Change(Struct, forbid_unknown_fields=True):
    """The body of a request from the control room. What it leaves out stays as it is."""

    hidden: bool | None = None
    swapped: bool | None = None
    delay_s: Delay | None = None
    nudge_s: Annotated[float, Meta(ge=-MAX_DELAY_S, le=MAX_DELAY_S)] = 0.0
    """Added to the delay, so that quick presses of a button all count."""
    graphics: dict[str, Mode] | None = None
    remove_output: bool = False
    player: Who | UnsetType | None = UNSET
    score: Score | None = None
    confirm_goal: GoalId | None = None
    strike_goal: GoalId | None = None
    replay: ReplayCommand | None = None
    sender: Annotated[str, Meta(max_length=64)] | None = None
    number: Int = 0
    """A sender's change is applied only if this is above that of its last, so it can safely be sent again."""


class _Version(Struct):
    version: int


class _Stored(_Version):
    view_key: Annotated[str, Meta(pattern=r"^[\w-]+$")]
    matches: dict[str, Settings]
    senders: dict[str, int] = {}


UNTOUCHED = Settings()


class SettingsStore:
    """Without a path, the settings last as long as the process."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._stored = _read(path) if path else _fresh()
        self.view_key = self._stored.view_key
        if path:
            # Better to fail now than when the operator first presses a button.
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                self.save()
            except OSError as error:
                raise PitchpulseError(
                    f"cannot write {path}: {error.strerror}; choose another --state"
                ) from None

    def settings(self, match: str) -> Settings:
        return self._stored.matches.get(match, UNTOUCHED)

    def longest_delay_s(self) -> float:
        return max(
            (d for settings in self._stored.matches.values() for d in settings.delays.values()), default=0
        )

    def is_repeat(self, change: Change) -> bool:
        last = self._stored.senders.get(change.sender or "")
        return last is not None and change.number <= last

    def change(self, match: str, output: str, change: Change, verdicts: Verdicts | None = None) -> Settings:
        old = self.settings(match)
        delays, graphics = dict(old.delays), dict(old.graphics)
        if change.delay_s is not None or change.nudge_s:
            delay_s = old.delay_s(output) if change.delay_s is None else change.delay_s
            delays[output] = round(min(max(delay_s + change.nudge_s, 0.0), MAX_DELAY_S), 3)
        if change.graphics is not None:
            graphics[output] = graphics.get(output, {}) | change.graphics
        if change.remove_output:
            if output == MAIN:
                raise PitchpulseError("the main output cannot be removed")
            delays.pop(output, None)
            graphics.pop(output, None)
        if len({MAIN, *delays, *graphics}) > MAX_OUTPUTS:
            raise PitchpulseError(f"a match may have {MAX_OUTPUTS} outputs at most")
        if change.sender:
            senders = self._stored.senders
            senders.pop(change.sender, None)
            senders[change.sender] = change.number
            if len(senders) > MAX_SENDERS:
                del senders[next(iter(senders))]
        matches = self._stored.matches
        matches.pop(match, None)
        matches[match] = Settings(
            old.hidden if change.hidden is None else change.hidden,
            old.swapped if change.swapped is None else change.swapped,
            delays,
            graphics,
            old.player if change.player is UNSET else change.player,
            verdicts or old.verdicts,
        )
        if len(matches) > MAX_REMEMBERED_MATCHES:
            del matches[next(iter(matches))]
        return matches[match]

    def save(self) -> None:
        if self._path:
            with whole_file(self._path) as scratch:
                scratch.touch(mode=0o600)
                scratch.write_bytes(msgspec.json.format(msgspec.json.encode(self._stored)))


def _fresh() -> _Stored:
    return _Stored(VERSION, secrets.token_urlsafe(18), {})


def _read(path: Path) -> _Stored:
    try:
        data = path.read_bytes()
        if msgspec.json.decode(data, type=_Version).version > VERSION:
            raise PitchpulseError(f"{path} was written by a later release of pitchpulse")
        return msgspec.json.decode(data, type=_Stored)
    except FileNotFoundError:
        return _fresh()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise PitchpulseError(
            f"{path} does not hold a feed's settings ({error}); remove it or choose another --state"
        ) from None

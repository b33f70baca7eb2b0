"""What the engine says: valuations, phase events and rejects. docs/messages.md describes each field."""

from typing import TYPE_CHECKING, Literal

from msgspec import Struct, defstruct

from .frames import Period, Side
from .outcomes import OUTCOME_NAMES
from .play import BallState, PhaseStart, RestartKind
from .shot import Shot

VALUED = ("live", "set_piece")
TIME_UNKNOWN = ("gap", "bad_frame_rate")
"""The statuses of frames whose period, timestamp and clock may all be wrong."""


class _Tracked(Struct, gc=False):
    """The fields of a valuation that owe nothing to a model's values."""

    match: str
    run: str | None
    seq: int
    """Rises within a match and run, in steps of any size. It orders messages, and is not a clock."""
    frame_id: int
    period: Period
    timestamp: str
    clock: float | None
    status: str
    model: str
    period_s: float | None = None
    """Since the period's kick-off, with the faults of the feed's timestamps taken out. None if not known."""
    team: Side | None = None
    phase: int | None = None
    """The `seq` of the phase's first valuation."""
    phase_s: float | None = None
    ball: tuple[float, float] | None = None
    """In the frame's own coordinates."""
    carrier: str | None = None
    direction: int | None = None
    """1 when `team` attacks +x in the frame's own coordinates, else -1."""


# Both have a field for each outcome, which is None if the model lacks it.
if TYPE_CHECKING:

    class Values(Struct):
        def __init__(self, *chances: float | None, **by_name: float | None) -> None: ...
        def __getattr__(self, outcome: str) -> float | None: ...

    class _Valued(_Tracked):
        def __getattr__(self, outcome: str) -> float | None: ...

else:
    _CHANCES = [(name, float | None, None) for name in OUTCOME_NAMES]
    Values = defstruct("Values", _CHANCES, module=__name__, gc=False)
    _Valued = defstruct("_Valued", _CHANCES, bases=(_Tracked,), module=__name__)


class Valuation(_Valued):
    """One for each accepted frame. It has values only if its status is one of VALUED."""

    delta: Values | None = None
    swing: float | None = None
    shot: Shot | None = None
    ball_state: BallState | None = None
    restart: RestartKind | None = None
    """The one that is awaited."""


def values_of(valuation: Valuation) -> Values:
    return Values(*(getattr(valuation, name) for name in OUTCOME_NAMES))


class PhaseEvent(Struct, gc=False, omit_defaults=True):
    """`seq` rises within a match and run. An `end` describes the phase's last live frame."""

    event: Literal["start", "zone", "surge", "end"]
    match: str
    run: str | None
    seq: int
    phase: int
    team: Side
    frame_id: int
    period: Period
    timestamp: str
    clock: float | None
    model: str
    period_s: float | None = None
    values: Values | None = None
    """start, zone and surge: the values at that frame."""
    zone: str | None = None
    swing: float | None = None
    """surge only. The fields below are for `end` only."""
    duration_s: float | None = None
    start: Values | None = None
    peak: Values | None = None
    end: Values | None = None
    delta: Values | None = None
    zones: list[str] | None = None
    reason: Literal["turnover", "dead_ball", "period_end", "gap", "model_change", "goal"] | None = None
    started_by: PhaseStart | None = None
    """For every kind."""
    zones_m: tuple[float, float] | None = None
    """start only: the sizes of the model's two zones, if they are not the usual ones."""


class Rejection(Struct):
    """A message of the rejects topic."""

    cause: str
    detail: str
    partition: int
    offset: int
    excerpt: str
    """How the rejected message starts."""

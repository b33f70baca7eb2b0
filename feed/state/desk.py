"""What an operator's change means for a match as it stands: which goal, which clip, and from when."""

from msgspec import structs

from ...errors import PitchpulseError
from .clips import Playhead
from .director import DEFAULT_MODES, Director
from .settings import Change, ReplayCommand, Verdicts
from .story import Told
from .view import View


def check_graphics(change: Change) -> None:
    if unknown := (change.graphics or {}).keys() - DEFAULT_MODES.keys():
        raise PitchpulseError(f"there is no graphic {min(unknown)!r}: choose from {', '.join(DEFAULT_MODES)}")


def verdicts_after(change: Change, view: View, told: Told | None) -> Verdicts | None:
    """A score counts from where its output has got, so one with a longer delay is not told early."""
    if change.score is None and change.confirm_goal is None and change.strike_goal is None:
        return None
    if view.run is None or told is None:
        raise PitchpulseError("the match has not begun, so it has no score")
    old, goals = view.verdicts, dict(view.verdicts.goals)
    for wanted, counts in ((change.confirm_goal, True), (change.strike_goal, False)):
        if wanted is not None:
            goals[_pick(wanted, [*told.goals], "goal")] = counts
    new = structs.replace(old, run=view.run.id, at=view.until, goals=goals)
    return new if change.score is None else structs.replace(new, score=change.score, score_at=view.until)


def playhead_after(command: ReplayCommand, director: Director | None, now: float) -> Playhead | None:
    if command.stop:
        return None
    if director and command.clip is not None:
        kept = director.run.clips.kept
        head = Playhead(kept[_pick(command.clip, sorted(kept), "replay")], 0.0, now, True)
    elif (head := director and director.replay) is None:
        raise PitchpulseError("no replay is on air")
    at_s = head.position_s(now) if command.at_s is None else min(command.at_s, head.clip.listed.duration_s)
    return Playhead(head.clip, at_s, now, head.playing if command.playing is None else command.playing)


def _pick(wanted: int | str, known: list[int], what: str) -> int:
    if wanted == "last" and known:
        return known[-1]
    if isinstance(wanted, str) or wanted not in known:
        raise PitchpulseError(f"there is no {what}" + (" yet" if wanted == "last" else f" {wanted}"))
    return wanted

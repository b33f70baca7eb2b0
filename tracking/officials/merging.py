"""Putting official events among a match's frames."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from statistics import median

from msgspec import structs

from ...errors import PitchpulseError
from ...schema.codec import event_time, format_time
from ...schema.frames import PERIODS, SIDES, Frame, Marker, Match
from .reading import EventData
from .timing import Survey, Timed, in_step, period_seconds

_USUAL_FLIGHT_S, _EDGE_S = 1.0, 5.0
_ENOUGH_TO_JUDGE = 8


class Officials:
    def __init__(self, events: EventData, survey: Survey) -> None:
        happenings = events.happenings
        tracked = [
            {team_id.casefold(), survey.line_ups.team_name(side).casefold()} - {*SIDES}
            for team_id, side in zip(survey.team_ids, SIDES, strict=True)
        ]
        if any(tracked[side] & events.teams[1 - side] for side in (0, 1)) and not any(
            tracked[side] & events.teams[side] for side in (0, 1)
        ):  # At a neutral ground, providers may not agree on who is at home.
            happenings = [one._replace(side=1 - one.side) for one in happenings]
        self._survey = survey
        self._timed, self._offsets_s = in_step(happenings, survey)
        shots = [one for one in self._timed if one.happening.kind in ("shot", "goal") and self._in_view(one)]
        ours = _words(line_up.name or "" for line_up in survey.line_ups.sides.values())
        # A broadcast camera loses most shots, so that alone proves nothing.
        strangers = bool(ours) and not ours & _words(name for names in events.teams for name in names)
        if strangers and _ENOUGH_TO_JUDGE <= len(shots) > 4 * sum(one.found for one in shots):
            raise PitchpulseError(
                f"the tracking shows only {sum(one.found for one in shots)} of the {len(shots)} shots, and "
                "its teams have other names: are the events of the same match?"
            )

    def _in_view(self, one: Timed) -> bool:
        track = self._survey.tracks.get(one.happening.period)
        return bool(track and track.columns[0, 0] - _EDGE_S <= one.seconds <= track.columns[0, -1] + _EDGE_S)

    def report(self) -> list[str]:
        shown = [one for one in self._timed if self._in_view(one)]
        kinds = Counter(one.happening.kind for one in shown)
        shots, goals = kinds["shot"] + kinds["goal"], kinds["goal"] + kinds["own_goal"]
        moves_s = [abs(one.seconds - one.happening.seconds) for one in shown if one.found]
        lines = [
            f"events: {shots} shots, {goals} goals, {kinds['red_card']} red cards",
            f"{len(moves_s)} of the {shots} shots were matched to a strike in the tracking",
        ]
        if moves_s:
            lines[-1] += f", and moved by {median(moves_s):.1f} s (median; at most {max(moves_s):.1f} s)"
            offsets = (f"{offset_s:+.1f} s in the {PERIODS[n]}" for n, offset_s in self._offsets_s.items())
            lines.append(f"all other events moved by {', '.join(offsets)}")
        if unseen := len(self._timed) - len(shown):
            lines.append(
                f"left out: events outside the tracked play ({unseen}). Earlier goals are in the score"
            )
        return lines

    def _markers(self) -> list[tuple[int, float, Marker]]:
        markers, score, unknown = [], [0, 0], Match("")
        for one in self._timed:
            what, player = one.happening, self._survey.player(one.happening)
            own_goal = what.kind == "own_goal"
            team = what.side ^ own_goal
            score[team] += what.kind.endswith("goal")
            if not self._in_view(one):
                if what.kind.endswith("goal"):
                    markers.append(
                        (what.period, one.seconds, Marker("score", unknown, home=score[0], away=score[1]))
                    )
                continue
            marker = Marker("red_card", unknown, team=SIDES[team], player=player)
            if what.kind == "red_card":
                markers.append((what.period, one.seconds, marker))
            if what.kind in ("shot", "goal"):
                markers.append(
                    (what.period, one.seconds, structs.replace(marker, event="shot", head=what.head))
                )
            if what.kind.endswith("goal"):
                in_net_s = one.over_line_s or one.seconds + _USUAL_FLIGHT_S
                markers.append(
                    (what.period, in_net_s, structs.replace(marker, event="goal", own_goal=own_goal))
                )
        return sorted(markers, key=lambda one: one[:2])

    def merge(self, messages: Iterable[Frame | Marker]) -> Iterator[Frame | Marker]:
        """Each follows the last frame before it. A score from before the play follows its first frame."""
        waiting, last = deque(self._markers()), None

        def due(period: int, seconds: float, after: Frame, scores: bool) -> Iterator[Marker]:
            score = None
            while waiting and waiting[0][:2] < (period, seconds - 1e-4):
                of_period, at_s, marker = waiting[0]
                if marker.event == "score":
                    score = marker if scores else None
                elif of_period > PERIODS.index(after.period):
                    break
                else:
                    time_s = event_time(after.timestamp) + at_s - period_seconds(after)
                    yield structs.replace(
                        marker, match=Match(after.match.id), timestamp=format_time(time_s + 1e-4)
                    )
                waiting.popleft()
            if score:
                yield structs.replace(score, match=Match(after.match.id))

        for message in messages:
            if isinstance(message, Frame):
                if last:
                    yield from due(PERIODS.index(message.period), period_seconds(message), last, True)
                last = message
            yield message
        if last:
            yield from due(PERIODS.index(last.period), float("inf"), last, False)


def _words(names: Iterable[str]) -> set[str]:
    return {word for name in names for word in re.findall(r"\w{3,}", name.casefold())}

"""The work of the `export` command: from Kafka's topics to the files that `value` writes."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec

from ..errors import PitchpulseError
from ..files import whole_file
from ..schema.codec import BadMessage, decode
from ..schema.frames import SIDES, Frame, Period
from ..schema.topics import EVENTS, PHASES, PLAYERS, VALUATIONS, OutputTopic
from ..stream.engine.results import Named, Results
from ..stream.kafka.reading import stored_messages, wait_for_kafka
from ..stream.kafka.settings import KafkaSettings
from ..tracking.convert import write_lines
from .outputs import Outputs, Targets, write_summary

_Run = tuple[str, str | None]


class Export:
    def __init__(self, settings: KafkaSettings, matches: Sequence[str], run: str | None) -> None:
        self._settings, self._matches, self._run = settings, matches, run
        self._last_frames: dict[_Run, set[int]] = {}
        """The ids of each run's newest frames. Until one of them is valued, the workers are behind."""
        self._counts: Counter[str] = Counter()
        self._found: set[str] = set()

    def write(
        self,
        targets: Targets,
        frames: Path | None,
        offsets: Mapping[Period, float],
        players_hz: float,
        tell: Callable[[str], None],
    ) -> None:
        wait_for_kafka(self._settings)
        wanted = {
            VALUATIONS: any(targets),
            PHASES: any(targets),
            EVENTS: targets.events or targets.summary,
            PLAYERS: targets.players or targets.summary,
        }
        with ExitStack() as stack:
            outputs = Outputs(stack, targets, offsets, players_hz)
            lines = self._frames(outputs)
            if frames:
                write_lines(lines, stack.enter_context(whole_file(frames)))
            for _ in lines:  # They have the names.
                pass
            for topic in filter(wanted.__getitem__, wanted):
                for results in self._outputs(topic):
                    outputs.add(results)
            self._require_all_found(any(targets))
            if targets.summary:
                write_summary(targets.summary, outputs.summary())
        if any(targets):
            for match, _ in self._last_frames:
                tell(f"the newest frames of {match} have no valuation yet: export again when they do")
            for line in outputs.tally.warnings():
                tell(line)
        tell("read " + ", ".join(f"{count:,} {name}" for name, count in self._counts.items()))

    def _frames(self, outputs: Outputs) -> Iterator[bytes]:
        newest: dict[_Run, list[int]] = {}
        for batch in stored_messages(self._settings, self._settings.frames_topic, self._matches):
            results = Results.empty()
            for raw in batch:
                with suppress(BadMessage):  # The workers have rejected it too.
                    message = decode(raw)
                    run = str(message.match.id), message.run
                    if isinstance(message, Frame):
                        if self._run not in (None, message.run):
                            continue
                        self._counts["frames"] += 1
                        newest[run] = [*newest.get(run, ())[-24:], message.frame_id]
                        if b'"name"' in raw:
                            results.named += _named(message)
                    elif self._run and not message.applies_to(self._run):
                        continue
                    yield b" ".join(raw.splitlines())
            outputs.add(results)
        self._last_frames = {run: set(ids) for run, ids in newest.items()}

    def _outputs(self, topic: OutputTopic) -> Iterator[Results]:
        read, last_seq = msgspec.json.Decoder(topic.message).decode, dict[_Run, int]()
        self._counts[topic.name] = 0
        for batch in stored_messages(self._settings, self._settings.topic(topic.name), self._matches):
            results = Results.empty()
            for raw in batch:
                try:
                    message: Any = read(raw)
                except msgspec.DecodeError:
                    self._counts["unreadable messages"] += 1
                    continue
                run = message.match, message.run
                # Delivery is at least once, so what is not above the last is a repeat.
                if self._run in (None, message.run) and message.seq > last_seq.get(run, -(2**63)):
                    last_seq[run] = message.seq
                    results.topics[topic.name].add(message, 0)
                    if topic is VALUATIONS and message.frame_id in self._last_frames.get(run, ()):
                        del self._last_frames[run]
            self._counts[topic.name] += len(results.topics[topic.name].messages)
            yield results
        self._found |= {match for match, _ in last_seq}

    def _require_all_found(self, valued: bool) -> None:
        found = self._found if valued else {match for match, _ in self._last_frames}
        if missing := [match for match in self._matches if match not in found] or ["any match"] * (not found):
            topic = self._settings.topic(VALUATIONS.name) if valued else self._settings.frames_topic
            run = f", run {self._run}" if self._run else ""
            raise PitchpulseError(
                f"{topic} has nothing of {missing[0]}{run}: check the id and --prefix, "
                "and that it is no older than the topic's retention"
            )


def _named(frame: Frame) -> Iterator[Named]:
    for side, team in zip(SIDES, (frame.teams.home, frame.teams.away), strict=True):
        players = {str(one.id): one.name for one in team.players if one.name and one.id is not None}
        yield Named(str(frame.match.id), frame.run, side, team.name, players)

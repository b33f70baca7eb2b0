"""A toy stage with a state and a topic of its own. As a script, it is `pitchpulse` with the stage added."""

from math import dist

import msgspec

from pitchpulse.schema.topics import OUTPUT_TOPICS, OutputTopic
from pitchpulse.stream.engine.stage import Stage
from pitchpulse.stream.engine.stages import STAGES
from pitchpulse.tracking.memory import Memory


class Reading(msgspec.Struct):
    match: str
    run: str | None
    seq: int
    ball_m: float


TOPIC = OutputTopic("odometer", Reading)


class Odometer(Stage):
    """How far the ball has travelled, at every tenth live frame."""

    name = "odometer"

    def __init__(self, setup):
        self.memory = Memory([("frames", "i8"), ("ball_m", "f8")], note=tuple[float, float])

    def run(self, tracked, out):
        for valuation, slot, position in zip(
            tracked.valuations, tracked.slots, tracked.positions, strict=True
        ):
            record = self.memory.records[slot]
            record["frames"] += 1
            record["ball_m"] += dist(valuation.ball, self.memory.notes.get(slot, valuation.ball))
            self.memory.notes[slot] = valuation.ball
            if record["frames"] % 10 == 0:
                reading = Reading(valuation.match, valuation.run, valuation.seq, float(record["ball_m"]))
                out.topics[TOPIC.name].add(reading, position)


if __name__ == "__main__":
    from pitchpulse.cli.app import main

    STAGES.append(Odometer)
    OUTPUT_TOPICS.append(TOPIC)
    main()

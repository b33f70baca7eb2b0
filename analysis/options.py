"""The pass options of a reading that are worth drawing."""

from ..schema.readings import PlayerReading, Reading

_LEAST_CHANCE = 0.1


def best_options(reading: Reading, count: int) -> list[PlayerReading]:
    """By the chance of arriving times the value then, as for a pass's `best_target`."""
    options = [one for one in reading.players if (one.pass_chance or 0.0) >= _LEAST_CHANCE]
    return sorted(options, key=lambda one: -(one.pass_chance or 0.0) * (one.pass_value or 0.0))[:count]

"""Where a frame falls in its match's event time."""

from ...compiled import Record, inner

GAP_US = 2_000_000
_WILD_US = 60_000_000
_STRAYS_TO_GO_BACK = 10

NEXT, RESUMED, UNCONFIRMED, LATE = range(4)


@inner
def place(memory: Record, time_us: int, period: int) -> int:
    """NEXT follows on from the last frame; RESUMED starts play afresh. Only these two move the match on."""
    ahead_us = time_us - memory.time_us
    if memory.frames == 0 or (memory.frames == 1 and ahead_us < -GAP_US):
        # A first frame is unconfirmed too: if the second is far earlier, the first was wild.
        memory.frames = 0
        return _adopt(memory, time_us, period, -(2**62), time_us)
    if period == memory.period and 0 < ahead_us <= GAP_US:
        verdict = RESUMED if memory.in_break else NEXT
        _adopt(memory, time_us, period, memory.hole_us[0], memory.hole_us[1])
        return verdict
    if memory.jumped and period == memory.jump_period and abs(time_us - memory.jump_us) <= GAP_US:
        if time_us <= memory.jump_us:
            return LATE
        return _adopt(memory, time_us, period, memory.time_us, memory.jump_us)
    if ahead_us > 0 or period > memory.period:  # A later period may restart the clock.
        memory.jumped, memory.jump_us, memory.jump_period = True, time_us, period
        return UNCONFIRMED
    # Two wild timestamps in a row confirm each other. If the feed then carries on in the stretch that they
    # skipped, go back to it: otherwise the match would stay silent for good.
    if memory.hole_us[0] < time_us < memory.hole_us[1] - _WILD_US:
        memory.strays += 1
        if memory.strays >= _STRAYS_TO_GO_BACK:
            return _adopt(memory, time_us, period, 0, 0)
    return LATE


@inner
def _adopt(memory: Record, time_us: int, period: int, hole_from_us: int, hole_to_us: int) -> int:
    memory.frames += 1
    memory.time_us, memory.period = time_us, period
    memory.hole_us[0], memory.hole_us[1] = hole_from_us, hole_to_us
    memory.jumped, memory.in_break, memory.strays = False, False, 0
    return RESUMED

"""Who is really on the pitch, and whether the coordinates are metres from the centre spot at all."""

from ...compiled import Record, inner
from ...schema.pitch import MARGIN_M
from .records import AXES_SWAPPED, CENTIMETRES, CORNER_ORIGIN, UNIT_SQUARE, Counts, Players


@inner
def drop_stacked(players: Players, counts: Counts) -> None:
    """Team-mates on exactly the same spot are unused slots, wherever the provider parks them."""
    for side in range(2):
        stacked = 0
        for i in range(counts[side]):
            for j in range(i):
                if players[side, i].x == players[side, j].x and players[side, i].y == players[side, j].y:
                    stacked |= (1 << i) | (1 << j)
        kept = 0
        for i in range(counts[side]):
            if not (stacked >> i) & 1:
                if kept != i:
                    players[side, kept] = players[side, i]
                kept += 1
        counts[side] = kept


@inner
def drop_off_pitch(players: Players, counts: Counts, length_m: float, width_m: float) -> None:
    for side in range(2):
        kept = 0
        for i in range(counts[side]):
            x, y = abs(players[side, i].x), abs(players[side, i].y)
            if x <= length_m / 2 + MARGIN_M and y <= width_m / 2 + MARGIN_M:
                if kept != i:
                    players[side, kept] = players[side, i]
                kept += 1
        counts[side] = kept


@inner
def wrong_units(memory: Record, players: Players, counts: Counts, length_m: float, width_m: float) -> int:
    """What is wrong with this frame's coordinates, or 0.

    Corner-origin or swapped coordinates look right while play stays in one part of the pitch. So a match that
    has shown such a fault is refused until a frame proves it gone, and one that has proved itself is refused
    only on stronger evidence.
    """
    total = counts[0] + counts[1]
    if total < 4:
        return 0
    end, touch = length_m / 2 + MARGIN_M, width_m / 2 + MARGIN_M
    inside = tiny = past_end = past_touch = above = below = deep = 0
    apart_x = apart_y = 0.0
    low_x = low_y = 1e9
    high_x = high_y = -1e9
    for side in range(2):
        for i in range(counts[side]):
            x, y = players[side, i].x, players[side, i].y
            low_x, high_x, low_y, high_y = min(low_x, x), max(high_x, x), min(low_y, y), max(high_y, y)
            share = (1 - 2 * side) / counts[side]
            apart_x, apart_y = apart_x + share * x, apart_y + share * y
            inside += abs(x) <= end and abs(y) <= touch
            tiny += abs(x) <= 1.2 and abs(y) <= 1.2
            past_end += end < x <= 2 * end
            past_touch += touch < y <= 2 * touch
            above += touch + 2 < y <= end
            below += touch + 2 < -y <= end
            deep += touch < abs(x) <= end and abs(y) <= touch
    if inside <= 2 and high_x - low_x > 2 * end and high_y - low_y > 2 * touch:
        return CENTIMETRES
    if tiny >= 4 and tiny == inside:
        return UNIT_SQUARE

    positive_x, positive_y = low_x > -MARGIN_M - 2, low_y > -MARGIN_M - 2
    narrow = max(high_x, -low_x) <= touch
    many = max(3, total // 5)
    if memory.units_proven:
        if positive_x and positive_y and past_end + past_touch >= many:
            return CORNER_ORIGIN
        return AXES_SWAPPED if narrow and (min(above, below) > 0 or above + below >= many) else 0

    suspected = memory.wrong_units
    # Teams face each other along the pitch, most plainly at a kick-off.
    face_along_y = min(counts[0], counts[1]) >= 5 and abs(apart_y) > 14 + 3 * abs(apart_x)
    if narrow and suspected == AXES_SWAPPED:
        return AXES_SWAPPED
    both_shifted = positive_x and positive_y and (past_end + past_touch > 0 or suspected == CORNER_ORIGIN)
    if both_shifted or (positive_x and past_end >= many) or (positive_y and past_touch >= total // 2):
        memory.wrong_units = CORNER_ORIGIN
    elif narrow and (above + below > 0 or face_along_y):
        memory.wrong_units = AXES_SWAPPED
    else:
        memory.wrong_units = 0
        memory.units_proven = deep > 0 and not (positive_x and positive_y)
    return memory.wrong_units

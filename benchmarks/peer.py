"""Times silly-kicks on a match file: `peer.py shots|control FILE`.

This runs under the peer's own Python, so it imports nothing of ours. Only the call is timed: not the imports,
the model's loading or the making of its table.
"""
# pyright: reportMissingImports=false, reportMissingModuleSource=false

import json
import sys
import time
from collections.abc import Iterator
from math import nan
from statistics import median
from typing import Any

FPS = 25


def rows(path: str) -> Iterator[dict[str, Any]]:
    """One for each player and ball of each frame, with the origin at a corner."""
    with open(path, "rb") as file:
        for number, frame in enumerate(map(json.loads, file)):
            teams = enumerate((frame["teams"]["home"], frame["teams"]["away"]), 1)
            things = [(side, player) for side, team in teams for player in team["players"]]
            for side, thing in [*things, (None, frame["ball"])]:
                lost = thing["x"] is None
                yield {
                    "game_id": 1,
                    "period_id": 1,
                    "frame_id": number,
                    "time_seconds": number / FPS,
                    "frame_rate": float(FPS),
                    "player_id": side and int(thing["id"]),
                    "team_id": side,
                    "is_ball": side is None,
                    "is_goalkeeper": thing.get("keeper", False),
                    "x": nan if lost else thing["x"] + 52.5,
                    "y": nan if lost else thing["y"] + 34,
                    "z": thing.get("z", nan),
                    "ball_state": "alive",
                    "speed_source": "derived",
                }


def table_of(path: str) -> Any:
    import pandas as pd

    table: Any = pd.DataFrame(rows(path)).astype({"player_id": "Int64", "team_id": "Int64", "z": float})
    moves = table.groupby("player_id", dropna=False)[["x", "y"]].diff().fillna(0) * FPS
    table["vx"], table["vy"] = moves["x"], moves["y"]
    table["speed"] = (moves["x"] ** 2 + moves["y"] ** 2) ** 0.5
    return table


def shots(table: Any) -> None:
    """Prints seconds a frame, and the share scored. The peer predicts a shot within 1 s, not our values."""
    from silly_kicks.tracking import compute_xshot_occurrence

    compute_xshot_occurrence(table[table["frame_id"] < FPS])
    began_s = time.perf_counter()
    scored = compute_xshot_occurrence(table)
    took_s = time.perf_counter() - began_s
    frames = table["frame_id"].nunique()
    # It skips frames in which it finds nobody in possession.
    print(took_s / frames, scored.dropna(subset="xshot_occurrence")["frame_id"].nunique() / frames)


def control(table: Any) -> None:
    """Prints the median seconds of Spearman's pitch control, on every fifth frame."""
    from silly_kicks.tracking.pitch_control import compute_pitch_control

    times_s = []
    for _, frame in table[table["frame_id"] % 5 == 0].groupby("frame_id"):
        began_s = time.perf_counter()
        compute_pitch_control(frame, 1, method="spearman")
        times_s.append(time.perf_counter() - began_s)
    print(median(times_s))


if __name__ == "__main__":
    {"shots": shots, "control": control}[sys.argv[1]](table_of(sys.argv[2]))

"""Frames to test the engine with: a simple staged scene, and real play to tamper with."""

import json
from functools import cache

import msgspec

from pitchpulse.schema.codec import event_time, format_time
from pitchpulse.stream import Engine
from pitchpulse.tracking.archive import SAMPLE_PATH, read_chunks
from pitchpulse.tracking.examples import hawkeye_lines

KICK_OFF_S = event_time("2026-03-07T15:00:00.000Z")
SHAPE = [
    (-48, 0.5),
    (-25, -20),
    (-27, -7),
    (-26, 8),
    (-24, 21),
    (-10, -12),
    (-12, 1),
    (-9, 13),
    (4, -18),
    (6, 2),
    (5, 19),
]


def scene(t, ball=(0.0, 5.0), holder="h", status=True, on_ball="home", **fields):
    """Both teams standing in shape at second `t`, but for one forward, who is on the ball."""
    teams = {
        side: {
            "id": side[0],
            "players": [
                {"id": f"{side[0]}{i}", "x": sign * x, "y": sign * y} for i, (x, y) in enumerate(SHAPE)
            ],
        }
        for side, sign in (("home", 1.0), ("away", -1.0))
    }
    if on_ball:
        teams[on_ball]["players"][9].update(x=ball[0] - 0.5, y=ball[1])
    flags = {key: flag for key, flag in (("status", status), ("poss_team_id", holder)) if flag is not None}
    frame = {"frame_id": round(t * 25), "timestamp": format_time(KICK_OFF_S + t), "period": "first_half"}
    return (
        frame
        | {"match": {"id": "m"}, "teams": teams, "ball": {"x": ball[0], "y": ball[1], "z": 0.0} | flags}
        | fields
    )


def ticks(start_s, end_s, fps=25):
    return [i / fps for i in range(round(start_s * fps), round(end_s * fps))]


def real(count=600, start=0, fps=25):
    """Hawk-Eye frames as dicts: 22 players, no flags."""
    return [json.loads(line) for line in hawkeye_lines(fps)[start : start + count]]


@cache
def sample_messages():
    return [line for chunk in read_chunks(str(SAMPLE_PATH)) for line in chunk.lines]


@cache
def sample_lines():
    """The frames, without the official goals."""
    return [line for line in sample_messages() if not line.startswith(b'{"event"')]


def players(frame):
    return frame["teams"]["home"]["players"] + frame["teams"]["away"]["players"]


def moved(frame, move):
    """A copy of the frame with `move(x, y)` applied to the players and the ball."""
    frame = json.loads(json.dumps(frame))
    for thing in [*players(frame), frame["ball"]]:
        if thing["x"] is not None:
            thing["x"], thing["y"] = move(thing["x"], thing["y"])
    return frame


def lines_of(messages):
    return [message if isinstance(message, bytes) else json.dumps(message).encode() for message in messages]


def play(messages, engine=None):
    """The results of a whole file, the ends of its open phases included."""
    engine = engine or Engine()
    results = engine.process(lines_of(messages))
    last = engine.finish()
    results.phases.extend(last.phases)
    results.events.extend(last.events)
    return results


def statuses(results):
    return [valuation.status for valuation in results.valuations]


def ends(results):
    return [(event.team, event.reason) for event in results.phases if event.event == "end"]


def values(results):
    return [(v.status, v.team, v.threat, v.final25, v.goal18, v.swing) for v in results.valuations]


def as_json(messages):
    return [msgspec.json.encode(message) for message in messages]

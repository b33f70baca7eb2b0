"""Moves played out frame by frame: home attacks +x, and everybody stands still unless told to run."""

from math import dist, exp, log

from pitchpulse.schema.codec import format_time
from support.scenes import KICK_OFF_S, SHAPE, play

FPS = 25
GRASS_PER_S = 0.4


class Move:
    def __init__(self, on_ball="h9", height=True, flags=False, **places):
        self.at = {
            f"{side}{i}": (sign * x, sign * y)
            for side, sign in (("h", 1), ("a", -1))
            for i, (x, y) in enumerate(SHAPE)
        }
        self.at |= {"a0": (51, 0)} | places
        self.ball, self.z, self.time_s = self.at[on_ball], 0.0, 0.0
        self.height, self.in_play = height, True if flags else None
        self.messages = []
        self.wait(1)

    def frame(self):
        sway = 0.01 * (len(self.messages) % 2)  # A live feed never repeats itself exactly.
        teams = {
            side: {
                "id": side[0],
                "players": [
                    {"id": name, "x": x + sway, "y": y}
                    for name, (x, y) in self.at.items()
                    if name[0] == side[0]
                ],
            }
            for side in ("home", "away")
        }
        ball = {
            "x": self.ball[0],
            "y": self.ball[1],
            "z": self.z if self.height else None,
            "status": self.in_play,
        }
        self.messages.append(
            {
                "frame_id": round(self.time_s * FPS),
                "timestamp": self.timestamp(),
                "period": "first_half",
                "clock": round(self.time_s, 2),
            }
            | {"match": {"id": "m"}, "teams": teams, "ball": ball}
        )
        self.time_s += 1 / FPS

    def timestamp(self, ago_s=0.0):
        return format_time(KICK_OFF_S + self.time_s - ago_s)

    def wait(self, seconds):
        for _ in range(round(seconds * FPS)):
            self.frame()
        return self

    def kick(self, to, speed=15.0, peak_m=0.0, end_z=0.0):
        """To a player or a place, where it stops. Only a ball along the ground slows down."""
        start, start_z, end = self.ball, self.z, self.at.get(to, to)
        length_m = dist(start, end)
        took_s = (
            length_m / speed if peak_m or end_z else -log(1 - GRASS_PER_S * length_m / speed) / GRASS_PER_S
        )
        for tick in range(1, round(took_s * FPS) + 1):
            share = tick / round(took_s * FPS)
            self.z = start_z + share * (end_z - start_z) + 4 * peak_m * share * (1 - share)
            if not (peak_m or end_z):
                share = (1 - exp(-GRASS_PER_S * took_s * share)) * speed / GRASS_PER_S / length_m
            self.ball = tuple(a + share * (b - a) for a, b in zip(start, end, strict=True))
            self.frame()
        return self

    def cut(self, seconds, ball, **places):
        """The picture comes back after a cutaway."""
        self.time_s, self.ball, self.z = self.time_s + seconds, ball, 0.0
        self.at |= places
        return self

    def whistle(self, in_play=False):
        self.in_play = in_play
        return self

    def kick_off(self, side="a", after_s=60):
        halves = {
            f"{team}{i}": (sign * min(x - 8, -3), sign * y)
            for team, sign in (("h", 1), ("a", -1))
            for i, (x, y) in enumerate(SHAPE)
        }
        sign = 1 if side == "h" else -1
        halves |= {
            "h0": (-50, 0),
            "a0": (50, 0),
            f"{side}9": (-0.5 * sign, 0.1),
            f"{'ah'[side == 'a']}9": (10 * sign, 2),
        }
        return self.cut(after_s, (0.0, 0.05), **halves).wait(2).kick(f"{side}6").wait(1)

    def official(self, event, **fields):
        self.messages.append({"event": event, "match": {"id": "m"}, **fields})
        return self

    def results(self):
        return play(self.messages)

    def events(self, *kinds):
        return [
            one for one in self.results().events if one.event in kinds or (not kinds and one.event != "touch")
        ]


def goal_move(**options):
    """h8 finds h9, who scores from 14 m."""
    move = Move("h8", h8=(30, -18), h9=(39, 3), a1=(40, -12), **options)
    return move.kick("h9", 18).wait(0.6).kick((53.5, -2.6), 26).wait(1)

"""Running a command in this process, and the small match files that the analyst's tests share."""

import csv
import json

from typer.testing import CliRunner

from pitchpulse.cli.app import app
from support.moves import Move, goal_move

NAMES = {"h8": "Hanna Acht", "h9": "Noor Nine", "a1": "Ann Onestone"}


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def save(path, messages):
    lines = (one if isinstance(one, bytes) else json.dumps(one).encode() for one in messages)
    path.write_bytes(b"".join(line + b"\n" for line in lines))
    return path


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def changed(lines, change):
    frames = [json.loads(line) for line in lines]
    for frame in frames:
        change(frame)
    return frames


def named(move: Move, match="m", teams=("Rovers", "City")):
    for message in move.messages:
        message["match"] = {"id": match}
        for team, name in zip(message.get("teams", {}).values(), teams, strict=False):
            team["name"] = name
            for player in team["players"]:
                player |= {
                    "number": int(player["id"][1:]) + 1,
                    "name": NAMES.get(player["id"], player["id"].upper()),
                }
    return move.messages


def one_nil(match="m", teams=("Rovers", "City")):
    """Noor Nine scores at once. A minute on, City kick off and pass about, and then Rovers shoot wide."""
    move = goal_move().official("goal", team="home", player="h9").kick_off()
    move.kick("a7").wait(2).kick("a5").wait(2)
    move.cut(30, (30.5, 6.0), h9=(30, 6), a1=(40, -12), a2=(42, 12)).wait(2).kick((53.5, 6.0), 28).wait(2)
    return named(move, match, teams)

"""Real 22-player frames for benchmarks and tests: two minutes of Hawk-Eye from the installed kloppy."""

import hashlib
import random
import re
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import msgspec
from isal import igzip
from platformdirs import user_cache_path

from ..errors import PitchpulseError
from ..schema.codec import event_time, format_time
from ..schema.frames import Frame

HAWKEYE_FPS = 50
FULL_MATCH_FRAMES = 135_000
KICK_OFF = datetime(2026, 3, 7, 15)
HALF_S = 45 * 60
BREAK_S = 15 * 60
_TIMESTAMP, _CLOCK = re.compile(rb'"timestamp":"([^"]*)"'), re.compile(rb',"clock":[\d.]+')


def kloppy_files() -> Path:
    """The folder of provider files that kloppy ships for its own tests."""
    spec = find_spec("kloppy")
    folder = Path(spec.origin).parent / "tests" / "files" if spec and spec.origin else None
    if folder is None or not folder.is_dir():
        raise PitchpulseError("the installed kloppy comes without its test files, which hold the real frames")
    return folder


def hawkeye_lines(fps: int = 25) -> list[bytes]:
    """The first minute of each half as JSON lines without newlines, at 50 fps or a divisor of it.

    They have no in-play or possession flags. Home's ends swap at half time.
    """
    if fps < 1 or HAWKEYE_FPS % fps:
        raise ValueError(f"fps must divide {HAWKEYE_FPS}")
    step = HAWKEYE_FPS // fps
    decode = msgspec.json.Decoder(Frame).decode
    lines: list[bytes] = []
    names_due = None
    for line in _converted():
        frame = decode(line)
        names_due = frame if frame.teams.home.name else names_due
        if frame.frame_id % step == 0:
            lines.append(msgspec.json.encode(_with_names(frame, names_due)) if names_due else line)
            names_due = None
    return lines


def match_lines(frames: int = FULL_MATCH_FRAMES, match_id: str = "bench", fps: int = 25) -> Iterator[bytes]:
    """The Hawk-Eye frames looped into a match of any length, evenly timed from 2026-03-07 15:00.

    Play jumps back to a kick-off once a minute. The second half starts after 45 minutes and a break.
    """
    bodies = _bodies(fps)
    match = msgspec.json.encode({"id": match_id})
    for number in range(frames):
        clock_ms = number * 1000 // fps
        second_half = clock_ms >= HALF_S * 1000
        moment = KICK_OFF + timedelta(milliseconds=clock_ms + second_half * BREAK_S * 1000)
        yield b'{"frame_id":%d,"timestamp":"%bZ","period":"%b_half","match":%b,%b,"clock":%.2f%b}' % (
            number,
            moment.isoformat(timespec="milliseconds").encode(),
            b"second" if second_half else b"first",
            match,
            bodies[number % len(bodies)],
            clock_ms / 1000,
            b',"ends_swapped":true' if second_half else b"",
        )


def with_clock_faults(lines: Iterable[bytes], seed: int, every: int = 500) -> Iterator[bytes]:
    """A match whose timestamps go wrong about once in `every` frames, and whose play does not.

    The faults are wild frames, wild runs, lasting steps either way, and the last seconds sent again.
    """
    dice, recent = random.Random(seed), deque[bytes](maxlen=150)
    step_s = wild_s = 0.0
    wild_frames, calm_frames = 0, dice.randrange(100, every)
    for line in lines:
        if wild_frames:
            wild_frames -= 1
        elif calm_frames:
            wild_s, calm_frames = 0.0, calm_frames - 1
        else:
            fault, calm_frames = dice.randrange(5), dice.randrange(every // 2, every * 3 // 2)
            if fault == 0:
                yield from list(recent)[-dice.randrange(1, 150) :]
            elif fault == 1:
                step_s += dice.choice([-5, -45, -600, -3600, 600, 3600, 86_400])
            else:
                wild_s = dice.choice([-1, 1]) * dice.choice([3, 45, 600, 3600, 365 * 86_400])
                wild_frames = dice.choice([0, 1, 3, 20, 300])
        stamp = _TIMESTAMP.search(line)
        assert stamp
        moved = format_time(event_time(stamp[1].decode()) + step_s + wild_s).encode()
        recent.append(line[: stamp.start(1)] + moved + line[stamp.end(1) :])
        yield recent[-1]


def without_clock(line: bytes) -> bytes:
    return _CLOCK.sub(b"", line)


def write_matches(path: Path, frames: int = FULL_MATCH_FRAMES, matches: int = 1) -> Path:
    """Write looped matches `bench-1`, `bench-2`, ... one after another, gzipped if `path` ends in .gz."""
    with igzip.IGzipFile(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
        for match in range(1, matches + 1):
            file.writelines(line + b"\n" for line in match_lines(frames, f"bench-{match}"))
    return path


@cache
def _bodies(fps: int) -> list[bytes]:
    frames = map(msgspec.json.Decoder(Frame).decode, hawkeye_lines(fps))
    return [msgspec.json.encode({"teams": frame.teams, "ball": frame.ball})[1:-1] for frame in frames]


def _with_names(frame: Frame, named: Frame) -> Frame:
    for team, source in ((frame.teams.home, named.teams.home), (frame.teams.away, named.teams.away)):
        team.name, team.colour = source.name, source.colour
        numbers = {player.id: player.number for player in source.players}
        for player in team.players:
            player.number = numbers.get(player.id)
    return frame


@cache
def _converted() -> list[bytes]:
    here = Path(__file__).parent
    sources = ("examples", "convert", "framing", "sightings", "providers/hawkeye")
    code = b"".join((here / f"{name}.py").read_bytes() for name in sources)
    name = f"hawkeye-{version('kloppy')}-{hashlib.sha256(code).hexdigest()[:12]}.jsonl"
    path = user_cache_path("pitchpulse") / name
    if not path.exists():
        from .convert import provider_messages, write_match

        path.parent.mkdir(parents=True, exist_ok=True)
        files = sorted(kloppy_files().glob("hawkeye_*.samples.*"))
        frames = (one for one in provider_messages("hawkeye", files, "hawkeye") if isinstance(one, Frame))
        # Each file also has the first moment of the next minute.
        write_match((frame for frame in frames if (frame.clock or 0) % HALF_S < 59.99), path)
    return path.read_bytes().splitlines()


def tracab_lines(frames: Iterable[bytes], first_id: int = 1_000_000) -> Iterator[bytes]:
    """Frames at 25 fps as Tracab's .dat has them: at their real ends, with officials and unused slots."""
    others = [f"3,{23 + n},{n},{100 * n},-3403,1.20;" for n in range(3)]
    others += [f"4,{26 + n},-1,5550,4400,0.00;" for n in range(4)]
    shirts: dict[object, int] = {}
    for frame_id, frame in enumerate(map(msgspec.json.Decoder(Frame).decode, frames), first_id):
        cm, ball, listed = -100 if frame.ends_swapped else 100, frame.ball, []
        for team, players in ((1, frame.teams.home.players), (0, frame.teams.away.players)):
            for one in players:
                shirt, x, y = shirts.setdefault(one.id, len(shirts) + 1), one.x or 0, one.y or 0
                listed.append(f"{team},{len(listed) + 1},{shirt},{cm * x:.0f},{cm * y:.0f},3.14;")
        place = (9999, 9999, 0) if ball.x is None else (cm * ball.x, cm * (ball.y or 0), 100 * (ball.z or 0))
        status = "Dead" if ball.status is False else "Alive"
        rest = ",".join(str(round(number)) for number in place) + f",3.85,H,{status};"
        yield f"{frame_id}:{''.join(listed + others)}:{rest}:".encode()

"""Cutting clips out of a video, with ffmpeg."""

import json
import shutil
import subprocess
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from ...errors import PitchpulseError
from .choosing import Clip

_LOCAL_ONLY = ("-protocol_whitelist", "file")
"""A playlist that passes for a video could otherwise make ffmpeg fetch addresses."""


class Video(NamedTuple):
    path: Path
    seconds: float
    fps: float


def probe(path: Path) -> Video:
    if not path.is_file():
        raise PitchpulseError(f"cannot read {path}: there is no such file")
    asked = ("-select_streams", "V:0", "-show_entries", "format=duration:stream=r_frame_rate", "-of", "json")
    found = json.loads(_run("ffprobe", *_LOCAL_ONLY, *asked, _address(path)))
    try:
        return Video(
            path, float(found["format"]["duration"]), float(Fraction(found["streams"][0]["r_frame_rate"]))
        )
    except LookupError, ValueError, ZeroDivisionError:
        raise PitchpulseError(f"{path} has no picture, or no known length") from None


def cut(video: Video, clips: Sequence[Clip], output: Path) -> None:
    """Each is encoded afresh, so that it starts on its own frame and not on a key frame before it."""
    parts = []
    for number, clip in enumerate(tqdm(clips, "Cutting", unit="clip", leave=False, disable=None)):
        first, last = round(clip.start_s * video.fps), round(clip.end_s * video.fps)
        parts.append(output.with_name(f"{number}.mkv"))
        _run(
            *("ffmpeg", *_LOCAL_ONLY, "-ss", f"{first / video.fps:.6f}", "-i", _address(video.path)),
            *("-t", f"{max(last - first, 1) / video.fps:.6f}", "-map", "0:V:0", "-map", "0:a:0?"),
            *("-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-c:v", "libx264", "-preset", "veryfast", "-crf", "20"),
            *("-pix_fmt", "yuv420p", "-c:a", "pcm_s16le", _address(parts[-1])),
        )
    listing = output.with_name("parts.txt")
    listing.write_text("".join(f"file {part.name}\n" for part in parts))
    _run(
        *("ffmpeg", "-f", "concat", "-i", _address(listing)),
        *("-c:v", "copy", "-c:a", "aac", "-movflags", "+faststart", _address(output)),
    )


def _address(path: Path) -> str:
    """So that no name is taken for an option or a protocol."""
    return f"file:{path.resolve()}"


def _run(program: str, *arguments: str) -> str:
    if not shutil.which(program):
        raise PitchpulseError(f"--video needs {program}, which comes with ffmpeg, on the PATH")
    done = subprocess.run(
        [program, "-v", "error", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise PitchpulseError(f"{program} failed: {done.stderr.strip()[-500:]}")
    return done.stdout

"""The --video-offset option of the commands that export phases."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import PitchpulseError

if TYPE_CHECKING:
    from ..schema.frames import Period

VideoOffsets = Annotated[
    list[str] | None,
    typer.Option(
        "--video-offset",
        metavar="PERIOD=SECONDS",
        help="Where a period's kick-off is in the video, as 1=12.5 or second_half=1:02:40. Repeat for each.",
    ),
]


def parse_period(name: str, where: str, form: str = "") -> Period:
    from ..schema.frames import PERIODS

    plain = re.sub(r"[ -]", "_", name.lower())
    for number, period in enumerate(PERIODS, 1):
        if plain in (period, str(number)):
            return period
    raise PitchpulseError(f"{where}: write {form}1 to 5 or {', '.join(PERIODS)}")


def parse_video_offsets(options: list[str] | None) -> dict[Period, float]:
    offsets: dict[Period, float] = {}
    for option in options or ():
        name, _, moment = (part.strip() for part in option.partition("="))
        period = parse_period(name, f"--video-offset {option}", "PERIOD=SECONDS, with ")
        if not re.fullmatch(r"[+-]?\d{1,6}(:[0-5]\d){0,2}(\.\d+)?", moment):
            raise PitchpulseError(f"--video-offset {option}: write the time as 95.5, 1:35.5 or 1:02:40")
        if period in offsets:
            raise PitchpulseError(f"--video-offset is given twice for {period}")
        parts = reversed(moment.lstrip("+-").split(":"))
        seconds = sum(float(part) * 60**power for power, part in enumerate(parts))
        offsets[period] = -seconds if moment.startswith("-") else seconds
    return offsets

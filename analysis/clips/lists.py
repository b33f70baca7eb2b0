"""Clips as files for editors and analysts: an edit list, a Sportscode timeline, or CSV."""

import csv
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from ...exports.sportscode import XML_HEAD, XML_TAIL, instance_xml
from ...formulas import as_text
from .choosing import Clip

COLUMNS = (
    *("clip", "start_s", "end_s", "video_s", "rank", "kind", "chance", "team", "team_name", "player"),
    *("player_name", "period", "clock", "frame_id", "set_piece", "title"),
)


def write_csv(path: Path, clips: Sequence[Clip]) -> None:
    """A row for each clip, which describes its best moment."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for number, clip in enumerate(clips, 1):
            best, chance = clip.best, clip.best.chance
            who = as_text([best.team_name, chance.player, best.player_name], reversible=True)
            times = (round(time_s, 2) for time_s in (clip.start_s, clip.end_s, best.video_s))
            where = chance.at.period, chance.at.clock, chance.at.frame_id
            what = best.rank, chance.kind, round(chance.value, 3), chance.team
            writer.writerow([number, *times, *what, *who, *where, chance.set_piece, clip.title])


def write_xml(path: Path, clips: Sequence[Clip]) -> None:
    instances = []
    for number, clip in enumerate(clips, 1):
        best, chance = clip.best, clip.best.chance
        labels = {
            "Team": best.team_name,
            "Player": best.player_name,
            "Period": chance.at.period,
            "Clock": best.time_text,
            "Rank": best.rank,
            "Chance": f"{chance.value:.2f}",
            "Set piece": chance.set_piece,
        }
        code = f"{chance.team.title()} {chance.kind.replace('_', ' ')}"
        stated = [(group, text) for group, text in labels.items() if text]
        instances.append(instance_xml(number, clip.start_s, clip.end_s, code, stated))
    path.write_bytes(XML_HEAD + b"".join(instances) + XML_TAIL)


def write_edl(path: Path, clips: Sequence[Clip], title: str, fps: float, video_name: str | None) -> None:
    """CMX 3600. At 29.97 frames a second, its timecode is the non-drop kind."""

    def timecode(frames: int) -> str:
        seconds, frame = divmod(frames, round(fps))
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frame:02}"

    lines, at = [f"TITLE: {_ascii(title)[:70]}", "FCM: NON-DROP FRAME", ""], 0
    for number, clip in enumerate(clips, 1):
        first, last = round(clip.start_s * fps), round(clip.end_s * fps)
        times = " ".join(map(timecode, (first, last, at, at := at + last - first)))
        lines.append(f"{number:03}  AX       AA/V  C        {times}")
        lines += [f"* FROM CLIP NAME: {' '.join(video_name.split())}"] if video_name else []
        lines += [f"* COMMENT: {_ascii(clip.title)}", ""]
    path.write_text("\n".join(lines), encoding="utf-8", errors="replace", newline="\r\n")


def _ascii(text: str) -> str:
    """On one line, so that no name can pass for an edit."""
    return " ".join(unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().split())

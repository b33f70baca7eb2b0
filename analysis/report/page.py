"""Reports as HTML pages, with no script and nothing to fetch."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...models.metadata import Metadata
from ...schema.frames import SIDES
from ..momentum import PERIOD_NAMES, clock_text
from ..options import best_options
from ..totals import Row, with_season
from . import scenes
from .collect import Collector
from .sections import Report

_DAY_S = 86_400
_LEADERS = 15


class Entry(NamedTuple):
    """One file of a season."""

    source: str
    link: str | None
    rows: list[Row]
    fault: str | None = None


def render(collector: Collector, reports: Sequence[Report], source: str, cut: str | None) -> Iterator[str]:
    """The page, in pieces. `cut` says how the file ends, if it is cut short."""
    return (
        _pages()
        .get_template("report.html")
        .generate(matches=reports, collector=collector, source=source, cut=cut)
    )


def reports_of(collector: Collector, model: Metadata) -> list[Report]:
    return [Report(record, model) for record in collector.matches.values()]


def render_season(entries: Sequence[Entry]) -> Iterator[str]:
    rows = with_season([row for entry in entries for row in entry.rows])
    players = [row for row in rows if row["level"] == "season_player" and row["name"]]

    def leaders(score: Any) -> list[Row]:
        return sorted(players, key=score, reverse=True)[:_LEADERS]

    return (
        _pages()
        .get_template("season.html")
        .generate(
            entries=entries,
            teams=sorted(
                (row for row in rows if row["level"] == "season_team"),
                key=lambda row: row["xg_against"] - row["xg"],
            ),
            on_ball=leaders(lambda row: row["pass_value"] + row["carry_value"] - row["value_lost"]),
            off_ball=leaders(lambda row: row["off_ball"] + row["prevented"]),
        )
    )


@cache
def _pages() -> Environment:
    pages = Environment(
        loader=PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(percent=_percent, signed=_signed, share=_share, video=_video, path=_path, span=_span)
    shared: dict[str, Any] = {
        "scenes": scenes,
        "periods": PERIOD_NAMES,
        "sides": SIDES,
        "clock_text": clock_text,
    }
    pages.globals.update(shared, best_options=best_options, version=version("pitchpulse"))
    return pages


def _percent(chance: float) -> str:
    return f"{chance:.1%}" if chance < 0.0995 else f"{chance:.0%}"


def _signed(change: float, decimals: int = 2) -> str:
    text = f"{change:+.{decimals}f}".replace("-", "−")
    return text if text.strip("+−0.") else text[1:]


def _share(share: float) -> str:
    """For a length in a style."""
    return f"{100 * share:.2f}%"


def _video(seconds: float) -> str:
    whole = int(seconds)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}" if 0 <= seconds < _DAY_S else "–"


def _span(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return " ".join([f"{minutes} min"] * bool(minutes) + [f"{rest} s"] * bool(rest or not minutes))


def _path(points: Iterable[scenes.Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)

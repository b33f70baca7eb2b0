"""A match's momentum and xG, with Matplotlib."""

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from ...schema.frames import SIDES
from ..colours import kits_on_white
from ..digest import Digest
from ..timeline import Timeline
from .pitch import INK

_SIZE = (10, 3.2)
_MISSING = {"facecolor": "#eceff4", "linewidth": 0, "zorder": 0}


def overview(digest: Digest) -> Figure:
    figure, (upper, lower) = pyplot.subplots(2, figsize=(_SIZE[0], 2 * _SIZE[1]), layout="constrained")
    momentum(digest, upper)
    xg_race(digest, lower)
    return figure


def momentum(digest: Digest, ax: Axes | None) -> Axes:
    ax, timeline, colours = _begin(
        digest, ax, "Momentum: how far one side's best moment in each minute outdid the other's"
    )
    bars = timeline.bars()
    ax.bar(
        [x for x, _ in bars],
        [bar.net for _, bar in bars],
        0.85 * timeline.minute,
        align="edge",
        color=[colours["home" if bar.net > 0 else "away"] for _, bar in bars],
    )
    reach = 1.2 * max((abs(bar.net) for _, bar in bars), default=0) or 1
    for x, _, goal in timeline.goals():
        ax.scatter(
            x, 0.92 * reach * (1 if goal.team == "home" else -1), 45, "white", edgecolors=INK, linewidths=2
        )
    ax.axhline(0, color=INK, linewidth=0.6)
    ax.set_ylim(-reach, reach)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda height, _: f"{100 * abs(height):.0f}"))
    ax.set_ylabel("points")
    return ax


def xg_race(digest: Digest, ax: Axes | None) -> Axes:
    ax, timeline, colours = _begin(
        digest, ax, "xG: the goals that each side's shots so far would usually bring"
    )
    for side in SIDES:
        ax.step(*zip(*timeline.race(side), strict=True), where="post", color=colours[side], linewidth=2)
    for x, xg, goal in timeline.goals():
        ax.scatter(
            x, xg, 45, "white", edgecolors=colours[goal.team or "home"], linewidths=2, zorder=3, clip_on=False
        )
    ax.set_ylim(0, 1.15 * max(0.5, *map(digest.scoring.xg, SIDES)))
    ax.set_ylabel("xG")
    return ax


def _begin(digest: Digest, ax: Axes | None, title: str) -> tuple[Axes, Timeline, dict[str, str]]:
    ax, timeline = ax or pyplot.subplots(figsize=_SIZE, layout="constrained")[1], Timeline(digest)
    kits = kits_on_white(*(digest.line_ups[side].colour for side in SIDES))
    colours: dict[str, str] = {side: kit.colour for side, kit in zip(SIDES, kits, strict=True)}
    keys = [Patch(color=colours[side], label=digest.line_ups.team_name(side)) for side in SIDES]
    for gap in (gaps := timeline.long_gaps()):
        ax.axvspan(*timeline.band(gap), **_MISSING)
    keys += [Patch(label="No data", **_MISSING)] * bool(gaps)
    legend = ax.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    ticks = [*timeline.ticks()]
    ax.set_xticks([x for x, _ in ticks], [f"{minute}′" for _, minute in ticks])
    ax.set_xlim(0, 1)
    ax.set_title(title + (". Rings are goals" if digest.scoring.goals else ""), loc="left", size=11)
    ax.spines[["top", "right"]].set_visible(False)
    return ax, timeline, colours

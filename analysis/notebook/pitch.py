"""Moments drawn on a pitch, with Matplotlib."""

import base64
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure

from ...schema.frames import SIDES
from ...schema.outcomes import OUTCOME_BY_NAME
from ...schema.pitch import BOX_DEPTH_M, BOX_WIDTH_M, GOAL_WIDTH_M
from ..colours import kits_on_white
from ..options import best_options

if TYPE_CHECKING:
    from .moment import Moment

INK, QUIET = "#172033", "#8a94a6"
_SIZE, _RUN_S = (9, 6.4), 0.7
_Place = Callable[[Any, Any], tuple[Any, Any]]
"""From our metres to the axes' own coordinates."""


def draw_moment(moment: Moment, ax: Axes | None, pitch: Any, control: bool, options: int) -> Axes:
    pitch_m = moment.digest.line_ups.pitch_m
    if pitch is None:
        ax = ax or pyplot.subplots(figsize=_SIZE, layout="constrained")[1]
        _draw_lines(ax, *pitch_m)
    elif ax is None:
        _, ax = pitch.draw(figsize=_SIZE)
    assert ax is not None
    limits = ax.get_xlim(), ax.get_ylim()
    _draw_play(
        moment, ax, (lambda x, y: (x, y)) if pitch is None else _onto(pitch, *pitch_m), control, options
    )
    ax.set(xlim=limits[0], ylim=limits[1])
    return ax


def picture_html(moment: Moment) -> str:
    figure, image = Figure(_SIZE, layout="constrained"), BytesIO()
    draw_moment(moment, figure.subplots(), None, True, 3)
    figure.savefig(image, format="png", dpi=80)
    encoded = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="The players and the ball" src="data:image/png;base64,{encoded}">'


class _Playable(FuncAnimation):
    def _repr_html_(self) -> str:
        return self.to_jshtml()


def animation(moments: Sequence[Moment], fps: float) -> FuncAnimation:
    figure = Figure(_SIZE, dpi=72)
    ax = figure.add_axes((0.01, 0.01, 0.98, 0.92))
    _draw_lines(ax, *moments[0].digest.line_ups.pitch_m)
    ax.set_autoscale_on(False)
    lasting = {*ax.get_children()}

    def draw(moment: Moment) -> list[Any]:
        for artist in {*ax.get_children()} - lasting:
            artist.remove()
        _draw_play(moment, ax, lambda x, y: (x, y), True, 3)
        return []

    return _Playable(figure, draw, moments, interval=1000 / fps)


def _draw_lines(ax: Axes, length_m: float, width_m: float) -> None:
    def line(xs: Any, ys: Any) -> None:
        ax.plot(xs, ys, color=QUIET, linewidth=1, zorder=1)

    x, y, turn = length_m / 2, width_m / 2, np.linspace(-np.pi, np.pi, 181)
    line([0, -x, -x, x, x, 0, 0], [y, y, -y, -y, y, y, -y])
    line(9.15 * np.cos(turn), 9.15 * np.sin(turn))
    arc = turn[9.15 * np.cos(turn) > BOX_DEPTH_M - 11]
    for end in (-1, 1):
        for depth_m, across_m in ((BOX_DEPTH_M, BOX_WIDTH_M), (5.5, 18.32), (-2, GOAL_WIDTH_M)):
            line(end * (x - np.array([0, depth_m, depth_m, 0])), np.array([1, 1, -1, -1]) * across_m / 2)
        line(end * (x - 11 - 9.15 * np.cos(arc)), 9.15 * np.sin(arc))
    ax.set(xlim=(-x - 3, x + 3), ylim=(-y - 3, y + 3), aspect="equal")
    ax.set_axis_off()


def _onto(pitch: Any, length_m: float, width_m: float) -> _Place:
    """Marking to marking, as a provider's pitch is not to scale."""
    dim, x_m, y_m, far = pitch.dim, length_m / 2, width_m / 2, 10.0
    along = [dim.left, dim.penalty_area_left, dim.center_length, dim.penalty_area_right, dim.right]
    across = [dim.bottom, dim.penalty_area_bottom, dim.center_width, dim.penalty_area_top, dim.top]

    def scaled(values: Any, half_m: float, box_m: float, theirs: list[float]) -> Any:
        beyond = far * (theirs[-1] - theirs[0]) / (2 * half_m)
        ours = [-half_m - far, -half_m, -box_m, 0, box_m, half_m, half_m + far]
        return np.interp(values, ours, [theirs[0] - beyond, *theirs, theirs[-1] + beyond])

    def place(x: Any, y: Any) -> tuple[Any, Any]:
        x, y = scaled(x, x_m, x_m - BOX_DEPTH_M, along), scaled(y, y_m, BOX_WIDTH_M / 2, across)
        return (y, x) if pitch.vertical else (x, y)

    return place


def _draw_play(moment: Moment, ax: Axes, place: _Place, control: bool, options: int) -> None:
    reading, line_ups = moment.reading, moment.digest.line_ups
    kits = dict(zip(SIDES, kits_on_white(*(line_ups[side].colour for side in SIDES)), strict=True))
    if control:
        grid, (length_m, width_m) = reading.control, line_ups.pitch_m
        shares = np.pad(np.reshape(grid.home, (grid.rows, grid.columns)), 1, "edge")
        xs, ys = (np.r_[-0.5, (np.arange(n) + 0.5) / n - 0.5, 0.5] for n in (grid.columns, grid.rows))
        home, away = (to_rgba(kits[side].colour) for side in SIDES)
        stops = [
            (0, (*away[:3], 0.3)),
            (0.499, (*away[:3], 0)),
            (0.501, (*home[:3], 0)),
            (1, (*home[:3], 0.3)),
        ]
        colours = LinearSegmentedColormap.from_list("control", stops)
        mesh = place(*np.meshgrid(xs * length_m, ys * width_m))
        ax.contourf(*mesh, shares, np.linspace(0, 100, 12), cmap=colours, zorder=0.8)

    for rank, option in enumerate(best_options(reading, options)):
        end = place(option.x, option.y)
        arrow = {"arrowstyle": "-|>", "color": INK, "lw": 1.8 - 0.7 * bool(rank), "shrinkA": 8, "shrinkB": 9}
        ax.annotate("", end, place(*moment.ball), arrowprops=arrow, zorder=3)
        label = f"{option.pass_chance:.0%} → {option.pass_value:.0%}"
        box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85}
        ax.annotate(
            label,
            end,
            (0, 11),
            textcoords="offset points",
            ha="center",
            size=8,
            color=INK,
            bbox=box,
            zorder=7,
        )
    for player, (vx, vy) in zip(reading.players, moment.runs(), strict=True):
        kit, (x, y) = kits[player.team], place(player.x, player.y)
        ax.plot(
            *place(player.x + np.array([0, _RUN_S * vx]), player.y + np.array([0, _RUN_S * vy])),
            c=kit.colour,
            zorder=4,
        )
        ax.scatter(x, y, 190, kit.colour, edgecolors="white", zorder=5)
        if (number := line_ups[player.team].numbers.get(player.player or "")) is not None:
            ax.text(
                x,
                y,
                str(number),
                color=kit.ink,
                size=7.5,
                weight="bold",
                ha="center",
                va="center_baseline",
                zorder=6,
            )
    ax.scatter(*place(*moment.ball), 40, "white", edgecolors=INK, linewidths=1.3, zorder=8)

    shown = [
        f"{OUTCOME_BY_NAME[name].title} {chance:.1%}"
        for name, chance in moment.values.items()
        if chance is not None and (not OUTCOME_BY_NAME[name].zone or moment.values["threat"] is None)
    ]
    when, team = moment.digest.time_text(moment.valuation), line_ups.team_name(reading.team)
    lines = "  ·  ".join([when, team, *shown]), "; ".join(moment.changes)
    ax.set_title("\n".join(filter(None, lines)), size=11, color=INK, parse_math=False)

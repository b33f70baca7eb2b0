"""The evaluation's tables as pictures: a panel for each kind of data and outcome, a line for each model."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from ...files import whole_file
from .scores import Row

COLOURS = {"ball x": "#bbbbbb", "ball position": "#666666", "default": "#0072b2", "paper": "#d55e00"}
OTHER_COLOURS = ("#009e73", "#cc79a7", "#e69f00", "#56b4e9")
PLOTS = {
    "by_time": ("seconds_before", "auc", "Seconds before the episode ends", "AUC, with standard error"),
    "by_depth": ("ball_x", "auc", "Ball's depth in the opponents' half (m)", "AUC, with standard error"),
    "calibration": ("predicted", "observed", "Predicted chance", "Share that succeeded"),
}


def write_plots(folder: Path, tables: Mapping[str, list[Row]]) -> None:
    for name in PLOTS:
        with whole_file(folder / f"{name}.png") as scratch:
            _figure(name, tables[name]).savefig(scratch, dpi=100)


def _figure(name: str, rows: list[Row]) -> Figure:
    across, up, across_label, up_label = PLOTS[name]
    kinds, outcomes, models = (
        list(dict.fromkeys(row[key] for row in rows)) for key in ("data", "outcome", "model")
    )
    figure = Figure((max(4.4 * len(outcomes), 7), 3.6 * len(kinds) + 0.6), layout="constrained")
    lines = {}
    for index, (kind, outcome) in enumerate((kind, outcome) for kind in kinds for outcome in outcomes):
        panel = [row for row in rows if (row["data"], row["outcome"]) == (kind, outcome)]
        if not panel:
            continue
        axes = figure.add_subplot(len(kinds), len(outcomes), index + 1)
        axes.set(title=f"{outcome}, {kind}", xlabel=across_label, ylabel=up_label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.axline(
            (0, 0.5 * (up == "auc")), slope=float(up != "auc"), color="black", linewidth=0.6, linestyle=":"
        )
        for number, model in enumerate(models):
            points = [row for row in panel if row["model"] == model]
            # Error bars side by side stay readable.
            shift = 0.09 * (number - len(models) / 2) * (up == "auc")
            lines[model] = axes.errorbar(
                [row[across] + shift for row in points],
                [row[up] for row in points],
                [row.get("auc_error", 0) for row in points],
                color=COLOURS.get(
                    model.removesuffix(" positions"), OTHER_COLOURS[number % len(OTHER_COLOURS)]
                ),
                linestyle="--" if model.endswith(" positions") else "-",
                marker=".",
                elinewidth=0.7,
            )
        if name == "by_time":
            axes.set_xlim(2.3, 15.7)
    if lines:
        figure.legend(
            lines.values(), lines.keys(), loc="outside lower center", ncols=len(lines), frameon=False
        )
    return figure

"""The experiment's results as tables, answers and heat maps."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich import box
from rich.console import RenderableType
from rich.table import Table

from ...files import whole_file
from .experiment import GRIDS, PUBLISHED, Rate, Setting, Standings

KEEPERS = ("arc", "line", "anticipating")
ATTACKERS = ("random", "heuristic", "learned")
MAPPED_CELLS = 56


def _table(*columns: str, labels: int) -> Table:
    table = Table(box=box.MARKDOWN, pad_edge=False)
    for i, column in enumerate(columns):
        table.add_column(column, justify="left" if i < labels else "right", no_wrap=True)
    return table


def _cell(rate: Rate) -> str:
    low, high = rate.interval
    return f"{rate.percent:.1f} ±{max(high - rate.percent, rate.percent - low):.1f}"


def _difference(first: Rate, second: Rate) -> str:
    """Newcombe's interval, from the two Wilson intervals; the wider side is given."""
    (low1, high1), (low2, high2) = first.interval, second.interval
    below = math.hypot(first.percent - low1, high2 - second.percent)
    above = math.hypot(high1 - first.percent, second.percent - low2)
    return f"{first.percent - second.percent:+.1f} ±{max(below, above):.1f}"


def describe(results: Standings, *, published: bool) -> Iterator[RenderableType]:
    """What `shots table` prints. Every answer is worked out from the results."""
    shots = next(iter(results.rates.values())).shots
    yield f"Goals in 100 shots with 95% intervals, from {shots:,} shots a setting"
    table = _table("Keeper", "Attacker", *(f"{cells} cells" for cells in GRIDS), "Mean", "Paper", labels=2)
    for keeper in KEEPERS:
        for attacker in ATTACKERS:
            rates = [results.rates[Setting(keeper, attacker, cells)] for cells in GRIDS]
            paper = PUBLISHED.get(keeper, {}).get(attacker, "") if published else ""
            table.add_row(
                keeper, attacker, *map(_cell, [*rates, results.pooled(keeper, attacker)]), str(paper)
            )
    yield table
    yield from _learned_or_heuristic(results)
    yield from _grid_size(results)
    yield from _training_keeper(results)
    yield from _printed_maps(results)


def _learned_or_heuristic(results: Standings) -> Iterator[RenderableType]:
    yield "1. Does the learned attacker beat the heuristic? Learned minus heuristic:"
    table = _table("Keeper", *(f"{cells} cells" for cells in GRIDS), "Mean", labels=1)
    verdicts = []
    for keeper in PUBLISHED:
        pairs = [
            [results.rates[Setting(keeper, name, cells)] for name in ("learned", "heuristic")]
            for cells in GRIDS
        ]
        mean = _difference(results.pooled(keeper, "learned"), results.pooled(keeper, "heuristic"))
        table.add_row(keeper, *(_difference(*pair) for pair in pairs), mean)
        verdicts += [(a.interval[0] > b.interval[1]) - (a.interval[1] < b.interval[0]) for a, b in pairs]
    yield table
    yield (
        f"Of the paper's {len(verdicts)} settings it is ahead in {verdicts.count(1)}, level within the "
        f"intervals in {verdicts.count(0)} and behind in {verdicts.count(-1)}.\n"
    )


def _grid_size(results: Standings) -> Iterator[RenderableType]:
    yield "2. Does the grid's size matter? Over the arc and line keepers:"
    for attacker in ATTACKERS:
        means = {
            cells: np.mean([results.rates[Setting(keeper, attacker, cells)].percent for keeper in PUBLISHED])
            for cells in GRIDS
        }
        worst, *_, best = sorted(GRIDS, key=lambda cells: float(means[cells]))
        best, worst = (f"{cells} cells ({means[cells]:.1f})" for cells in (best, worst))
        yield f"   {attacker}: best with {best}, worst with {worst}"


def _training_keeper(results: Standings) -> Iterator[RenderableType]:
    yield "\n3. Does it pay to train against the better keeper? Mean goals against each keeper:"
    table = _table("Trained against", *KEEPERS, labels=1)
    for trainer, attacker in (*((name, f"learned on {name}") for name in KEEPERS), ("all kinds", "learned")):
        table.add_row(trainer, *(_cell(results.pooled(keeper, attacker)) for keeper in KEEPERS))
    yield table
    retrained = {keeper: results.pooled(keeper, f"learned on {keeper}") for keeper in KEEPERS}
    better, worse = sorted(PUBLISHED, key=lambda keeper: retrained[keeper].percent)
    yield f"The {better} keeper beats the {worse} keeper. Training against the better one gives"
    for keeper in (better, worse):
        gain = _difference(*(results.pooled(keeper, f"learned on {name}") for name in (better, worse)))
        yield f"   {gain} against the {keeper} keeper"
    yield "\nAgainst an attacker retrained on each keeper, the anticipating keeper concedes"
    for keeper in PUBLISHED:
        yield f"   {_difference(retrained['anticipating'], retrained[keeper])} beside the {keeper} keeper"


def _shares(results: Standings, keeper: str, attacker: str) -> np.ndarray:
    choices = results.choices[Setting(keeper, attacker, MAPPED_CELLS)]
    return 100 * choices / choices.sum()


def _printed_maps(results: Standings) -> Iterator[RenderableType]:
    yield f"\nChosen targets in percent, over {MAPPED_CELLS} cells as the shooter sees them"
    table = _table("Attacker", *(f"{keeper} keeper" for keeper in KEEPERS), labels=1)
    for attacker in ATTACKERS[1:]:
        maps = [_shares(results, keeper, attacker) for keeper in KEEPERS]
        table.add_row(attacker, *("\n".join(" ".join(map(_heat, row)) for row in shares) for shares in maps))
        table.add_section()
    yield table


def _heat(percent: float) -> str:
    return (
        f"[white on rgb({min(60 + round(8 * percent), 220)},0,0)]{percent:2.0f}[/]" if percent > 0.5 else " ."
    )


def draw_heat_maps(results: Standings, path: Path) -> None:
    from matplotlib.colors import PowerNorm
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.4), dpi=110, layout="constrained")
    axes = figure.subplots(len(ATTACKERS), len(KEEPERS))
    top = max(_shares(results, keeper, attacker).max() for keeper in KEEPERS for attacker in ATTACKERS)
    for row, attacker in zip(axes, ATTACKERS, strict=True):
        for axis, keeper in zip(row, KEEPERS, strict=True):
            shares = _shares(results, keeper, attacker)
            axis.imshow(shares, cmap="Reds", norm=PowerNorm(0.6, 0, top), aspect=0.4 * 8 / 7)
            scored = results.rates[Setting(keeper, attacker, MAPPED_CELLS)].percent
            axis.set_title(f"{attacker} v {keeper} keeper: {scored:.0f}% goals", fontsize=9)
            axis.set(xticks=[], yticks=[])
    figure.colorbar(axes[0, 0].images[0], ax=axes, label="Share of shots aimed at the cell, %", shrink=0.8)
    with whole_file(path) as scratch:
        figure.savefig(scratch)

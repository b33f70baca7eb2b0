"""`pitchpulse benchmark`."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import PitchpulseError

if TYPE_CHECKING:
    from ..benchmarks.harness import Figure

app = typer.Typer()


@app.command()
def benchmark(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[SECTION]...", help="What to run.", show_default="all")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Small sizes: a rough look, not a measure.")] = False,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for results.")] = Path(
        "benchmark-results"
    ),
    list_sections: Annotated[bool, typer.Option("--list", help="Name the sections and stop.")] = False,
) -> None:
    """Time pitchpulse and its baselines on this machine, with real frames and a real broker of its own."""
    if not (find_spec("psutil") and find_spec("matplotlib")):
        raise PitchpulseError("the benchmark needs psutil and matplotlib: install the extra `benchmark`")
    from ..benchmarks import runner

    if list_sections:
        for name, section in runner.sections().items():
            print(f"{name:12} {(section.__doc__ or '').partition(chr(10))[0]}")
        return
    runner.run(names or [], quick, output, _show)
    print(f"The figures are in {output}")


def _show(section: str, figure: Figure) -> None:
    value = f"{figure.value:,.0f}" if abs(figure.value) >= 100 else f"{figure.value:.3g}"
    target = ""
    if figure.met is not None:
        bound = f"at most {figure.at_most:g}" if figure.at_least is None else f"at least {figure.at_least:g}"
        target = f"{bound}: {'met' if figure.met else 'MISSED'}"
    print(f"{section:12} {figure.name:58} {value:>10} {figure.unit:10} {target}".rstrip(), flush=True)

"""The work of the `value` command, on one file or on a season."""

import gc
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from ..errors import PitchpulseError
from ..exports.joining import joined
from ..schema.frames import Period
from ..tracking.batches import Batches, read_ahead, read_batches
from .outputs import Outputs, Targets, write_summary
from .season import MatchFile, each_file, told_apart
from .totals import Row

if TYPE_CHECKING:
    from ..stream.engine.core import Engine

Tell = Callable[[str], None]
_PROBLEMS_SHOWN = 100


class Options(NamedTuple):
    model: str
    pass_model: str
    shot_cells: int
    players_hz: float
    fps: float | None
    offsets: Mapping[Period, float]

    def engine(self) -> Engine:
        from ..stream.engine.core import Engine

        return Engine(
            self.model, shot_cells=self.shot_cells, players_hz=self.players_hz, pass_model=self.pass_model
        )


def value_one(source: str, targets: Targets, options: Options, tell: Tell) -> None:
    batches = read_ahead(source, options.fps)  # Before the engine's imports, which it overlaps.
    with ExitStack() as stack:
        outputs = Outputs(stack, targets, options.offsets, options.players_hz)
        _value(MatchFile(source), batches, options.engine(), outputs, tell)
        if targets.summary:
            write_summary(targets.summary, outputs.summary())
    for line in (*outputs.tally.warnings(), outputs.tally.total()):
        tell(line)


def _value(file: MatchFile, batches: Batches, engine: Engine, outputs: Outputs, tell: Tell) -> None:
    from ..stream.offline import value_batches

    problems = 0

    def tell_some(problem: str) -> None:
        nonlocal problems
        problems += 1
        if problems <= _PROBLEMS_SHOWN + 1:
            tell(problem if problems <= _PROBLEMS_SHOWN else "further problems are only counted")

    for _, results in value_batches(file.source, batches, engine, tell_some):
        outputs.add(file.label(results))


def _value_part(options: Options, job: tuple[MatchFile, Targets]) -> tuple[list[str], list[Row]]:
    (file, parts), engine = job, options.engine()
    said: list[str] = []
    with ExitStack() as stack:
        outputs = Outputs(stack, parts, options.offsets, options.players_hz)
        _value(
            file, read_batches(file.source, options.fps, engine.open_matches), engine, outputs, said.append
        )
    gc.collect()
    said += (f"{file.source}: {line}" for line in (*outputs.tally.warnings(), outputs.tally.total()))
    return said, outputs.summary()


def value_season(
    sources: Sequence[str], targets: Targets, options: Options, jobs: int | None, tell: Tell
) -> None:
    """Each output has all the matches, in the order of their files. Raises at the end if any file failed."""
    options.engine().warm_up()
    rows: list[Row] = []
    failed = 0
    with ExitStack() as stack:
        adders = [path and stack.enter_context(joined(path)) for path in targets._replace(summary=None)]
        beside = next(filter(None, targets)).resolve().parent
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=beside, prefix=".pitchpulse-")))
        work = [
            (
                file,
                Targets(
                    *(path and scratch / f"{number}-{kind}{path.suffix}" for kind, path in enumerate(targets))
                ),
            )
            for number, file in enumerate(told_apart(sources, tell))
        ]
        for (file, parts), outcome in each_file(partial(_value_part, options), work, jobs):
            if isinstance(outcome, PitchpulseError):
                failed += 1
                tell(f"left out {file.source}: {outcome}")
                continue
            for add, part in zip(adders, parts, strict=True):
                if add and part:
                    add(part)
                    part.unlink()
            for line in outcome[0]:
                tell(line)
            rows += outcome[1]
        require_some(failed, len(sources))
        if targets.summary:
            write_summary(targets.summary, rows)
    require_all(failed, len(sources))


def require_some(failed: int, files: int) -> None:
    if failed == files:
        raise PitchpulseError("none of the files could be used")


def require_all(failed: int, files: int) -> None:
    if failed:
        raise PitchpulseError(f"{failed} of the {files} files could not be used. The others are all written")

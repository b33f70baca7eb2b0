"""The work of the `report` command, on one file or on a season."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ...errors import PitchpulseError
from ...exports.names import Names
from ...exports.tables import phase_writer
from ...files import whole_file
from ...schema.frames import Period
from ...schema.readings import READINGS_HZ
from ...stream.engine.core import Engine
from ...stream.offline import value_file
from ..outputs import guessed_periods, write_summary
from ..season import MatchFile, each_file, told_apart
from ..totals import Row
from ..valuing import require_all, require_some
from .collect import Collector
from .page import Entry, render, render_season, reports_of

_PROBLEMS_SHOWN = 10


class Options(NamedTuple):
    model: str
    depth_m: float
    offsets: Mapping[Period, float]
    phases: Sequence[Path] = ()


class Written(NamedTuple):
    problems: list[str]
    total: str
    rows: list[Row]


def write_report(options: Options, job: tuple[MatchFile, Path]) -> Written:
    (file, output), problems, names, cut = job, list[str](), Names(), None
    source, offsets = file.source, options.offsets

    def note(problem: str) -> None:
        nonlocal cut
        # A cut in the file is told last, and must not be crowded out by rejected lines.
        cut = None if problem.startswith(f"{source}, line ") else problem
        if cut or len(problems) < _PROBLEMS_SHOWN:
            problems.append(problem)

    with ExitStack() as stack:
        scratch = stack.enter_context(whole_file(output))
        writers = [
            stack.enter_context(
                phase_writer(path, None if path.suffix.lower() == ".jsonl" else offsets, names)
            )
            for path in options.phases
        ]
        engine, collector = Engine(options.model, players_hz=READINGS_HZ), Collector(options.depth_m, offsets)
        for chunk, results in value_file(source, engine, on_problem=note):
            collector.add(chunk, file.label(results))
            names.learn(results.named)
            for write in writers:
                write(results.phases, results.valuations)
        reports = reports_of(collector, engine.model.metadata)
        _write(scratch, render(collector, reports, Path(source).name, cut))
    periods: set[Period] = {period for one in reports for period, _ in one.record.coverage.minutes()}
    problems += guessed_periods(collector.video, periods if offsets else set())
    rows = [
        row | {"match": match, "run": run}
        for (match, run), one in zip(collector.matches, reports, strict=True)
        for row in one.rows
    ]
    counts = f"{len(reports):,} match{'es' * (len(reports) > 1)}, {collector.phases:,} phases"
    counts += f", {collector.rejected:,} lines rejected" + f", {collector.dropped:,} repeated or late" * bool(
        collector.dropped
    )
    return Written(problems, f"{output}: {counts}", rows)


def write_season(
    sources: Sequence[str],
    output: Path,
    summary: Path | None,
    options: Options,
    jobs: int | None,
    tell: Callable[[str], None],
) -> None:
    """A page for each file, in a folder beside `output`, which lists them and has the season's tables."""
    Engine(options.model, players_hz=READINGS_HZ).warm_up()
    folder, entries, taken = output.with_name(f"{output.stem}-matches"), list[Entry](), set[str]()

    def page_for(file: MatchFile) -> Path:
        stem = re.sub(r"(?i)\.jsonl(\.gz)?$", "", Path(file.source).name)
        name = next(
            one for n in range(1, len(taken) + 2) if (one := stem + f"-{n}" * (n > 1)).casefold() not in taken
        )
        taken.add(name.casefold())
        return folder / f"{name}.html"

    with whole_file(output) as scratch:
        folder.mkdir(exist_ok=True)
        work = [(file, page_for(file)) for file in told_apart(sources, tell)]
        for (file, page), outcome in each_file(partial(write_report, options), work, jobs):
            if isinstance(outcome, PitchpulseError):
                tell(f"left out {file.source}: {outcome}")
                entries.append(
                    Entry(Path(file.source).name, None, [], str(outcome).replace(file.source, "it"))
                )
                continue
            for line in (*outcome.problems, outcome.total):
                tell(line)
            link = quote(f"./{folder.name}/{page.name}", errors="surrogateescape")
            entries.append(Entry(Path(file.source).name, link, outcome.rows))
        require_some(failed := sum(entry.link is None for entry in entries), len(entries))
        _write(scratch, render_season(entries))
        if summary:
            write_summary(summary, [row for entry in entries for row in entry.rows])
    require_all(failed, len(entries))


def _write(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", errors="replace") as page:
        page.writelines(pieces)

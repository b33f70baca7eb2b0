"""The engine over a match file, in constant memory."""

from collections.abc import Callable, Iterable, Iterator

from ..errors import PitchpulseError
from ..tracking.archive import Chunk, CutShort
from ..tracking.batches import Batches, batches_of, read_batches
from .engine.core import Engine
from .engine.results import Results

_HINT = "A match file has one JSON frame on each line; `pitchpulse convert` makes one from a provider's files"


def value_file(
    source: str, engine: Engine, fps: float | None = None, on_problem: Callable[[str], None] | None = None
) -> Iterator[tuple[Chunk, Results]]:
    """Each chunk of a file with its results, then an empty chunk with the ends of the open phases.

    `on_problem` is told of each rejected line, and of a cut in the file, whose earlier frames are kept.
    Without it, rejects are only in the results and a cut raises CutShort. A file with no frame raises.
    """
    return value_batches(source, read_batches(source, fps, engine.open_matches), engine, on_problem)


def value_chunks(
    name: str, chunks: Iterable[Chunk], engine: Engine, on_problem: Callable[[str], None]
) -> Iterator[tuple[Chunk, Results]]:
    """The same for lines from anywhere."""
    return value_batches(name, batches_of(chunks, engine.open_matches), engine, on_problem)


def value_batches(
    source: str, batches: Batches, engine: Engine, on_problem: Callable[[str], None] | None
) -> Iterator[tuple[Chunk, Results]]:
    usable = False
    first_problem = None
    try:
        for chunk, batch in batches:
            results = engine.process_batch(batch)
            usable = usable or bool(results.valuations)
            for reject in results.rejects:
                problem = f"line {chunk.numbers[reject.position]}: {reject.detail}"
                first_problem = first_problem or problem
                if on_problem:
                    on_problem(f"{source}, {problem}")
            yield chunk, results
    except CutShort as cut:
        if not (usable and on_problem):
            raise
        on_problem(str(cut))
    if not usable:
        raise PitchpulseError(f"{source} has no usable frame: {first_problem or 'it is empty'}. {_HINT}")

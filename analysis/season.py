"""Many match files: finding them, and working on one for each core."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import PitchpulseError
from ..schema.codec import decode
from ..stream.engine.results import Results
from ..tracking.archive import read_chunks, source_path

_AHEAD = 2
"""Files in hand for each process. Finished work waits on disk for its turn, so this bounds that too."""


class MatchFile(NamedTuple):
    source: str
    run: str | None = None
    """For its messages, if an earlier file has its match's id."""

    def label(self, results: Results) -> Results:
        if self.run:
            results.named = [one._replace(run=one.run or self.run) for one in results.named]
            for outputs in results.topics.values():
                for message in outputs.messages:
                    message.run = message.run or self.run
        return results


def match_files(arguments: Sequence[str], outputs: Sequence[Path | None]) -> list[str]:
    """A folder stands for the match files in it and below it, but for any of these `outputs`."""
    found: dict[Path, str] = {}
    skipped = {path.resolve() for path in outputs if path}
    for argument in arguments:
        if argument == "sample" or not (folder := Path(argument)).is_dir():
            found.setdefault(source_path(argument).resolve(), argument)
            continue
        inside = [
            path
            for path in sorted(folder.rglob("*"))
            if path.name.lower().endswith((".jsonl", ".jsonl.gz"))
            and not (path.resolve() in skipped and not _holds_frames(path))
            and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        ]
        if not inside:
            raise PitchpulseError(f"{folder} has no match file, whose name ends in .jsonl or .jsonl.gz")
        for path in inside:
            found.setdefault(path.resolve(), str(path))
    return [*found.values()]


def _holds_frames(path: Path) -> bool:
    """An output of an earlier run does not. A match file must never be taken for one, and replaced."""
    return _first_id(str(path)) is not None


def _first_id(source: str) -> str | None:
    if source_path(source).is_file():  # A pipe can be read only once.
        with suppress(PitchpulseError, OSError, StopIteration):
            for line in next(read_chunks(source)).lines[:20]:
                with suppress(PitchpulseError):
                    return str(decode(line).match.id)
    return None


def told_apart(sources: Sequence[str], tell: Callable[[str], None]) -> list[MatchFile]:
    """Files that begin with the same match id must not be taken for one match."""
    firsts: dict[str, str] = {}
    files = []
    for source in sources:
        match = _first_id(source)
        earlier = source if match is None else firsts.setdefault(match, source)
        files.append(MatchFile(source, None if earlier == source else source[-200:]))
        if earlier != source:
            tell(f"{source} has the same match id as {earlier}, so its `run` is its file's name")
    return files


def each_file[J, R](
    work: Callable[[J], R], jobs: Sequence[J], processes: int | None = None
) -> Iterator[tuple[J, R | PitchpulseError]]:
    """In order, each with its result or why it has none. It forks, so load and compile first."""
    count = min(processes or os.process_cpu_count() or 1, len(jobs))
    gc.freeze()  # Or each process would copy the pages that its collector touches.
    with ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _follow_parent) as pool:
        waiting: deque[tuple[J, Future[R]]] = deque()
        try:
            for job in jobs:
                waiting.append((job, pool.submit(work, job)))
                if len(waiting) > _AHEAD * count:
                    yield _outcome(*waiting.popleft())
            while waiting:
                yield _outcome(*waiting.popleft())
        except BrokenProcessPool:
            raise PitchpulseError("a process was killed, perhaps for lack of memory: lower --jobs") from None
        except BaseException:
            pool.kill_workers()
            raise


def _outcome[J, R](job: J, future: Future[R]) -> tuple[J, R | PitchpulseError]:
    try:
        return job, future.result()
    except (PitchpulseError, OSError) as error:
        return job, PitchpulseError(str(error))


def _follow_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()

"""A match file that grows as a live feed is sent, and is whole whenever the program stops."""

import logging
import os
from pathlib import Path

from isal import igzip

from ...errors import PitchpulseError

log = logging.getLogger(__name__)


class Recorder:
    """It adds to a file that exists, so that a restart in mid-match loses nothing."""

    def __init__(self, path: Path) -> None:
        if not path.name.lower().endswith((".jsonl", ".jsonl.gz")):
            raise PitchpulseError(f"cannot record to {path}: a match file's name ends in .jsonl or .jsonl.gz")
        self._path, self._file = path, path.open("ab", buffering=0)
        self._lines: list[bytes] = [b""] * bool(self._file.tell())  # In case its last line has no end.
        self.lost = 0
        """Messages that could not be written."""

    def add(self, message: bytes) -> None:
        self._lines.append(message)

    def flush(self) -> None:
        """A full disk must not take the match off air."""
        lines, self._lines = self._lines, []
        if not lines:
            return
        data, size = b"\n".join(lines) + b"\n", os.fstat(self._file.fileno()).st_size
        data = igzip.compress(data, 1) if self._path.suffix.lower() == ".gz" else data
        try:
            if self._file.write(data) != len(data):
                self._file.truncate(size)
                raise OSError("the disk is full")
        except OSError as error:
            if not self.lost:
                log.error("FRAMES NOT RECORDED: cannot write to %s: %s", self._path, error)
            self.lost += len(lines)

    def close(self) -> None:
        self.flush()
        self._file.close()

"""What one part of the engine remembers of each open run of a match, by the run's slot."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Memory:
    """A record of numbers for kernels, and if need be a note: an object of any type that msgspec can store.

    A new run's record has the `defaults`, and zero elsewhere. Snapshots store fields by name.
    """

    def __init__(self, record: DTypeLike, note: Any = None, **defaults: float) -> None:
        self.blank = np.zeros(1, record)
        for name, default in defaults.items():
            self.blank[name] = default
        self.records = self.blank.copy()
        self.note_type = note
        self.notes: dict[int, Any] = {}

    def open(self, slots: list[int]) -> None:
        if (needed := max(slots) + 1) > len(self.records):
            self.records = np.resize(self.records, max(needed, 2 * len(self.records)))
        self.records[slots] = self.blank

    def close(self, slots: list[int]) -> None:
        for slot in slots:
            self.notes.pop(slot, None)


def zeros(count: int, record: np.dtype[np.void]) -> NDArray[np.void]:
    """np.zeros walks through every field first, which a batch of one frame feels."""
    return np.frombuffer(bytearray(count * record.itemsize), record)

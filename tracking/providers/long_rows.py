"""Positions that come one to a row, in any order, gathered by frame."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..sightings import Person, Spot

_FRAMES_A_PASS = 1000


def spots_by_frame(
    frames: int,
    frame: NDArray[np.integer],
    who: NDArray[np.integer],
    x: NDArray[np.floating],
    y: NDArray[np.floating],
    people: Sequence[tuple[int, Person]],
) -> Iterator[tuple[list[Spot], list[Spot]]]:
    """Home and away, for each frame from 0. `who` is an index into `people`, who each have their side."""
    persons = np.empty(len(people), object)
    persons[:] = [person for _, person in people]
    cell = 2 * frame.astype(np.int64) + np.array([side for side, _ in people], np.int8)[who]
    order = np.argsort(cell, kind="stable")
    bounds = np.searchsorted(cell[order], np.arange(2 * frames + 1))
    for first in range(0, 2 * frames, 2 * _FRAMES_A_PASS):
        edges = bounds[first : first + 2 * _FRAMES_A_PASS + 1]
        rows, at = order[edges[0] : edges[-1]], (edges - edges[0]).tolist()
        spots = [*zip(persons[who[rows]].tolist(), x[rows].tolist(), y[rows].tolist(), strict=True)]
        for i in range(0, len(at) - 1, 2):
            yield spots[at[i] : at[i + 1]], spots[at[i + 1] : at[i + 2]]

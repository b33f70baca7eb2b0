"""Names and units for the numbers that a model is given.

An encoder describes its output once, as a `Layout`. Its kernel fills in a record with those fields, and the
model reads the same bytes as a row of numbers.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

UNITLESS = "1"


class Feature(NamedTuple):
    name: str
    unit: str


Layout = Mapping[str, "str | Sequence[Feature] | Layout"]
"""Each field is a number (given by its unit), an array (by its features), or a group of further fields."""


def record_of(layout: Layout, number: type[np.floating]) -> np.dtype[np.void]:
    def field(part: str | Sequence[Feature] | Layout) -> np.dtype:
        if isinstance(part, Mapping):
            return record_of(part, number)
        return np.dtype(number if isinstance(part, str) else (number, len(part)))

    return np.dtype([(name, field(part)) for name, part in layout.items()], align=True)


def features_of(layout: Layout) -> tuple[Feature, ...]:
    """In the order of the model's inputs. A group's name comes before those of its fields."""

    def walk(group: Layout, prefix: str) -> Iterator[Feature]:
        for name, part in group.items():
            if isinstance(part, str):
                yield Feature(prefix + name, part)
            elif isinstance(part, Mapping):
                yield from walk(part, f"{prefix}{name}_")
            else:
                yield from (Feature(f"{prefix}{name}_{one.name}", one.unit) for one in part)

    return tuple(walk(layout, ""))

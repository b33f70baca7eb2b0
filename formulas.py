"""Keeping users' text from running as a formula when a spreadsheet opens a CSV file."""

import re
from collections.abc import Sequence
from typing import Any

# Signed numbers and a lone dash are not formulas.
_FORMULA = re.compile(r"[\t\r\n]|\s*(?:[=@＝＋－＠]|[+-](?![\d.,\s-]*(?:[eE][+-]?\d+|%)?\Z))")


def as_text(cells: Sequence[Any], *, reversible: bool = False) -> Sequence[Any]:
    """Put an apostrophe before each cell that would run. Cells are text or None.

    With `reversible`, one that starts with an apostrophe gets another, so that taking one off always gives
    the text back.
    """
    guarded = {
        cell: f"'{cell}"
        for cell in set(cells)
        if cell and (_FORMULA.match(cell) or (reversible and cell.startswith("'")))
    }
    return [guarded.get(cell, cell) for cell in cells] if guarded else cells

"""The `shot` field of a valuation. docs/shots.md explains how its figures are made."""

from msgspec import Struct


class Shot(Struct, gc=False):
    """Where to shoot from here, and where the keeper should stand.

    Positions are metres in the attacking frame: the goal's centre is at (52.5, 0), and +y is to the left of
    a shooter who faces the goal. The goal mouth spans y from 3.66 to -3.66 and z from 0 to 2.44. A chance is
    that of a goal when aiming at a point, misses and blocks included. Chances have 3 decimals, metres 2.
    """

    rows: int
    columns: int
    chances: list[float]
    """One for each cell, as the shooter sees the goal: the top row first, each from left (+y) to right."""
    target: tuple[float, float]
    """(y, z) of the best cell's centre."""
    chance: float
    """The best cell's chance."""
    ball: tuple[float, float]
    """(x, y) of the ball when this was worked out, which may be a few frames ago."""
    keeper: tuple[float, float]
    """(x, y) of the keeper at that moment."""
    keeper_best: tuple[float, float]
    """(x, y) where the shooter's best chance is least. Equal to `keeper` when no better spot is known."""
    keeper_saving: float
    """How far `chance` would fall with the keeper at `keeper_best`. Never negative."""
    xg: float | None = None
    """The chance of a goal if the player on the ball shoots now, as real players do."""

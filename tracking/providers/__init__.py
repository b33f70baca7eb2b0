"""The tracking providers, a module for each, and telling their files apart."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import PitchpulseError
from ..sightings import Entry, Omissions, Sheet
from . import (
    cdf,
    epts,
    hawkeye,
    metrica,
    pff,
    secondspectrum,
    signality,
    skillcorner,
    sportec,
    statsperform,
    tracab,
)
from .files import read_head
from .layouts import TRACKING, Files, Layout

Pitch = tuple[float, float] | None

PROVIDERS: dict[str, tuple[Layout, ...]] = {
    module.__name__.rpartition(".")[2]: module.LAYOUTS
    for module in (
        *(cdf, epts, hawkeye, metrica, pff, secondspectrum),
        *(signality, skillcorner, sportec, statsperform, tracab),
    )
}


class Delivery(NamedTuple):
    """A provider's files of one match, each in its role."""

    provider: str
    layout: Layout
    files: Files
    pitch_m: Pitch
    """The user's, which outranks the files'."""

    def sheet(self) -> Sheet:
        try:
            sheet = self.layout.sheet(self.files)
        except RecursionError:
            raise PitchpulseError(f"the {self.provider} metadata is nested too deeply") from None
        sheet.pitch_m = self.pitch_m or sheet.pitch_m
        if sheet.pitch_m is None and self.layout.states_pitch:
            raise PitchpulseError(
                "the pitch's size is missing: give the metadata file that has it, or --pitch 105x68"
            )
        if sheet.fps is not None and not 1 <= sheet.fps <= 200:
            raise PitchpulseError(f"the metadata gives {sheet.fps:g} frames a second, which cannot be right")
        return sheet

    def matches(self, left_out: Omissions) -> list[tuple[Sheet, Iterator[Entry]]]:
        """Always one, where a table may have several."""
        sheet = self.sheet()
        return [(sheet, self.layout.entries(self.files, sheet, left_out))]

    @property
    def paths(self) -> list[Path]:
        return [path for found in self.files.values() for path in found]


def identify(provider: str, paths: Sequence[Path], pitch_m: Pitch = None, *, live: bool = False) -> Delivery:
    """Files may be in any order, and a folder stands for those in it that fit. `live` needs no tracking."""
    name = re.sub(r"[\s_-]", "", provider.lower())
    choices = {
        known: fit
        for known, layouts in PROVIDERS.items()
        if (fit := [layout for layout in layouts if layout.decoder or not live])
    }
    if name not in choices:
        fault = (
            f"{name} does not come a frame at a time"
            if name in PROVIDERS
            else f"unknown provider {provider!r}"
        )
        raise PitchpulseError(f"{fault}: choose one of {', '.join(choices)}")
    needs = f"{name} needs " + "; or ".join(layout.needs for layout in choices[name])
    named = [path for path in paths if not path.is_dir()]
    inside = [file for path in paths if path.is_dir() for file in sorted(path.iterdir()) if file.is_file()]
    heads = {path: read_head(path) for path in named + inside}
    layout, files = max(
        ((layout, _assign(layout, heads)) for layout in choices[name]),
        key=lambda pair: sum(map(len, pair[1].values())),
    )
    if live:
        files[TRACKING] = []
    for path in named:
        if not any(path in found for found in files.values()):
            kind = "metadata" if live else "a file"
            problem = f"is not {kind} as {name} delivers it" if heads[path] else "is empty"
            raise PitchpulseError(f"{path} {problem}: {needs}")
    for role in layout.roles:
        found = files[role.name]
        if not (found or role.optional or (live and role.name == TRACKING)):
            raise PitchpulseError(f"the {role.name} file is missing: {needs}")
        if len(found) > 1 and not role.many:
            raise PitchpulseError(f"{found[0]} and {found[1]} are both {role.name} files: {needs}")
    return Delivery(name, layout, files, pitch_m)


def _assign(layout: Layout, heads: dict[Path, bytes]) -> Files:
    files: Files = {role.name: [] for role in layout.roles}
    for path, head in heads.items():
        role = next((role for role in layout.roles if re.search(role.pattern, head)), None)
        if role:
            files[role.name].append(path)
    return files

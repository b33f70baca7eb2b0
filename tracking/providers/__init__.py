"""The tracking providers, and telling their files apart.

Each has a module, which loads its files through kloppy and puts back what kloppy leaves out or gets wrong.
"""

import gc
import logging
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...errors import PitchpulseError
from ..recording import Recording
from . import hawkeye, metrica, pff, secondspectrum, signality, skillcorner, sportec, statsperform, tracab
from .files import HEAD_BYTES, Files, Layout, Pitch, read

PROVIDERS: dict[str, tuple[Layout, ...]] = {
    "hawkeye": hawkeye.LAYOUTS,
    "metrica": metrica.LAYOUTS,
    "pff": pff.LAYOUTS,
    "secondspectrum": secondspectrum.LAYOUTS,
    "signality": signality.LAYOUTS,
    "skillcorner": skillcorner.LAYOUTS,
    "sportec": sportec.LAYOUTS,
    "statsperform": statsperform.LAYOUTS,
    "tracab": tracab.LAYOUTS,
}


def read_provider(
    provider: str, paths: Sequence[Path], pitch_m: Pitch = None, output: Path | None = None
) -> Recording:
    """Load a match from a provider's files, in any order. A folder stands for the files in it that fit.

    `output` is where the result is to go, which is refused if it is one of the files.
    """
    name = re.sub(r"[\s_-]", "", provider.lower())
    if name not in PROVIDERS:
        raise PitchpulseError(f"unknown provider {provider!r}: choose one of {', '.join(PROVIDERS)}")
    layout, files = _identify(name, paths)
    if (
        output
        and output.exists()
        and any(output.samefile(path) for found in files.values() for path in found)
    ):
        raise PitchpulseError(f"cannot write {output}: it is one of the input files")
    if pitch_m and not layout.takes_pitch:
        raise PitchpulseError(f"these {name} files state the pitch's size, so it cannot be set")
    try:
        with _quiet_and_quick():
            return layout.load(files, pitch_m)
    except PitchpulseError, MemoryError:
        raise
    except Exception as error:  # kloppy lets through whatever its parsers raise.
        cause = f"{type(error).__name__}: {error}"[:300].removesuffix(": ")
        raise PitchpulseError(
            f"cannot read the {name} files ({cause}). Check that they are whole, from the same match, "
            "and as the provider delivered them"
        ) from error


@contextmanager
def _quiet_and_quick() -> Iterator[None]:
    """Hide kloppy's remarks on what is worked out afresh here, and spare its many objects the collector."""
    collecting, logger = gc.isenabled(), logging.getLogger("kloppy")
    level = logger.level
    gc.disable()
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
        if collecting:
            gc.enable()


def _identify(name: str, paths: Sequence[Path]) -> tuple[Layout, Files]:
    needs = f"{name} needs " + "; or ".join(layout.needs for layout in PROVIDERS[name])
    named = [path for path in paths if not path.is_dir()]
    inside = [file for path in paths if path.is_dir() for file in sorted(path.iterdir()) if file.is_file()]
    heads = {path: read(path, HEAD_BYTES) for path in named + inside}
    layout, files = max(
        ((layout, _assign(layout, heads)) for layout in PROVIDERS[name]),
        key=lambda pair: sum(map(len, pair[1].values())),
    )
    for path in named:
        if not any(path in found for found in files.values()):
            problem = f"is not a file as {name} delivers it" if heads[path].strip() else "is empty"
            raise PitchpulseError(f"{path} {problem}: {needs}")
    for role in layout.roles:
        found = files[role.name]
        if not found and not role.optional:
            raise PitchpulseError(f"the {role.name} file is missing: {needs}")
        if len(found) > 1 and not role.many:
            raise PitchpulseError(f"{found[0]} and {found[1]} are both {role.name} files: {needs}")
    return layout, files


def _assign(layout: Layout, heads: dict[Path, bytes]) -> Files:
    files: Files = {role.name: [] for role in layout.roles}
    for path, head in heads.items():
        role = next((role for role in layout.roles if re.search(role.pattern, head)), None)
        if role:
            files[role.name].append(path)
    return files

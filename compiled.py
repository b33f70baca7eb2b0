"""Numba kernels with a cache that cannot go stale.

Numba's own cache watches only the file that a kernel is in. It misses an edit to a kernel that is called
from another file, or to a constant that is imported, and goes on running the old code.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.core import caching, config

Record = Any
"""One element of a structured array. In a kernel its fields are attributes."""

_RELATIVE_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """`numba.njit` with a cache, for a kernel that Python calls."""

    def decorate(function: F) -> F:
        settings: Any = config
        usual = settings.CACHE_LOCATOR_CLASSES
        # Numba reads this as it decorates, so other packages' kernels are not affected.
        settings.CACHE_LOCATOR_CLASSES = ",".join(f"{__name__}.{one.__name__}" for one in _LOCATORS)
        try:
            return cast(F, njit(cache=True, **options)(function))
        finally:
            settings.CACHE_LOCATOR_CLASSES = usual

    return decorate


def inner[F: Callable[..., Any]](function: F) -> F:
    """For a function that only kernels call. It becomes part of each, which spares counting references."""
    return cast(F, njit(forceinline=True, error_model="numpy")(function))


@cache
def sources_digest(module: Path) -> str:
    """A hash of a module and of all that it imports from its package, directly or not."""
    found, unread = {module}, [module]
    while unread:
        new = set(_read(unread.pop())[1]) - found
        found |= new
        unread += new
    return hashlib.sha256(b"".join(_read(path)[0] for path in sorted(found, key=str))).hexdigest()


@cache
def _read(module: Path) -> tuple[bytes, list[Path]]:
    source = module.read_bytes()
    imported = [path for path in _candidates(module, source.decode()) if path.is_file()]
    return hashlib.sha256(source).digest(), imported


def _candidates(module: Path, source: str) -> Iterator[Path]:
    for dots, dotted, names in _RELATIVE_IMPORT.findall(source):
        base = module.parents[len(dots) - 1].joinpath(*dotted.split("."))
        if base.is_dir():  # Each name may be a module of that package.
            yield from (base / f"{name}.py" for name in ("__init__", *re.findall(r"\w+", names)))
        else:
            yield base.with_suffix(".py")


class _WithImports:
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)  # pyright: ignore[reportCallIssue]
        self._digest = sources_digest(Path(file))

    def get_source_stamp(self) -> Any:
        return self._digest


class ChosenFolder(_WithImports, caching.UserProvidedCacheLocator):
    pass


class BesideTheSource(_WithImports, caching.InTreeCacheLocator):
    pass


class UsersCache(_WithImports, caching.UserWideCacheLocator):
    pass


_LOCATORS = (ChosenFolder, BesideTheSource, UsersCache)

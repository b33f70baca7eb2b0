"""Cutting a stream of bytes into records, each of which is one frame."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

MAX_RECORD_BYTES = 1 << 20
_first_value = json.JSONDecoder().raw_decode
_IS_ARRAY = re.compile(rb'\s*(?:\[|\{[^\[]{0,2000}"FrameData"\s*:\s*\[)')


class Lines:
    """Whole lines from blocks that may end anywhere. A line over the limit is cut there."""

    def __init__(self) -> None:
        self.rest = b""
        self._after_return = False

    def feed(self, block: bytes) -> list[bytes]:
        if not block:
            return []
        ends_line = block.endswith((b"\n", b"\r"))
        if self._after_return:
            block = block.removeprefix(b"\n")
        self._after_return = block.endswith(b"\r")
        lines = block.splitlines()
        if lines:
            lines[0], self.rest = self.rest + lines[0], b""
            if not ends_line:
                self.rest = lines.pop()[: MAX_RECORD_BYTES + 1]
        return lines

    def flush(self) -> bytes:
        rest, self.rest = self.rest, b""
        return rest


def lines_of(blocks: Iterable[bytes]) -> Iterator[bytes]:
    lines = Lines()
    for block in blocks:
        yield from lines.feed(block)
    yield lines.flush()


def is_array(head: bytes) -> bool:
    """Whether the frames come in a JSON array, or in Tracab's package around one."""
    return _IS_ARRAY.match(head) is not None


def elements_of(blocks: Iterable[bytes], keys: bytes) -> Iterator[bytes]:
    """The objects of a JSON array, known by starting with one of `keys`, which nothing inside them has.

    Unlike a parser this needs no memory of depth, so a damaged object harms no other.
    """
    opening, rest = None, b""
    for block in blocks:
        rest += block
        if opening is None:
            first = re.search(rb'\[\s*\{\s*"(\w+)"', rest)
            if first is None:
                rest = rest[-MAX_RECORD_BYTES:]
                continue
            opening = re.compile(rb'\{\s*"(?:%s|%s)"' % (first[1], keys))
            rest = rest[first.start() :]
        starts = [found.start() for found in opening.finditer(rest)]
        for start, end in pairwise(starts):
            element = rest[start:end].rstrip(b", \t\r\n")
            is_bare = element.endswith(b"}") and element.count(b"]") == element.count(b"[")
            yield element if is_bare else _without_trailer(element)
        if starts:
            rest = rest[starts[-1] :]
        rest = rest[: MAX_RECORD_BYTES + 1]
    if opening:
        yield _without_trailer(rest)


def _without_trailer(element: bytes) -> bytes:
    with suppress(ValueError, RecursionError):
        return element[: _first_value(element.decode("latin-1"))[1]]
    return element

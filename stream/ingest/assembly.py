"""Whole records from one connection's blocks, however they were torn."""

import re
from codecs import BOM_UTF8

import msgspec

from ...tracking.providers.layouts import Decoder
from ...tracking.providers.records import Lines, elements_of, is_array

_check_json = msgspec.json.Decoder(msgspec.Raw).decode


class Assembler:
    def __init__(self, decoder: type[Decoder], in_messages: bool) -> None:
        self._lines, self._in_messages = Lines(), in_messages
        self._whole: re.Pattern[bytes] | None = decoder.whole
        self._keys = decoder.keys
        self._ends_lines = False
        """Whether this sender has been seen to end a message with a line end."""

    def feed(self, block: bytes) -> list[bytes]:
        lines = self._lines
        if self._in_messages and not lines.rest and block.startswith((b"{", b"[")) and _is_json(block):
            return self._frames_of([block])  # It may be laid out over many lines.
        found = lines.feed(block)
        if self._in_messages:
            self._ends_lines |= not lines.rest
            if not self._ends_lines and self._is_whole(lines.rest):
                found.append(lines.flush())
        return self._frames_of(found)

    def finish(self) -> tuple[list[bytes], bool]:
        """At the end of the connection: the last line if it is whole, and whether one was torn off."""
        rest = self._lines.flush().strip()
        whole = self._is_whole(rest) and rest.endswith((b"}", b"]", b";", b":"))
        return self._frames_of([rest]) if whole else [], bool(rest) and not whole

    def _is_whole(self, line: bytes) -> bool:
        if line.startswith((b"{", b"[")):
            return _is_json(line)
        return bool(self._whole and self._whole.match(line))

    def _frames_of(self, lines: list[bytes]) -> list[bytes]:
        lines = [line.removeprefix(BOM_UTF8) for line in lines]
        return [
            one for line in lines for one in (elements_of([line], self._keys) if is_array(line) else [line])
        ]


def _is_json(text: bytes) -> bool:
    try:
        _check_json(text.replace(b"NaN", b"0"))
    except msgspec.DecodeError, RecursionError:
        return False
    return True

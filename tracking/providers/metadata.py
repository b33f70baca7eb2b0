"""Metadata in JSON or XML, searched by name, so that wrappers, capitals and missing parts do no harm."""

import html
import json
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from math import isfinite
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...errors import PitchpulseError
from ...schema.pitch import PITCH_SIZES, is_pitch
from .files import read_whole

_EMPTY: tuple[Any, ...] = (None, "", [], {})


class Node:
    """A part of a document. Names are given in lower case with no underscores. A missing part is falsy."""

    def __init__(self, value: Any = None) -> None:
        self.value = value

    def __bool__(self) -> bool:
        return self.value not in _EMPTY

    def get(self, *names: str) -> Node:
        """The first of these that it has itself."""
        fields = self.value[0] if self and isinstance(self.value, list) else self.value
        found = (fields.get(name) for name in names) if isinstance(fields, dict) else ()
        return Node(next((value for value in found if value not in _EMPTY), None))

    def each(self, *names: str) -> Iterator[Node]:
        """All parts at any depth that have one of these, the shallowest first, without those inside them."""
        unseen = deque([self.value])
        while unseen:
            value = unseen.popleft()
            if isinstance(value, dict) and Node(value).get(*names):
                yield Node(value)
            elif isinstance(value, dict | list):
                unseen.extend(value.values() if isinstance(value, dict) else value)

    def find(self, *names: str) -> Node:
        """The first of these, at any depth."""
        return next(self.each(*names), Node()).get(*names)

    def items(self) -> list[Node]:
        return [*map(Node, self.value)] if isinstance(self.value, list) else [self] * bool(self)

    @property
    def text(self) -> str | None:
        value = self.value
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if value is None or isinstance(value, dict | list):
            return None
        return html.unescape(str(value)).strip().encode(errors="replace").decode()[:200] or None

    @property
    def number(self) -> float | None:
        with suppress(ValueError):
            if isfinite(number := float((self.text or "").replace(",", "."))):
                return number
        return None

    @property
    def whole(self) -> int | None:
        return None if self.number is None else int(self.number)

    @property
    def time_s(self) -> float | None:
        """Since 1970. A time with no offset is in UTC."""
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(self.text or "")
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        return None

    @property
    def full_name(self) -> str | None:
        return " ".join(filter(None, (self.get(part).text for part in ("firstname", "lastname")))) or None


def read_metadata(*paths: Path) -> Node:
    return Node([_parse(path) for path in paths])


def read_xml(path: Path) -> ElementTree.Element:
    """With the namespaces taken off its tags."""
    try:
        root = ElementTree.fromstring(read_whole(path))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise PitchpulseError(f"{path} is not whole, valid XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def node_of(element: ElementTree.Element) -> Node:
    return Node(_from_xml(element))


def pitch_of(length: float | None, width: float | None) -> tuple[float, float] | None:
    """In metres, from metres or centimetres."""
    if not length or not width:
        return None
    length, width = (length / 100, width / 100) if min(length, width) > 1000 else (length, width)
    if not is_pitch(length, width):
        hint = "are they swapped?" if is_pitch(width, length) else f"a pitch is {PITCH_SIZES}"
        raise PitchpulseError(f"the pitch is given as {length:g} m long and {width:g} m wide: {hint}")
    return round(length, 2), round(width, 2)


def _parse(path: Path) -> Any:
    content = read_whole(path)
    try:
        if content.startswith(b"<"):
            return _from_xml(read_xml(path))
        return json.loads(content, object_pairs_hook=lambda pairs: {_key(k): value for k, value in pairs})
    except (ValueError, RecursionError) as error:
        raise PitchpulseError(f"{path} is not whole, valid JSON: {error}") from None


def _key(name: str) -> str:
    return name.lower().replace("_", "")


def _from_xml(element: ElementTree.Element) -> Any:
    if not len(element) and not element.attrib:
        return (element.text or "").strip()
    children: dict[str, list[Any]] = {}
    for child in element:
        children.setdefault(_key(child.tag), []).append(_from_xml(child))
    fields = {name: found[0] if len(found) == 1 else found for name, found in children.items()}
    return fields | {_key(name): value for name, value in element.attrib.items()}

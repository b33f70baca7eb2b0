"""Putting together files of one kind that were written apart, in constant memory."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from ..files import whole_file
from .sportscode import XML_HEAD, XML_TAIL


@contextmanager
def joined(path: Path) -> Iterator[Callable[[Path], None]]:
    """Yields a function that adds a part of the same suffix as `path`."""
    suffix, numbers = path.suffix.lower(), count(1)
    with whole_file(path) as scratch, scratch.open("wb") as out, ExitStack() as stack:
        writers: list[Any] = []

        def add_parquet(part: Path) -> None:
            from pyarrow.parquet import ParquetFile

            from .columns import parquet_writer

            with ParquetFile(part) as source:
                if not writers:
                    writers.append(stack.enter_context(parquet_writer(out, source.schema_arrow)))
                for group in range(source.num_row_groups):
                    writers[0].write_table(source.read_row_group(group, use_threads=False))

        def add_xml(part: Path) -> None:
            body = part.read_bytes().removeprefix(XML_HEAD).removesuffix(XML_TAIL)
            out.write(re.sub(rb"<ID>\d+</ID>", lambda _: b"<ID>%d</ID>" % next(numbers), body))

        def add_lines(part: Path) -> None:
            with part.open("rb") as source:
                if suffix == ".csv" and out.tell():
                    source.readline()
                shutil.copyfileobj(source, out, 1 << 20)

        out.write(XML_HEAD * (suffix == ".xml"))
        yield {".parquet": add_parquet, ".xml": add_xml}.get(suffix, add_lines)
        out.write(XML_TAIL * (suffix == ".xml"))

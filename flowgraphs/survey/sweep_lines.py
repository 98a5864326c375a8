"""The lines of a sweep file, plain or gzipped, that are rows of readings."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from cogradio.engine.errors import InputError

_BATCH = 2**18  # characters
_MAX_LINE = 2**24
_MAX_TEXT = 2**34
_MAX_EXPANSION = 100  # of gzip, which shrinks real sweeps to about a fifth
_SMALL_TEXT = 2**22  # which may expand by any amount
_MAX_TITLE = 100  # lines above the first row
_ROW = re.compile(r"""(?!#)\W*\d[^,;\t|]*[,;\t|][\s"']*\d+:\d+""")  # a date and a time
_SEPARATOR = re.compile(r"[,;\t|]")
_WHOLE_END = re.compile(r"""(\n|[.,]\d\d"?)\Z""")  # both tools print two decimals


class Lines(NamedTuple):
    """A batch of rows as text."""

    numbers: list[int]
    texts: list[str]


def read_lines(
    path: Path, progress: Callable[[float], None], note: Callable[[str], None]
) -> Iterator[Lines]:
    """Titles, headers, remarks and empty rows are left out, and so is a last row that was cut."""
    batch = Lines([], [])
    length = 0
    first_row = ""
    broken = 0  # the number of a line that begins like a row, but is none
    for number, line in enumerate(_text(path, progress, note), 1):
        is_row = _ROW.match(line)
        if not is_row and not first_row:
            if number > _MAX_TITLE:
                return
            continue
        if not is_row and not line.lstrip(" \"'")[:1].isdigit():
            continue
        if broken:
            raise row_error(path, broken, "truncated, or does not start with a date and a time")
        if not is_row:
            broken = number
            continue
        if length > _BATCH:
            yield batch
            batch = Lines([], [])
            length = 0
        first_row = first_row or line
        batch.numbers.append(number)
        batch.texts.append(line)
        length += len(line)
    if first_row and not broken and _is_cut(batch.texts[-1], first_row):
        batch.texts.pop()
        broken = batch.numbers.pop()
    if broken:
        note(f"{path} line {broken}: the last row is cut short, as by Ctrl-C, and is left out")
    if batch.texts:
        yield batch


def row_error(path: Path, number: int, cause: str) -> InputError:
    return InputError(f"{path} line {number}: {cause}")


def _is_cut(row: str, first_row: str) -> bool:
    separator = _SEPARATOR.findall(first_row)[0]
    return row.count(separator) < first_row.count(separator) or not _WHOLE_END.search(row)


def _text(
    path: Path, progress: Callable[[float], None], note: Callable[[str], None]
) -> Iterator[str]:
    """Line by line, since a larger read would lose the end of an unfinished gzip file."""
    size = path.stat().st_size
    with path.open("rb") as stored:
        unpacked = gzip.GzipFile(fileobj=stored) if path.suffix.lower() == ".gz" else stored
        text = io.TextIOWrapper(unpacked, encoding="utf-8-sig", errors="replace")
        length = 0
        next_check = 0
        try:
            while line := text.readline(_MAX_LINE):
                length += len(line)
                if length > next_check:
                    next_check = length + _BATCH
                    _check_size(path, len(line), length, stored.tell(), size)
                    progress(stored.tell() / size)
                yield line
        except EOFError:
            note(f"{path} ends early, as when gzip is stopped; its whole rows are read")
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{path} is damaged, or not a gzip file: {error}") from None


def _check_size(path: Path, line: int, length: int, position: int, size: int) -> None:
    """The first `position` bytes gave `length` characters, which foretells the whole."""
    if line >= _MAX_LINE:
        raise InputError(f"{path} has a line of more than {_MAX_LINE:,} characters")
    if length < _SMALL_TEXT:
        return
    expansion = length / position
    if expansion > _MAX_EXPANSION:
        raise InputError(f"{path} unpacks to over {_MAX_EXPANSION} times its size; unpack it first")
    if expansion * size > _MAX_TEXT:
        raise InputError(f"{path} holds more than {_MAX_TEXT >> 30} GiB of text; split it")

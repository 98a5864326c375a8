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
_WHOLE_LEVEL = re.compile(r"""[.,]\d\d"?$""")  # both tools print two decimals


class Lines(NamedTuple):
    """A batch of rows as text."""

    numbers: list[int]
    texts: list[str]


class _Gzip(gzip.GzipFile):
    """Gives all that an unfinished file holds, where the error would lose the last read."""

    is_unfinished = False

    def read1(self, size: int = -1) -> bytes:
        try:
            return super().read1(size)
        except EOFError:
            self.is_unfinished = True
            return b""


def read_lines(
    path: Path, progress: Callable[[float], None], note: Callable[[str], None]
) -> Iterator[Lines]:
    """Titles, headers, remarks and empty rows are left out, and so is a last row that was cut."""
    latest = Lines([], [])  # held back, as it may be the last
    first_row = ""
    number = 0
    broken = 0  # the number of a line that begins like a row, but is none
    for text in _text(path, progress, note):
        batch = Lines([], [])
        before = number
        for number, line in enumerate(text.removesuffix("\n").split("\n"), before + 1):
            if _ROW.match(line):
                batch.numbers.append(number)
                batch.texts.append(line)
            elif not (first_row or batch.texts):
                if number > _MAX_TITLE:
                    return
            elif line.lstrip(" \"'")[:1].isdigit():
                broken = broken or number
        if not batch.texts:
            continue
        if 0 < broken < batch.numbers[-1]:
            raise row_error(path, broken, "truncated, or does not start with a date and a time")
        if latest.texts:
            yield latest
        latest = batch
        first_row = first_row or batch.texts[0]
    if first_row and not broken:
        is_ended = text.endswith("\n") or latest.numbers[-1] < number
        if _is_cut(latest.texts[-1], is_ended, first_row):
            latest.texts.pop()
            broken = latest.numbers.pop()
    if broken:
        note(f"{path} line {broken}: the last row is cut short, as by Ctrl-C, and is left out")
    if latest.texts:
        yield latest


def row_error(path: Path, number: int, cause: str) -> InputError:
    return InputError(f"{path} line {number}: {cause}")


def _is_cut(row: str, is_ended: bool, first_row: str) -> bool:
    separator = _SEPARATOR.findall(first_row)[0]
    lacks_cells = row.count(separator) < first_row.count(separator)
    return lacks_cells or not (is_ended or _WHOLE_LEVEL.search(row))


def _text(
    path: Path, progress: Callable[[float], None], note: Callable[[str], None]
) -> Iterator[str]:
    """Many whole lines at a time."""
    size = path.stat().st_size
    with path.open("rb") as stored:
        unpacked = _Gzip(fileobj=stored) if path.suffix.lower() == ".gz" else stored
        file = io.TextIOWrapper(unpacked, encoding="utf-8-sig", errors="replace")
        length = 0
        try:
            while text := file.read(_BATCH) + file.readline(_MAX_LINE):
                if len(text) >= _BATCH + _MAX_LINE:
                    raise InputError(f"{path} has a line of more than {_MAX_LINE:,} characters")
                length += len(text)
                if length > _SMALL_TEXT:
                    _check_size(path, size, expansion=length / stored.tell())
                progress(stored.tell() / size)
                yield text
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{path} is damaged, or not a gzip file: {error}") from None
        if isinstance(unpacked, _Gzip) and unpacked.is_unfinished:
            note(f"{path} ends early, as when gzip is stopped; its whole rows are read")


def _check_size(path: Path, size: int, expansion: float) -> None:
    """The `expansion` of what has been read foretells the whole."""
    if expansion > _MAX_EXPANSION:
        raise InputError(f"{path} unpacks to over {_MAX_EXPANSION} times its size; unpack it first")
    if expansion * size > _MAX_TEXT:
        raise InputError(f"{path} holds more than {_MAX_TEXT >> 30} GiB of text; split it")

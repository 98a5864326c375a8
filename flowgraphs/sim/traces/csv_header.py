"""The header of a CSV trace: where it is, and which columns hold the time and the SNR."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.sim.scenario import CsvHints, SnrUnit, TimeUnit

MAX_TITLE_LINES = 100

_DELIMITERS = ("\t;|,", " ")  # a space comes last, as any sentence splits at it
_TIME_UNITS: dict[TimeUnit, str] = {
    "ns": r"ns|nsec|nanos|nanoseconds?",
    "us": r"[uµμ]s|[uµμ]sec|micros|microseconds?",
    "ms": r"ms|msecs?|millis|millisec(ond)?s?",
    "s": r"s|secs?|seconds?",
    "min": r"mins?|minutes?",
    "h": r"h|hrs?|hours?",
    "day": r"days",
}
_TIME_NAME = re.compile(
    r"(t|ts|(date|unix|epoch|elapsed)?time(stamp)?|epoch|elapsed|utc)"
    f"({'|'.join(_TIME_UNITS.values())})?|(milli)?sec(ond)?s?"
)
_TIME_WORD = re.compile(r"\w*time(stamp)?|ts|epoch|elapsed")
_SNR_WORD = re.compile(r"snr|sinr|snir|cinr|^s_n(_db)?$|signal_(to_)?(interference_\w*)?noise")
_NOT_MEASURED = {"threshold", "target", "required", "std", "stdev", "stddev", "var", "variance"}


class Header(NamedTuple):
    """The line that names a table's columns. Columns count from 0, and lines from 1."""

    line: int
    delimiter: str
    names: list[str]
    time: int
    snr: int
    date: int | None  # if the date has a column of its own


class _Line(NamedTuple):
    number: int
    delimiter: str
    names: list[str]


def find_header(lines: Sequence[str], hints: CsvHints) -> Header:
    """The last line above the data that names a time and an SNR; a title may name both too."""
    for delimiters in _DELIMITERS:
        candidate = None
        for number, line in enumerate(lines, start=1):
            fitting = [each for each in delimiters if _names_both(line, each, hints)]
            if fitting:
                candidate = _Line(number, fitting[0], _split(line, fitting[0]))
            elif candidate and _is_data(line, candidate.delimiter):
                break
        if candidate:
            return _choose_columns(candidate, hints)
    raise InputError(_why_no_header(lines, hints))


def time_unit_in(name: str) -> TimeUnit | None:
    if ":" in name:  # as in "Time (h:m:s)"
        return None
    for word in reversed(_words(name)):
        for unit, spellings in _TIME_UNITS.items():
            if re.fullmatch(f"(time(stamp)?(?!s$))?({spellings})", word):
                return unit
    return None


def snr_unit_in(name: str) -> SnrUnit | None:
    return "linear" if {"lin", "linear"} & set(_words(name)) else None


def _words(name: str) -> list[str]:
    apart = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)  # camelCase, but not dB
    return re.findall(r"[^\W_]+", apart.lower())


def _without_brackets(name: str) -> str:
    return re.sub(r"[(\[].*", "", name)


def _split(line: str, delimiter: str) -> list[str]:
    text = line.rstrip("\r\n").lstrip("#% ")
    if delimiter == " ":
        text = re.sub(r" +(?=[(\[])", "", text.rstrip())  # a unit is no column of its own
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # binary data
        return []
    return [cell.strip() for cell in cells]


def _names_both(line: str, delimiter: str, hints: CsvHints) -> bool:
    names = _split(line, delimiter)
    levels = _snr_columns(names, hints.snr_column)
    return bool(levels) and _time_columns(names, hints.time_column) not in ([], levels)


def _is_data(line: str, delimiter: str) -> bool:
    numeric = [cell for cell in _split(line, delimiter) if re.match(r"[-+−]?\d", cell)]
    return len(numeric) >= 2 and not line.startswith("#")


def _named(names: list[str], wanted: str) -> list[int]:
    """The user may leave out the case, the punctuation and a unit in brackets."""
    bare = [_without_brackets(name) for name in names]
    for spellings in (names, bare):
        if found := [n for n, name in enumerate(spellings) if _words(name) == _words(wanted)]:
            return found
    return []


def _time_columns(names: list[str], wanted: str | None) -> list[int]:
    """Those called just "time" or the like; failing that, those such as "GPS time"."""
    if wanted:
        return _named(names, wanted)
    bare = [_words(_without_brackets(name)) for name in names]
    plain = [n for n, words in enumerate(bare) if _TIME_NAME.fullmatch("".join(words))]
    qualified = [n for n, words in enumerate(bare) if any(map(_TIME_WORD.fullmatch, words))]
    return plain or qualified or _named(names, "date")


def _snr_columns(names: list[str], wanted: str | None) -> list[int]:
    if wanted:
        return _named(names, wanted)
    return [
        n
        for n, words in enumerate(map(_words, names))
        if _SNR_WORD.search("_".join(words)) and _NOT_MEASURED.isdisjoint(words)
    ]


def _choose_columns(line: _Line, hints: CsvHints) -> Header:
    names = line.names
    times = _time_columns(names, hints.time_column)
    levels = _snr_columns(names, hints.snr_column)
    words = [_words(name) for name in names]
    if ["time", "s"] in words and ["snr", "db"] in words:  # the project's own names
        times = times if hints.time_column else _named(names, "time_s")
        levels = levels if hints.snr_column else _named(names, "snr_db")
    doubts = [
        f"{len(found)} {kind} columns ({', '.join(repr(names[n]) for n in found)}):"
        f" name one in scenario.trace_{kind.lower()}_column"
        for kind, found in (("time", times), ("SNR", levels))
        if len(found) > 1
    ]
    if doubts:
        raise InputError("has " + "; and it has ".join(doubts))
    date = next((n for n in _named(names, "date") if n not in times), None)
    return Header(line.number, line.delimiter, names, times[0], levels[0], date)


def _rows(lines: Sequence[str]) -> Iterator[list[str]]:
    for delimiters in _DELIMITERS:
        for line in lines:
            if len(names := max((_split(line, each) for each in delimiters), key=len)) > 1:
                yield names


def _why_no_header(lines: Sequence[str], hints: CsvHints) -> str:
    for names in _rows(lines):
        is_text = "".join(names).isprintable()
        if not (is_text and (_time_columns(names, None) or _snr_columns(names, None))):
            continue
        has_time = _time_columns(names, hints.time_column)
        kind = "SNR" if has_time else "time"
        wanted = hints.snr_column if has_time else hints.time_column
        lacks = f"column {wanted!r}" if wanted else f"{kind} column"
        return (
            f"has no {lacks} among {', '.join(names):.400};"
            f" name one of them in scenario.trace_{kind.lower()}_column"
        )
    return (
        "has no header with a time and an SNR column, such as 'time_s,snr_db', or is not UTF-8"
        " text, a .npz file or a CSI log; scenario.trace_time_column and trace_snr_column take"
        " other names"
    )

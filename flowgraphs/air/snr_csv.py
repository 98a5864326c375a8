"""SNR over time, from a table as people and spreadsheets save it."""

import csv
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cogradio.engine.errors import InputError

_COLUMNS = ("time_s", "snr_db")
# An empty row, a row of units, or a remark; but not a spreadsheet's #N/A or #VALUE!.
_NOT_DATA = re.compile(r"([][()\s-]|(?i:s|sec|seconds|db))*|#(?!N/A|[A-Z/0]+[!?]).*")
# 1,200.5 or 1.200,5 or 1 200: thousands whose mark cannot be the decimal one.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,](?=.*[.,])|[\s'’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


def read_csv(path: Path) -> tuple[np.ndarray, np.ndarray]:
    times: list[float] = []
    levels: list[float] = []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        header_line, delimiter, places = _find_header(file)
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if _NOT_DATA.fullmatch(" ".join(cells)):
                    continue
                time_s, snr_db = _read_row(cells, places, delimiter)
                if times and time_s < times[-1]:
                    raise ValueError(f"time goes back from {times[-1]:g} to {time_s:g}")
                times.append(time_s)
                levels.append(snr_db)
        except (ValueError, csv.Error) as error:
            raise InputError(f"line {header_line + reader.line_num}: {error}") from None
    if not times:
        raise InputError("has no rows below its header")
    return np.array(times), np.array(levels)


def _find_header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The header's line number, separator and column names. Titles above it are passed over."""
    for number, line in enumerate(itertools.islice(lines, 100), start=1):
        for delimiter in ",;\t| ":
            cells = line.rstrip("\r\n").lstrip("# ").split(delimiter)
            names = [
                "_".join(re.findall(r"[a-z0-9]+", cell.lower()))
                for cell in cells
                if cell or delimiter != " "
            ]
            if set(_COLUMNS) <= set(names):
                return number, delimiter, names
    raise InputError("has no header with the columns time_s and snr_db, or is not UTF-8 text")


def _read_row(cells: list[str], names: list[str], delimiter: str) -> tuple[float, float]:
    if "".join(cells[len(names) :]).strip():
        raise ValueError(
            f"{len(cells)} cells under {len(names)} columns; is a comma the decimal mark?"
        )
    numbers = []
    for column in _COLUMNS:
        text = "".join(cells[names.index(column) :][:1]).strip()
        try:
            bare = text.lower().removesuffix(column.partition("_")[2]).replace("−", "-")
            if grouped := _GROUPED.fullmatch(bare.strip()):
                bare = bare.replace(grouped[1], "")
            is_ambiguous = delimiter == "," and re.search(r",\d{3}\b", bare)
            number = float(bare if is_ambiguous else bare.replace(",", "."))
        except ValueError:
            raise ValueError(f"{column} is {text!r}, which is not a plain number") from None
        if not math.isfinite(number) or (column == "snr_db" and abs(number) > 200):
            raise ValueError(f"{column} is {text}, which no channel has")
        numbers.append(number)
    return numbers[0], numbers[1]

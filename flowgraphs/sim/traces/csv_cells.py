"""The cells of a CSV trace: numbers as people write them, and the marks for a missing value."""

import re

# The last two are what Android and many modems report when they have no measurement.
_MISSING = re.compile(r"[-–—?]*|#?n/?a|[-+]?nan|null|none|2147483647(\.0+)?|-32768(\.0+)?", re.I)
# 1,200.5 or 1.200,5 or 1 200: thousands whose mark cannot be the decimal one.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,](?=.*[.,])|[\s'’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


class CellError(ValueError):
    """A fault in one cell of a column; `row` counts that column's cells from 0."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


def is_missing(text: str) -> bool:
    return _MISSING.fullmatch(text) is not None


def read_number(text: str, unit: str, delimiter: str) -> float:
    """Raises `ValueError` unless it is a number, bare or followed by `unit`."""
    try:
        return float(text)
    except ValueError:
        bare = text.lower().removesuffix(unit).replace("−", "-").strip()
    if grouped := _GROUPED.fullmatch(bare):
        bare = bare.replace(grouped[1], "")
    could_be_thousands = delimiter == "," and re.search(r",\d{3}\b", bare)
    return float(bare if could_be_thousands else bare.replace(",", "."))

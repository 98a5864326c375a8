"""What an experiment gives."""

from typing import NamedTuple


class Table(NamedTuple):
    """Holds an experiment's results as named rows, which may also be plotted as curves."""

    name: str
    title: str
    rows: list[dict[str, float | str | None]]
    y_label: str | None = None  # if set, the other columns are curves over the first

    def add(self, **row: float | str | None) -> None:
        self.rows.append(row)

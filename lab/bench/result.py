"""A benchmark's result, and the way that two sides are timed."""

import statistics
from collections.abc import Callable
from typing import Any, NamedTuple


class Row(NamedTuple):
    name: str
    ours: float
    peer: float
    ratio: float  # higher is better
    target: float
    unit: str

    def as_dict(self) -> dict[str, Any]:
        return self._asdict()


def side_by_side(*sides: Callable[[], float], rounds: int = 7) -> list[float]:
    """Each side's median. They take turns, so a change in the machine's load meets them all."""
    for side in sides:
        side()  # caches, page faults and kernels
    turns = [[side() for side in sides] for _ in range(rounds)]
    return [statistics.median(figures) for figures in zip(*turns, strict=True)]

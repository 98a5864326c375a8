"""A benchmark's result, and the way that two sides are timed."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    """Compares one measured figure with a baseline's, beside the target for their ratio."""

    name: str
    ours: float
    peer: float
    ratio: float  # higher is better
    target: float
    unit: str

    @classmethod
    def more(cls, name: str, ours: float, peer: float, target: float, unit: str) -> "Row":
        """Of a figure of which more is better."""
        return cls(name, ours, peer, ours / peer, target, unit)

    @classmethod
    def less(cls, name: str, ours: float, peer: float, target: float, unit: str) -> "Row":
        return cls(name, ours, peer, peer / ours, target, unit)


def side_by_side(*sides: Callable[[], float], rounds: int = 7) -> list[float]:
    """Each side's median. They take turns, so a change in the machine's load meets them all."""
    for side in sides:
        side()  # caches, page faults and kernels
    turns = [[side() for side in sides] for _ in range(rounds)]
    return [statistics.median(figures) for figures in zip(*turns, strict=True)]


def per_cpu_second(work: Callable[[], float]) -> Callable[[], float]:
    """A side, from a function that returns how much it has done."""

    def rate() -> float:
        started = time.process_time()
        return work() / (time.process_time() - started)

    return rate

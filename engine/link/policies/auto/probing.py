"""A check on the model itself, where the channel holds still.

There, a broken MCS looks just like a threshold, and the index would stay under it for good. So now
and then a frame goes a few rungs up, whatever the model says; ever more seldom while those fail.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from cogradio.engine.link.policy import ladders
from cogradio.engine.vocabulary import Method

_RUNGS = (2, 1, 3, 2, 4)
_FIRST_WAIT, _LONGEST_WAIT, _BACK_OFF = 60.0, 800.0, 2.0  # frames on a still channel


class Probing:
    """Occasionally tries a faster method on a static channel, in case the model is wrong."""

    def __init__(self, methods: Sequence[Method]) -> None:
        self._faster = {
            method: ladder[rung + 1 :]
            for ladder in ladders(methods).values()
            for rung, method in enumerate(ladder)
        }
        self._rungs = itertools.cycle(_RUNGS)
        self._wait = _FIRST_WAIT
        self._waited = 0.0
        self._slot = -1

    def consider(self, slot: int, method: int, stillness: float, allowed: np.ndarray) -> int:
        """`method`, or the probe to send in its place."""
        self._waited += stillness**2
        if self._waited < self._wait:
            return method
        faster = [each for each in self._faster[method] if allowed[each]]
        if not faster:
            return method
        self._waited = 0.0
        self._slot = slot
        self._wait = min(self._wait * _BACK_OFF, _LONGEST_WAIT)
        return faster[min(next(self._rungs), len(faster)) - 1]

    def refutes_the_model(self, slot: int, success: bool) -> bool:
        """Whether an outcome is that of a probe, which passed."""
        if success and slot == self._slot:
            self._wait = _FIRST_WAIT
        return success and slot == self._slot

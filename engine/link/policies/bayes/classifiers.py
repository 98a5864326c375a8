"""Volos's Bayes classifiers of a frame's success S, from SNR X₁, eigen-spread X₂ and d_min Y.

    P(S | X, Y) ∝ P(X, Y | S) P(S)

They differ in how they factor the likelihood. Each MIMO mode has its own.
"""

import math

import numpy as np

SNRS, SPREADS = 51, 25  # in steps of 1 dB, and of 0.5 in log₁₀
SPREAD_STEP_DB = 5.0
_X1, _X2, _Y = _AXES = 2, 3, 4
FACTORS = {
    "full": ((_X1, _X2, _Y),),
    "semi-naive-a": ((_X1, _Y), (_X2,)),
    "semi-naive-b": ((_X1, _X2), (_Y,)),
    "semi-naive-c": ((_X1,), (_X2, _Y)),
    "naive": ((_X1,), (_X2,), (_Y,)),
}


class Classifier:
    """From counts [passed or failed, mode, SNR, eigen-spread, d_min]. The full one reads them as
    they change; the others read them once."""

    def __init__(self, model: str, counts: np.ndarray) -> None:
        self._factors = FACTORS[model]
        self._cells = math.prod(counts.shape[_X1:])
        self._totals = np.moveaxis(counts.sum(axis=_AXES) + 1e-12, 0, -1)
        tables = (
            counts.sum(axis=others) if (others := tuple(set(_AXES) - set(factor))) else counts
            for factor in self._factors
        )
        self._tables = [np.moveaxis(table, 0, -1) for table in tables]

    @property
    def parameters(self) -> int:
        """For one mode, as Volos counts them: the likelihoods, P(S), and a posterior a cell."""
        return sum(each[0].size for each in (*self._tables, self._totals)) + self._cells

    def psr(self, mode: np.ndarray, *place: np.ndarray | int) -> np.ndarray:
        """At arrays of mode, SNR, eigen-spread and d_min, each by its place on its axis."""
        joint = totals = self._totals[mode]
        for factor, table in zip(self._factors, self._tables, strict=True):
            cell = mode, *(place[axis - _X1] for axis in factor)
            joint = joint * table[cell] / totals
        return joint[..., 0] / (joint[..., 0] + joint[..., 1] + 1e-300)

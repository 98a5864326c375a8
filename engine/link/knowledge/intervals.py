"""How sure a count of successes and failures makes us."""

from functools import lru_cache

import numpy as np
from scipy.special import betaincinv

TAIL = 0.05  # on each side of the intervals that an operator is shown


def psr_interval(successes: float, trials: float, confidence: float) -> tuple[float, float]:
    """The central interval of the posterior Beta(successes + 1, failures + 1).

    >>> [round(bound, 3) for bound in psr_interval(28, 28, 0.9)]
    [0.902, 0.998]
    """
    if not 0 <= successes <= trials:
        raise ValueError(f"{successes} successes do not fit in {trials} trials")
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")
    tail = (1 - confidence) / 2
    failures = trials - successes
    return _quantile(successes, failures, tail), _quantile(successes, failures, 1 - tail)


def psr_quantiles(counts: np.ndarray, level: float) -> np.ndarray:
    """A posterior quantile for each (successes, failures) row, counted in half trials."""
    halves = (np.rint(2 * counts) / 2).tolist()
    return np.array([_quantile(successes, failures, level) for successes, failures in halves])


def interval_around(psr: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """That of the Beta distribution with these moments."""
    mean = np.clip(psr, 1e-6, 1 - 1e-6)
    trials = np.clip(mean * (1 - mean) / (variance + 1e-12) - 1, 0.1, 1e4)
    shape = mean * trials, (1 - mean) * trials
    return betaincinv(*shape, TAIL), betaincinv(*shape, 1 - TAIL)


@lru_cache(maxsize=2**15)
def _quantile(successes: float, failures: float, level: float) -> float:
    return float(betaincinv(successes + 1, failures + 1, level))

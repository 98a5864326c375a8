"""The Gittins index of a Bernoulli process with a Beta(α, β) prior, and of a normal one."""

import math
from functools import lru_cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from cogradio.engine.simd.jit import kernel

TABLE_EDGE = 200  # α + β past which the table gives way to an approximation
_LONGEST_HORIZON = 4000


def gittins_index(alpha: float, beta: float, discount: float) -> float:
    """The success rate of a known arm that is as good as this unknown one.

    An untried method is (1, 1).

    >>> round(gittins_index(1, 1, 0.7), 4)
    0.6046
    """
    if not (alpha > 0 and beta > 0):
        raise ValueError(f"alpha and beta must be positive, not {alpha} and {beta}")
    if not 0 <= discount < 1:
        raise ValueError(f"discount must be at least 0 and below 1, not {discount}")
    horizon = min(math.ceil(8 / (1 - discount)), _LONGEST_HORIZON)
    return _calibrate(float(alpha), float(beta), float(discount), horizon)


@lru_cache(maxsize=2**16)
def table_index(alpha: int, beta: int, discount: float) -> float:
    """A cell of the table for `discount`, computed when first asked for."""
    if alpha + beta <= TABLE_EDGE:
        return gittins_index(alpha, beta, discount)
    return _brezzi_lai(alpha, beta, discount)


@lru_cache(maxsize=16)
def normal_indices(discount: float) -> np.ndarray:
    """The index of a normal process with mean 0 and variance 1, after 0, 1, 2… trials.

    One backward induction gives them all: the index is how far the mean may lie below the known
    arm's before stopping is best. With no trial, it is taken as after half of one.
    """
    indices = np.empty(TABLE_EDGE + 1)
    grid = np.linspace(-8, 8, 1601)  # the mean, in standard deviations of its estimate
    last = TABLE_EDGE + min(math.ceil(4 / (1 - discount)), _LONGEST_HORIZON)
    values = np.maximum(grid / math.sqrt(last + 1), 0) / (1 - discount)
    for trials in range(last, 0, -1):
        means = grid / math.sqrt(trials)
        spread = 1 / math.sqrt(trials) / (grid[1] - grid[0])
        ahead = gaussian_filter1d(values, spread, mode="nearest")
        worth = means + discount * np.interp(means, grid / math.sqrt(trials + 1), ahead)
        values = np.maximum(worth, 0)
        if trials <= TABLE_EDGE:
            indices[trials] = -np.interp(0, worth, means)
    indices[0] = indices[1] * math.sqrt(2)
    return indices


@kernel
def _calibrate(alpha: float, beta: float, discount: float, horizon: int) -> float:
    """Backward induction against a known arm, repeated until the two are worth the same.

    Each round finds the best rule for when to stop; that rule's reward per unit of discounted time
    is the next round's known arm (Dinkelbach's iteration).
    """
    known = alpha / (alpha + beta)
    reward = np.empty(horizon + 1)
    time = np.empty(horizon + 1)
    for _ in range(50):
        for successes in range(horizon + 1):
            mean = (alpha + successes) / (alpha + beta + horizon)
            time[successes] = (mean > known) / (1 - discount)
            reward[successes] = mean * time[successes]
        for trials in range(horizon - 1, -1, -1):
            share = 1 / (alpha + beta + trials)
            for successes in range(trials + 1):
                mean = (alpha + successes) * share
                later = mean * reward[successes + 1] + (1 - mean) * reward[successes]
                gain = mean + discount * later
                span = 1 + discount * (mean * time[successes + 1] + (1 - mean) * time[successes])
                goes_on = trials == 0 or gain > known * span
                reward[successes] = gain * goes_on
                time[successes] = span * goes_on
        known, previous = reward[0] / time[0], known
        if known - previous < 1e-9:
            break
    return known


def _brezzi_lai(alpha: float, beta: float, discount: float) -> float:
    """Brezzi and Lai's closed form, from the diffusion limit."""
    trials = alpha + beta
    mean = alpha / trials
    s = 1 / ((trials + 1) * -math.log(discount))
    if s <= 0.2:
        boundary = math.sqrt(s / 2)
    elif s <= 1:
        boundary = 0.49 - 0.11 / math.sqrt(s)
    elif s <= 5:
        boundary = 0.63 - 0.26 / math.sqrt(s)
    elif s <= 15:
        boundary = 0.77 - 0.58 / math.sqrt(s)
    else:
        boundary = math.sqrt(2 * math.log(s) - math.log(math.log(s)) - math.log(16 * math.pi))
    return mean + math.sqrt(mean * (1 - mean) / (trials + 1)) * boundary

"""A channel as a hidden Markov chain, with a posterior over its (p01, p11) on a grid."""

import numpy as np

from cogradio.engine.simd.jit import kernel

# Denser near 0 and 1, where a small step changes the length of a burst most.
_LEVELS = np.sin(np.pi / 2 * (np.arange(24) + 0.5) / 24) ** 2
P01, P11 = (axis.ravel().astype(np.float32) for axis in np.meshgrid(_LEVELS, _LEVELS))
STATIONARY = P01 / (1 + P01 - P11)
PRIOR = np.sqrt(P01 * (1 - P01) * P11 * (1 - P11))  # uniform on the square
PRIOR /= PRIOR.sum()

_LONGEST_GAP = 256  # slots; beyond it a reading says next to nothing about the following one
_DECAY = ((P11 - P01) ** np.arange(_LONGEST_GAP + 1)[:, np.newaxis]).astype(np.float32)
_DECAY[abs(_DECAY) < 1e-9] = 0  # denormal numbers are slow
_CHANGE_RATE = 3e-5  # the chance, per slot, that a channel takes on a new character
_KINSHIP = np.float32(0.5)  # the prior chance that a channel is like one of the others


@kernel
def belief_in_cell(idle: float, cell: int, gap: int) -> float:
    """P(idle), `gap` slots after it was `idle`."""
    return STATIONARY[cell] + (idle - STATIONARY[cell]) * _DECAY[min(gap, _LONGEST_GAP), cell]


@kernel
def update(
    posterior: np.ndarray, idle_by_cell: np.ndarray, pooled: np.ndarray, gap: int, evidence: float
) -> float:
    """One step of the forward algorithm in every cell, in place. Returns P(idle).

    The posterior leaks back to the prior, so what a jammer taught is dropped as soon as a reading
    contradicts it. `pooled` is the sum of all channels' posteriors.
    """
    if_idle = np.float32(evidence)
    if_busy = np.float32(1 - evidence)
    one = np.float32(1)
    kept = np.float32(np.exp(-_CHANGE_RATE * gap))
    total = idle = np.float32(0)
    for cell in range(len(posterior)):
        expected = belief_in_cell(idle_by_cell[cell], cell, gap)
        likelihood = expected * if_idle + (one - expected) * if_busy
        idle_by_cell[cell] = expected * if_idle / likelihood
        pooled[cell] -= posterior[cell]
        posterior[cell] = (kept * posterior[cell] + (one - kept) * PRIOR[cell]) * likelihood
        total += posterior[cell]
        idle += posterior[cell] * idle_by_cell[cell]
    for cell in range(len(posterior)):
        posterior[cell] *= one / total
        pooled[cell] += posterior[cell]
    return min(float(idle / total), 1.0)


@kernel
def draw(
    posterior: np.ndarray,
    pooled: np.ndarray,
    channels: int,
    gap: int,
    offset: float,
    cells: np.ndarray,
) -> None:
    """Fill `cells` at evenly spaced quantiles, shifted by `offset` in [0, 1)."""
    kept = np.float32(np.exp(-_CHANGE_RATE * gap))
    one = np.float32(1)
    kinship = np.float32(_KINSHIP / max(channels - 1, 1))
    weights = np.empty_like(posterior)
    total = np.float32(0)
    for cell in range(len(posterior)):
        likeness = np.float32(pooled[cell] - posterior[cell]) / PRIOR[cell]
        aged = kept * posterior[cell] + (one - kept) * PRIOR[cell]
        weights[cell] = aged * (one - _KINSHIP + kinship * likeness)
        total += weights[cell]
    cell = 0
    reached = weights[0]
    for n in range(len(cells)):
        while reached < (n + offset) * total / len(cells) and cell < len(weights) - 1:
            cell += 1
            reached += weights[cell]
        cells[n] = cell

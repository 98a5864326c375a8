"""From detected cells to regions, and to the stretches of time in which a region is on."""

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.flowgraphs.survey.cells import CLEAR, FAINT, IDLE

_UNLABELLED = -1
_SWITCH = 12.0  # the log likelihood ratio that an edge must earn
_STRONG = 30.0  # an SNR beyond this is no further reason to expect the same of the next reading
_STEADY = 2.0  # times the noise


@kernel
def label_regions(states: np.ndarray) -> tuple[np.ndarray, list[tuple[int, int, int, int]]]:
    """Number the busy cells that touch, from 1, and box each region: top, bottom, low and high.

    Unlike `scipy.ndimage.label`, a kernel can call it, and idle rows cost little.
    """
    (rows, size) = states.shape
    boxes = []
    label = 0
    labels = np.empty(states.shape, np.int32)
    for row in range(rows):
        for n in range(size):
            labels[row, n] = _UNLABELLED * (states[row, n] >= FAINT)
    for row in range(rows):
        for n in range(size if _has_unlabelled(labels[row]) else 0):
            if labels[row, n] == _UNLABELLED:
                label += 1
                boxes.append(_fill(labels, label, row, n))
    return labels, boxes


@kernel
def _has_unlabelled(labels: np.ndarray) -> bool:
    lowest = np.int32(0)
    for n in range(len(labels)):
        lowest = min(lowest, labels[n])
    return lowest == _UNLABELLED


@kernel
def _fill(labels: np.ndarray, label: int, top: int, seed: int) -> tuple[int, int, int, int]:
    """Label the region that begins at a cell, a run of bins at a time."""
    rows, size = labels.shape
    waiting = [(top, seed, seed + 1)]
    bottom = top
    low = seed
    high = seed
    while waiting:
        row, n, until = waiting.pop()
        while n < until:
            if labels[row, n] == _UNLABELLED:
                first = n
                while first and labels[row, first - 1] == _UNLABELLED:
                    first -= 1
                n = first
                while n < size and labels[row, n] == _UNLABELLED:
                    labels[row, n] = label
                    n += 1
                bottom = max(bottom, row + 1)
                low = min(low, first)
                high = max(high, n)
                for beside in (row - 1, row + 1):
                    if top <= beside < rows:
                        waiting.append((beside, max(first - 1, 0), min(n + 1, size)))
            n += 1
    return top, bottom, low, high


@kernel
def follow(
    ratios: np.ndarray, states: np.ndarray, labels: np.ndarray, label: int,
    top: int, bottom: int, low: int, high: int,
) -> tuple[np.ndarray, np.ndarray, float, float]:  # fmt: skip
    """One region's cells with those of others blanked, and its level in each row.

    Bins count by how often the region holds them. With the levels come the number of independent
    readings in each, and the region's SNR.
    """
    rows = bottom - top
    bins = high - low
    patch = np.empty((rows, bins), np.float32)
    series = np.empty(rows, np.float32)
    weights = np.zeros(bins, np.float32)
    held = np.empty(rows, np.uint8)
    for row in range(rows):
        # Loops over slices, from 0, are the ones that LLVM vectorises.
        ratio = ratios[top + row, low:high]
        state = states[top + row, low:high]
        owners = labels[top + row, low:high]
        clearest = np.uint8(0)
        for n in range(bins):
            own = owners[n] == np.int32(label)
            value = ratio[n]
            patch[row, n] = value if own | (state[n] == IDLE) else np.float32(1)
            weights[n] += np.float32(own)
            clearest = max(clearest, np.uint8(state[n] * own))
        held[row] = clearest
    total = squares = snr = busy = 0.0
    for weight in weights:
        total = total + float(weight)
        squares = squares + float(weight * weight)
    for row in range(rows):
        level = np.float32(0)
        for n in range(bins):
            level += patch[row, n] * weights[n]
        series[row] = level / total
        if held[row]:
            snr = snr + min(series[row] - 1, _STRONG)
            busy = busy + 1
    looks = max(2.0, total**2 / squares)
    for row in range(rows):
        if held[row] == CLEAR:  # it has passed a stricter test already
            series[row] = max(series[row], _STRONG)
    return patch, series, looks, max(snr / busy, 0.7)


@kernel
def steady_stretches(series: np.ndarray, looks: float, snr: float) -> list[tuple[int, int]]:
    """Many brief pulses can add up to look like one faint signal; its median gives that away."""
    found = []
    for first, stop in stretches(series, looks, snr):
        part = series[first:stop]
        if mostly_above(part, _STEADY):
            found.append((first, stop))
            continue
        for start, end in stretches(part, looks, _STRONG):
            for value in part[start:end]:
                if value >= _STRONG:
                    found.append((first + start, first + end))
                    break
    return found


@kernel
def stretches(series: np.ndarray, looks: float, snr: float) -> list[tuple[int, int]]:
    """The likeliest (start, stop) of signal in Gamma(looks) readings, whose mean is 1 in noise.

    This is Viterbi's algorithm for two states, which needs only the lead of one over the other.
    """
    snr = min(snr, _STRONG)
    slope = looks * snr / (1 + snr)
    cost = looks * np.log1p(snr)
    leads = np.empty(len(series), np.float32)
    lead = -_SWITCH / 2
    for n in range(len(series)):
        lead = min(max(lead, -_SWITCH), _SWITCH) + slope * series[n] - cost
        leads[n] = lead
    found = []
    stop = len(series) if lead > _SWITCH / 2 else 0
    for n in range(len(series) - 1, -1, -1):
        if not stop and leads[n] > _SWITCH:
            stop = n + 1
        elif stop and leads[n] < -_SWITCH:
            found.append((n + 1, stop))
            stop = 0
    if stop:
        found.append((0, stop))
    return found


@kernel
def mostly_above(values: np.ndarray, limit: float) -> bool:
    above = 0
    for value in values:
        above += value > limit
    return 2 * above > len(values)

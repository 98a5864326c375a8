"""From detected cells to pulses: unbroken stretches of signal, with their edges and their band."""

import numpy as np
from scipy import ndimage

from cogradio.engine.jit import kernel
from cogradio.flowgraphs.survey.cells import CLEAR, FAINT
from cogradio.flowgraphs.survey.spectra import CELL

_REACH = 32  # rows by which a faint pulse may outlast its cells
_SWITCH = 12.0  # the log likelihood ratio that an edge must earn
_STRONG = 30.0  # an SNR beyond this is no further reason to expect the same of the next reading
_TOUCHING = np.ones((3, 3))


def find_pulses(
    ratios: np.ndarray, states: np.ndarray, level: np.ndarray, envelope: np.ndarray, quiet: float
) -> list[list[float]]:
    """Rows of a table of bursts, in samples and bins, for some or all bins of one chunk.

    `envelope` is the power of the whole band, and `quiet` its level between pulses.
    """
    if states.max() < FAINT:
        return []
    labels, _ = ndimage.label(states >= FAINT, _TOUCHING)
    cells, pulses = len(envelope) // len(ratios), []
    size, scaled = cells * CELL, envelope / np.float32(quiet)
    ratios, states = np.ascontiguousarray(ratios), np.ascontiguousarray(states)
    for label, (rows, bins) in enumerate(ndimage.find_objects(labels), start=1):
        top, bottom = max(rows.start - _REACH, 0), min(rows.stop + _REACH, len(ratios))
        patch, series, looks, snr = _follow(
            ratios, states, labels, label, top, bottom, bins.start, bins.stop
        )
        for first, stop in _stretches(series, looks, snr):
            if top + stop <= rows.start or top + first >= rows.stop:
                continue
            *band, energy = _describe(patch[first:stop], level, bins.start)
            # Where it shows in the power of the whole band, that gives finer edges.
            snr = energy / size / (stop - first) / quiet
            origin, edges = max(top + first - 1, 0) * cells, []
            if snr > (1 if stop - first > 3 else 0.2):
                near = scaled[origin : (top + stop + 1) * cells]
                edges = _stretches(near, CELL / 2, max(snr, 1.5))
            if not edges and energy > 0:
                power = energy / size / (stop - first)
                pulses.append([(top + first) * size, (top + stop) * size, *band, power])
            for start, end in edges:
                start, end = origin + start, origin + end
                own = patch[max(start // cells - top, first) : min(-(-end // cells) - top, stop)]
                *band, energy = _describe(own, level, bins.start)
                heard = envelope[start:end].sum() / (end - start) - quiet
                if (power := min(energy / CELL / (end - start), heard)) > 0:
                    pulses.append([start * CELL, end * CELL, *band, power])
    return pulses


@kernel
def _follow(
    ratios: np.ndarray, states: np.ndarray, labels: np.ndarray, label: int,
    top: int, bottom: int, low: int, high: int,
) -> tuple[np.ndarray, np.ndarray, float, float]:  # fmt: skip
    """One region's cells with those of others blanked, and its level in each row.

    Bins count by how often the region holds them. With the levels come the number of independent
    readings in each, and the region's SNR.
    """
    patch = np.empty((bottom - top, high - low), np.float32)
    weights, series = np.zeros(high - low, np.float32), np.zeros(bottom - top, np.float32)
    held = np.zeros(bottom - top, np.uint8)
    for row in range(top, bottom):
        for n in range(low, high):
            own = labels[row, n] == label
            patch[row - top, n - low] = ratios[row, n] if own or not states[row, n] else 1
            weights[n - low] += own
            held[row - top] = max(held[row - top], states[row, n] * own)
    total = squares = snr = rows = 0.0
    for weight in weights:
        total, squares = total + weight, squares + weight * weight
    for row in range(len(patch)):
        for n in range(high - low):
            series[row] += patch[row, n] * weights[n] / total
        if held[row]:
            snr, rows = snr + min(series[row] - 1, _STRONG), rows + 1
    looks = max(2.0, total**2 / squares)
    for row in range(len(patch)):
        if held[row] == CLEAR:  # it has passed a stricter test already
            series[row] = max(series[row], _STRONG)
    return patch, series, looks, max(snr / rows, 0.7)


@kernel
def _stretches(series: np.ndarray, looks: float, snr: float) -> list[tuple[int, int]]:
    """The likeliest (start, stop) of signal in Gamma(looks) readings, whose mean is 1 in noise.

    This is Viterbi's algorithm for two states, which needs only the lead of one over the other.
    """
    snr = min(snr, _STRONG)
    slope, cost = looks * snr / (1 + snr), looks * np.log1p(snr)
    leads, lead = np.empty(len(series), np.float32), -_SWITCH / 2
    for n in range(len(series)):
        lead = min(max(lead, -_SWITCH), _SWITCH) + slope * series[n] - cost
        leads[n] = lead
    found, stop = [], len(series) if lead > _SWITCH / 2 else 0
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
def _describe(patch: np.ndarray, level: np.ndarray, low: int) -> tuple[float, float, float, float]:
    """The centroid, the edges of the band with 90% of the energy, and the sum over all cells."""
    spectrum = np.zeros(patch.shape[1], np.float32)
    for row in range(len(patch)):
        for n in range(len(spectrum)):
            spectrum[n] += patch[row, n] - 1
    total = moment = below = first = last = 0.0
    for n in range(len(spectrum)):
        spectrum[n] = max(spectrum[n], 0) * level[low + n]
        total, moment = total + spectrum[n], moment + n * spectrum[n]
    for n in range(len(spectrum)):
        first = n if below <= 0.05 * total else first
        last = n if below < 0.95 * total else last
        below += spectrum[n]
    return low + moment / total, low + first - 0.5, low + last + 0.5, total

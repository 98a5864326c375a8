"""From detected cells to pulses: unbroken stretches of signal, with their edges and their band."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from cogradio.engine.jit import kernel
from cogradio.flowgraphs.survey.cells import CLEAR, FAINT
from cogradio.flowgraphs.survey.spectra import CELL

_REACH = 32  # rows by which a faint pulse may outlast its cells
_SWITCH = 12.0  # the log likelihood ratio that an edge must earn
_STRONG = 30.0  # an SNR beyond this is no further reason to expect the same of the next reading
_STEADY = 2.0  # times the noise
_SWELL, _PLAIN_TONE = 2.5, 20.0  # SNRs
_DYNAMIC_RANGE = 1e-3  # between signals that are on together
_TOUCHING = np.ones((3, 3))


class Pulse(NamedTuple):
    start: int  # samples
    end: int
    centroid: float  # bins
    low: float
    high: float
    power: float
    tonal: bool  # a bare carrier, as narrow as its length allows


def find_pulses(
    ratios: np.ndarray, states: np.ndarray, level: np.ndarray, envelope: np.ndarray, quiet: float
) -> list[Pulse]:
    """The pulses in some or all bins of one chunk.

    `envelope` is the power of the whole band, and `quiet` its level between pulses.
    """
    if states.max() < FAINT:
        return []
    labels, _ = ndimage.label(states >= FAINT, _TOUCHING)
    size, pulses = len(envelope) * CELL // len(ratios), set()
    ratios, states = np.ascontiguousarray(ratios), np.ascontiguousarray(states)

    def pulse_of(cells: np.ndarray, first_bin: int, start: int, end: int) -> Pulse | None:
        centroid, low, high, filled, energy = _describe(cells, level, first_bin)
        length = max(end - start, size / 4)
        if not filled > 0:
            return None
        snr = energy * size / (filled * length * level[round(centroid)])
        # Noise itself swells briefly over much of the band, as when a tuner starts.
        swell = high - low > size / 3 and filled > 8 and length < 64 * size
        if snr * (filled / (high - low) if swell else 1) < (_SWELL if swell else 0.5):
            return None
        tonal = filled < 3 + 2 * size / length and snr > _PLAIN_TONE
        return Pulse(start, end, centroid, low, high, energy / length, tonal)

    for label, (rows, bins) in enumerate(ndimage.find_objects(labels), start=1):
        top, bottom = max(rows.start - _REACH, 0), min(rows.stop + _REACH, len(ratios))
        patch, series, looks, snr = _follow(
            ratios, states, labels, label, top, bottom, bins.start, bins.stop
        )
        for first, stop in _steady_stretches(series, looks, snr):
            if top + stop <= rows.start or top + first >= rows.stop:
                continue
            rough = _rough_edges(patch, first, stop, top, size)
            power = _describe(patch[first:stop], level, bins.start)[-1] / (rough[1] - rough[0])
            for start, end in _finer_edges(*rough, power, envelope, quiet, size):
                above, below = start // size, -(-end // size)
                before = envelope[max(start - size, 0) // CELL : start // CELL]
                isolated = (start, end) != rough and not _mostly_above(before, 2 * quiet)
                if isolated and end - start <= 2 * size and rough[1] - rough[0] <= 3 * size:
                    # Of a brief, wide pulse only patches stand out, so take the whole of its rows.
                    pulses.add(pulse_of(ratios[above:below], 0, start, end))
                else:
                    own = patch[max(above - top, first) : min(below - top, stop)]
                    pulses.add(pulse_of(own, bins.start, start, end))
    return sorted(filter(None, pulses))


def _steady_stretches(series: np.ndarray, looks: float, snr: float) -> Iterator[tuple[int, int]]:
    """Many brief pulses can add up to look like one faint signal; its median gives that away."""
    for first, stop in _stretches(series, looks, snr):
        part = series[first:stop]
        if _mostly_above(part, _STEADY):
            yield first, stop
            continue
        for start, end in _stretches(part, looks, _STRONG):
            if part[start:end].max() >= _STRONG:
                yield first + start, first + end


def _rough_edges(patch: np.ndarray, first: int, stop: int, top: int, size: int) -> tuple[int, int]:
    """A stretch in samples, less the share of its outer rows that it does not fill."""
    start, end = (top + first) * size, (top + stop) * size
    if stop - first > 5:
        rows = patch[first:stop].sum(axis=1) - patch.shape[1]
        usual = max(rows[2:-2].mean(), 1)
        late, early = (min(max(2 - two.sum() / usual, 0), 2) for two in (rows[:2], rows[-2:]))
        start += int(late * size / CELL) * CELL * (first > 0)
        end -= int(early * size / CELL) * CELL * (stop < len(patch))
    return start, end


def _finer_edges(
    start: int, end: int, power: float, envelope: np.ndarray, quiet: float, size: int
) -> list[tuple[int, int]]:
    """The parts of a stretch in which the power of the whole band bears it out."""
    if _mostly_above(envelope[start // CELL : end // CELL], quiet + power / _DYNAMIC_RANGE):
        return []  # a by-product of something far stronger
    brief = end - start <= 3 * size
    if not power > (0.05 if brief else 1) * quiet:
        return [(start, end)]
    reach, off = size if brief else 2 * size, max(quiet, power * _DYNAMIC_RANGE / 3)
    origin = max(start - reach, 0)
    near = envelope[origin // CELL : (end + reach) // CELL] / np.float32(off)
    # What goes on to the end of the reach is another signal's doing.
    edges = [
        (origin + a * CELL if a else start, origin + b * CELL if b < len(near) else end)
        for a, b in _stretches(near, CELL / 2, max(power / off, 1.5))
    ]
    return [(a, b) for a, b in edges if a < b] or [(start, end)]


def _mostly_above(values: np.ndarray, limit: float) -> bool:
    return 2 * np.count_nonzero(values > limit) > len(values)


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
def _describe(patch: np.ndarray, level: np.ndarray, low: int) -> tuple[float, ...]:
    """The centroid, the band with 90% of the energy, the bins that it fills, and the energy."""
    spectrum = np.zeros(patch.shape[1], np.float32)
    for row in range(len(patch)):
        for n in range(len(spectrum)):
            spectrum[n] += patch[row, n] - 1
    energy = total = moment = below = first = last = squares = 0.0
    for n in range(len(spectrum)):
        energy += spectrum[n] * level[low + n]
        # What is within the noise's scatter would only widen the band.
        spectrum[n] = max(spectrum[n] - len(patch) ** 0.5, 0) * level[low + n]
        total, moment = total + spectrum[n], moment + n * spectrum[n]
    for n in range(len(spectrum)):
        first = n if below <= 0.05 * total else first
        last = n if below < 0.95 * total else last
        squares += (spectrum[n] / total) ** 2
        below += spectrum[n]
    return low + moment / total, low + first - 0.5, low + last + 0.5, 1 / squares, energy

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
_LEAST_ENERGY = 120.0  # in cells of noise; real bands are full of specks below this
_DYNAMIC_RANGE = 1e-3  # between signals that are on together
_TOUCHING = np.ones((3, 3))


class Pulse(NamedTuple):
    start: int  # samples
    end: int
    centroid: float  # bins
    low: float
    high: float
    power: float
    tonal: bool  # a bare carrier, about as narrow as its length allows


class Chunk:
    """Some or all bins of a piece of spectrogram, with the envelope of the whole band."""

    def __init__(
        self, ratios: np.ndarray, level: np.ndarray, envelope: np.ndarray, quiet: float
    ) -> None:
        """`ratios` are powers over `level`, and `quiet` is the envelope between pulses."""
        self._ratios, self._level = np.ascontiguousarray(ratios), level
        self._envelope, self._quiet = envelope, quiet
        self._size = len(envelope) * CELL // len(ratios)
        self._taken: set[int] = set()  # rows that are one pulse from edge to edge

    def pulses(self, states: np.ndarray) -> list[Pulse]:
        labels, _ = ndimage.label(states >= FAINT, _TOUCHING)
        states, found = np.ascontiguousarray(states), set[Pulse | None]()
        for label, (rows, bins) in enumerate(ndimage.find_objects(labels), start=1):
            if self._taken.issuperset(range(rows.start, rows.stop)):
                continue
            top, bottom = max(rows.start - _REACH, 0), min(rows.stop + _REACH, len(states))
            patch, series, looks, snr = _follow(
                self._ratios, states, labels, label, top, bottom, bins.start, bins.stop
            )
            for first, stop in _steady_stretches(series, looks, snr):
                if top + stop > rows.start and top + first < rows.stop:
                    found.update(self._split(patch[first:stop], top + first, bins.start))
        return list(filter(None, found))

    def _split(self, cells: np.ndarray, top: int, first_bin: int) -> Iterator[Pulse | None]:
        """The pulses in a stretch of rows."""
        size, rough = self._size, self._rough_edges(cells, top)
        centroid, *_, energy = _describe(cells, self._level, first_bin)
        for start, end in self._finer_edges(*rough, energy / (rough[1] - rough[0])):
            above, below = start // size, -(-end // size)
            brief = len(cells) <= 3 and end - start <= 2 * size and (start, end) != rough
            if brief and not self._loud(start - size, start) and not self._loud(end, end + size):
                # Of a brief, wide pulse only patches stand out, so take the whole of its rows.
                self._taken.update(range(above, below))
                yield self._pulse(self._ratios[above:below], 0, start, end)
            elif centroid >= 0 and energy > _LEAST_ENERGY * self._level[round(centroid)]:
                own = cells[max(above - top, 0) : max(below - top, 0)]
                yield self._pulse(own, first_bin, start, end)

    def _rough_edges(self, cells: np.ndarray, top: int) -> tuple[int, int]:
        """A stretch in samples, less the share of its outer rows that it does not fill."""
        late = early = 0.0
        if len(cells) > 5:
            rows = cells.sum(axis=1) - cells.shape[1]
            usual = max(rows[2:-2].mean(), 1)
            late, early = (min(max(2 - two.sum() / usual, 0), 2) for two in (rows[:2], rows[-2:]))
        start, stop = top + late * (top > 0), top + len(cells)
        end = stop - early * (stop < len(self._ratios))
        return round(start * self._size / CELL) * CELL, round(end * self._size / CELL) * CELL

    def _finer_edges(self, start: int, end: int, power: float) -> list[tuple[int, int]]:
        """The parts of a stretch in which the power of the whole band bears it out."""
        if self._loud(start, end, self._quiet + power / _DYNAMIC_RANGE):
            return []  # a by-product of something far stronger
        brief = end - start <= 3 * self._size
        if not power > (0.05 if brief else 1) * self._quiet:
            return [(start, end)]
        reach, off = self._size * (1 if brief else 2), max(self._quiet, power * _DYNAMIC_RANGE / 3)
        origin = max(start - reach, 0)
        near = self._envelope[origin // CELL : (end + reach) // CELL] / np.float32(off)
        # What goes on to the end of the reach is another signal's doing.
        edges = [
            (origin + a * CELL if a else start, origin + b * CELL if b < len(near) else end)
            for a, b in _stretches(near, CELL / 2, max(power / off, 1.5))
        ]
        return [(a, b) for a, b in edges if a < b] or [(start, end)]

    def _pulse(self, cells: np.ndarray, first_bin: int, start: int, end: int) -> Pulse | None:
        centroid, low, high, filled, energy = _describe(cells, self._level, first_bin)
        if not filled > 0:
            return None
        size, length = self._size, max(end - start, self._size / 4)
        snr = energy * size / (filled * length * self._level[round(centroid)])
        # Noise itself swells briefly over much of the band, as when a tuner starts.
        swell = high - low > size / 3 and filled > 8 and length < 64 * size
        if snr < (_SWELL * (high - low) / filled if swell else 0.5):
            return None
        tonal = filled < 4 + 2 * size / length and snr > _PLAIN_TONE
        return Pulse(start, end, centroid, low, high, energy / length, tonal)

    def _loud(self, start: int, end: int, limit: float = 0) -> bool:
        part = self._envelope[max(start, 0) // CELL : end // CELL]
        return _mostly_above(part, limit or 2 * self._quiet)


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


@kernel
def _mostly_above(values: np.ndarray, limit: float) -> bool:
    above = 0
    for value in values:
        above += value > limit
    return 2 * above > len(values)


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

"""From regions to pulses: unbroken stretches of signal, with their edges and their band."""

from typing import NamedTuple

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.flowgraphs.survey.regions import (
    follow,
    label_regions,
    mostly_above,
    steady_stretches,
    stretches,
)
from cogradio.flowgraphs.survey.spectra import CELL

_REACH = 32  # rows by which a faint pulse may outlast its cells
_SWELL, _PLAIN_TONE = 2.5, 20.0  # SNRs
LEAST_ENERGY = 120.0  # in cells of noise; real bands are full of specks below this
_DYNAMIC_RANGE = 1e-3  # between signals that are on together


class Pulse(NamedTuple):
    """Describes an unbroken stretch of signal by its edges in samples and its band in bins."""

    start: int  # samples
    end: int
    centroid: float  # bins
    low: float
    high: float
    power: float
    tonal: bool  # a bare carrier, about as narrow as its length allows


class Chunk(NamedTuple):
    """Some or all bins of a piece of spectrogram, with the envelope of the whole band."""

    ratios: np.ndarray  # of power to `level`
    states: np.ndarray
    level: np.ndarray
    envelope: np.ndarray
    quiet: float  # the envelope between pulses
    size: int  # samples in a row


@kernel
def find_pulses(chunk: Chunk) -> list[Pulse]:
    """One that shows in several regions may be listed for each."""
    ratios = chunk.ratios
    size = chunk.size
    found = []
    labels, boxes = label_regions(chunk.states)
    taken = np.zeros(len(ratios), np.float32)  # rows that are one pulse from edge to edge
    for label, (first_row, stop_row, low, high) in enumerate(boxes):
        if _sum(taken[first_row:stop_row]) == stop_row - first_row:
            continue
        top = max(first_row - _REACH, 0)
        bottom = min(stop_row + _REACH, len(ratios))
        patch, series, looks, snr = follow(
            ratios, chunk.states, labels, label + 1, top, bottom, low, high
        )
        for first, stop in steady_stretches(series, looks, snr):
            if top + stop <= first_row or top + first >= stop_row:
                continue
            cells = patch[first:stop]
            rough = _rough_edges(chunk, cells, top + first)
            centroid, _, _, _, energy = _describe(cells, chunk.level, low)
            for start, end in _finer_edges(chunk, rough[0], rough[1], energy):
                above = start // size
                below = -(-end // size)
                brief = len(cells) <= 3 and end - start <= 2 * size and (start, end) != rough
                if brief and _stands_alone(chunk, start, end):
                    # Of a brief, wide pulse only patches stand out, so take the whole of its rows.
                    taken[above:below] = 1
                    own = ratios[above:below]
                    first_bin = 0
                elif centroid >= 0 and energy > LEAST_ENERGY * chunk.level[round(centroid)]:
                    own = cells[max(above - top - first, 0) : max(below - top - first, 0)]
                    first_bin = low
                else:
                    continue
                is_signal, pulse = _pulse(chunk, own, first_bin, start, end)
                if is_signal:
                    found.append(pulse)
    return found


@kernel
def _rough_edges(chunk: Chunk, cells: np.ndarray, top: int) -> tuple[int, int]:
    """A stretch in samples, less the share of its outer rows that it does not fill."""
    late = early = 0.0
    rows, bins = cells.shape
    if rows > 5:
        usual = max(_sum(cells[2:-2].ravel()) / (rows - 4) - bins, 1)
        late = min(max(2 - (_sum(cells[:2].ravel()) - 2 * bins) / usual, 0), 2)
        early = min(max(2 - (_sum(cells[-2:].ravel()) - 2 * bins) / usual, 0), 2)
    start, end = top + late * (top > 0), top + rows - early * (top + rows < len(chunk.ratios))
    return round(start * chunk.size / CELL) * CELL, round(end * chunk.size / CELL) * CELL


@kernel
def _finer_edges(chunk: Chunk, start: int, end: int, energy: float) -> list[tuple[int, int]]:
    """The parts of a stretch in which the power of the whole band bears it out."""
    power = energy / (end - start)
    whole = [(start, end)]
    if _is_loud(chunk, start, end, chunk.quiet + power / _DYNAMIC_RANGE):
        return whole[:0]  # a by-product of something far stronger
    brief = end - start <= 3 * chunk.size
    if not power > (0.05 if brief else 1) * chunk.quiet:
        return whole
    reach = chunk.size * (1 if brief else 2)
    off = max(chunk.quiet, power * _DYNAMIC_RANGE / 3)
    origin = max(start - reach, 0)
    edges = []
    near = chunk.envelope[origin // CELL : (end + reach) // CELL] / np.float32(off)
    for a, b in stretches(near, CELL / 2, max(power / off, 1.5)):
        # What goes on to the end of the reach is another signal's doing.
        rise = origin + a * CELL if a else start
        fall = origin + b * CELL if b < len(near) else end
        if rise < fall:
            edges.append((rise, fall))
    return edges if edges else whole


@kernel
def _pulse(
    chunk: Chunk, cells: np.ndarray, first_bin: int, start: int, end: int
) -> tuple[bool, Pulse]:
    """Whether the cells hold a signal, and what it would be."""
    centroid, low, high, filled, energy = _describe(cells, chunk.level, first_bin)
    size = chunk.size
    length = max(end - start, chunk.size / 4)
    snr = energy * size / (filled * length * chunk.level[round(centroid)]) if filled > 0 else 0.0
    # Noise itself swells briefly over much of the band, as when a tuner starts.
    swell = high - low > size / 3 and filled > 8 and length < 64 * size
    tonal = filled < 4 + 2 * size / length and snr > _PLAIN_TONE
    is_signal = snr >= (_SWELL * (high - low) / filled if swell else 0.5)
    return is_signal, Pulse(start, end, centroid, low, high, energy / length, tonal)


@kernel
def _stands_alone(chunk: Chunk, start: int, end: int) -> bool:
    size = chunk.size
    limit = 2 * chunk.quiet
    return not (
        _is_loud(chunk, start - size, start, limit) or _is_loud(chunk, end, end + size, limit)
    )


@kernel
def _is_loud(chunk: Chunk, start: int, end: int, limit: float) -> bool:
    return mostly_above(chunk.envelope[max(start, 0) // CELL : end // CELL], limit)


@kernel
def _sum(values: np.ndarray) -> float:
    total = 0.0
    for n in range(len(values)):
        total += values[n]
    return total


@kernel
def _describe(patch: np.ndarray, level: np.ndarray, low: int) -> tuple[float, ...]:
    """The centroid, the band with 90% of the energy, the bins that it fills, and the energy."""
    spectrum = np.zeros(patch.shape[1], np.float32)
    for row in range(len(patch)):
        for n in range(len(spectrum)):
            spectrum[n] += patch[row, n] - np.float32(1)
    energy = total = moment = below = first = last = squares = 0.0
    for n in range(len(spectrum)):
        energy += spectrum[n] * level[low + n]
        # What is within the noise's scatter would only widen the band.
        spectrum[n] = max(spectrum[n] - len(patch) ** 0.5, 0) * level[low + n]
        total = total + spectrum[n]
        moment = moment + n * spectrum[n]
    for n in range(len(spectrum)):
        first = n if below <= 0.05 * total else first
        last = n if below < 0.95 * total else last
        squares += (spectrum[n] / total) ** 2
        below += spectrum[n]
    return low + moment / total, low + first - 0.5, low + last + 0.5, 1 / squares, energy

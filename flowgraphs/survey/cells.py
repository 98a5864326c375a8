"""Which cells of a spectrogram hold a signal: energy detection on tiles of many shapes."""

import numpy as np
from scipy.special import gammainccinv

from cogradio.engine.simd.jit import Arrays, kernel
from cogradio.flowgraphs.survey.spectra import BLOCKS

IDLE, SPILL, FAINT, CLEAR = range(4)  # CLEAR stands out within one row
_FALSE_ALARM = 1e-13  # for each tile, of which 4 GB has about 10^10
_NOISE_ERROR = 1.2
_LEAST_RATIO = 2.5
_SIDES = (1, 4, 16, 64)
_MOST_CELLS = 256  # more would gain nothing against _LEAST_RATIO
_GROUPS = 64  # of bins, between which spill is worked out
_LOUD = np.float32(50)  # the least ratio whose spill matters


class CellDetector:
    """Marks the time-frequency cells of a spectrogram whose energy exceeds the background."""

    def __init__(self, level: np.ndarray) -> None:
        self.level = level
        size = len(level)
        # Of each bin's busy cells: their power above the background, and their number.
        self.tally = np.zeros((2, size))
        # Limits on the sum of n cells, in one bin and in several. Under a Hann window it takes
        # two bins to make one independent reading.
        cells = np.arange(_MOST_CELLS + 1)
        shapes = BLOCKS * np.maximum(1, [cells, cells / 2])
        ratios = np.maximum(
            _NOISE_ERROR * gammainccinv(shapes, _FALSE_ALARM) / shapes, _LEAST_RATIO
        )
        self._limits = (ratios * np.maximum(cells, 1)).astype(np.float32)
        # Keying a carrier splashes power that falls with the square of the distance.
        groups = min(_GROUPS, size // 4)
        apart = abs(np.subtract.outer(range(groups), range(groups)))
        bins = size / np.pi * np.sin(np.pi * apart / groups)
        self._skirts = np.clip(0.6 / np.maximum(bins, 1) ** 2, 2e-6, 5e-3).astype(np.float32)

    def detect(self, power: np.ndarray) -> np.ndarray | None:
        """Turn `power` into ratios to the background. Returns each cell's state, if any is busy."""
        states = np.zeros(power.shape, np.uint8)
        _mark_spill(power, self.level, self._skirts, states)
        return states if _mark_tiles(power, self._limits, states, self.tally) else None


@kernel
def _mark_spill(
    ratios: np.ndarray, level: np.ndarray, skirts: np.ndarray, states: np.ndarray
) -> None:
    """Divide by `level`, and set aside cells that a stronger signal in their row explains."""
    groups = len(skirts)
    size = len(level)
    width = size // groups
    scale = np.float32(1) / level
    skirt = np.empty(groups, np.float32)
    loud = np.empty(size, np.float32)
    shift = np.uint32(np.log2(width) + 0.5)  # from a bin to its group
    for row in range(len(ratios)):
        ratio = ratios[row]
        state = states[row]
        count = 0
        for n in range(size):
            ratio[n] *= scale[n]
            count += ratio[n] > _LOUD
        if not count:
            continue
        for n in range(size):
            loud[n] = ratio[n] * level[n] * np.float32(ratio[n] > _LOUD)
        for group in range(groups):
            skirt[group] = 0
        for source in range(groups):
            power = np.float32(0)
            for n in range(width):
                power += loud[source * width + n]
            if power:
                for group in range(groups):
                    skirt[group] += power * skirts[source, group]
        for n in range(size):
            spill = skirt[np.uint32(n) >> shift] * scale[n]
            state[n] = SPILL * ((spill > np.float32(0.5)) & (ratio[n] < spill + np.float32(3)))


@kernel
def _mark_tiles(
    ratios: np.ndarray, limits: np.ndarray, states: np.ndarray, tally: np.ndarray
) -> bool:
    """Test tiles from low to high and from narrow to wide. True if any holds a signal.

    A tile is judged by the cells that no smaller one has claimed, so that a strong signal does
    not spread to the whole of each large tile that it touches.
    """
    size = ratios.shape[1]
    is_busy = False
    for top in range(0, len(ratios), _SIDES[-1]):
        ratio = ratios[top : top + _SIDES[-1]]
        state = states[top : top + _SIDES[-1]]
        sums, counts = _unclaimed(ratio.ravel(), state.ravel())  # in tiles one bin wide
        for height in _SIDES:
            if height > 1:
                sums = _add_four_rows(sums, size)
                counts = _add_four_rows(counts, size)
            tiles = sums
            cells = counts
            for width in _SIDES:
                if height * width > _MOST_CELLS:
                    break
                if width > 1:
                    tiles = _add_four_bins(tiles)
                    cells = _add_four_bins(cells)
                for tile in _passing(tiles, cells, limits[min(width - 1, 1)]):
                    is_busy = True
                    tiles[tile] = 0
                    cells[tile] = 0
                    line, first = divmod(tile * width, size)
                    for n in range(first, first + width):
                        sums[line * size + n] = counts[line * size + n] = 0
                        for row in range(line * height, min((line + 1) * height, len(state))):
                            if state[row, n] == IDLE:
                                state[row, n] = CLEAR if height == 1 else FAINT
                                tally[0, n] += ratio[row, n] - 1
                                tally[1, n] += 1
    return is_busy


@kernel
def _unclaimed(ratios: np.ndarray, states: np.ndarray) -> Arrays:
    sums = np.empty(len(ratios), np.float32)
    counts = np.empty(len(ratios), np.float32)
    for n in range(len(ratios)):
        counts[n] = free = np.float32(states[n] == IDLE)
        sums[n] = ratios[n] * free
    return sums, counts


@kernel
def _passing(sums: np.ndarray, counts: np.ndarray, limits: np.ndarray) -> list[int]:
    found = []
    least = limits[0]
    for first in range(0, len(sums), 256):
        some = sums[first : first + 256]
        suspects = np.int32(0)
        for n in range(len(some)):
            suspects = np.int32(suspects + (some[n] > least))
        for n in range(len(some) if suspects else 0):
            if some[n] > limits[int(counts[first + n])]:
                found.append(first + n)
    return found


@kernel
def _add_four_rows(values: np.ndarray, size: int) -> np.ndarray:
    rows = len(values) // size
    sums = np.zeros(-(-rows // 4) * size, np.float32)
    for row in range(rows):
        source = values[row * size :]
        target = sums[row // 4 * size :]
        for n in range(size):
            target[n] += source[n]
    return sums


@kernel
def _add_four_bins(values: np.ndarray) -> np.ndarray:
    sums = np.empty(len(values) // 4, np.float32)
    for n in range(len(sums)):
        sums[n] = values[4 * n] + values[4 * n + 1] + values[4 * n + 2] + values[4 * n + 3]
    return sums

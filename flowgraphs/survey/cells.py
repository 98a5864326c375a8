"""Which cells of a spectrogram hold a signal: energy detection on tiles of many shapes."""

import numpy as np
from scipy.special import gammainccinv

from cogradio.engine.jit import kernel
from cogradio.flowgraphs.survey.spectra import BLOCKS

IDLE, SPILL, FAINT, CLEAR = range(4)  # CLEAR stands out within one row
_FALSE_ALARM = 1e-13  # for each tile, of which 4 GB has about 10^10
_NOISE_ERROR, _LEAST_RATIO = 1.2, 2.5
_SIDES = np.array([1, 4, 16, 64])
_MOST_CELLS = 256  # more would gain nothing against _LEAST_RATIO
_GROUPS = 64  # of bins, between which spill is worked out
_LOUD = np.float32(50)  # the least ratio whose spill matters


class CellDetector:
    def __init__(self, level: np.ndarray) -> None:
        self._level, size = level, len(level)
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

    def detect(self, power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's power over the background, and its state."""
        ratios, states = power * (1 / self._level), np.zeros(power.shape, np.uint8)
        _mark_spill(ratios, self._level, self._skirts, states)
        for height in _SIDES:
            _mark_tiles(ratios, height, self._limits, states)
        return ratios, states


@kernel
def tally(ratios: np.ndarray, states: np.ndarray, sums: np.ndarray) -> None:
    """Add each bin's busy cells to `sums`: their power above the background, and their number."""
    for row in range(len(ratios)):
        for n in range(ratios.shape[1]):
            if states[row, n] >= FAINT:
                sums[0, n] += ratios[row, n] - 1
                sums[1, n] += 1


@kernel
def _mark_spill(
    ratios: np.ndarray, level: np.ndarray, skirts: np.ndarray, states: np.ndarray
) -> None:
    """Set aside cells that a stronger signal in the same row would explain."""
    groups, size = len(skirts), len(level)
    width, skirt = size // groups, np.empty(groups, np.float32)
    for row in range(len(ratios)):
        ratio, state, loud = ratios[row], states[row], 0
        for n in range(size):
            loud += ratio[n] > _LOUD
        if not loud:
            continue
        for group in range(groups):
            skirt[group] = 0
        for source in range(groups):
            power = np.float32(0)
            for n in range(source * width, (source + 1) * width):
                power += ratio[n] * level[n] * np.float32(ratio[n] > _LOUD)
            if power:
                for group in range(groups):
                    skirt[group] += power * skirts[source, group]
        for group in range(groups):
            for n in range(group * width, (group + 1) * width):
                spill = skirt[group] / level[n]
                state[n] = SPILL * ((spill > 0.5) & (ratio[n] < spill + 3))


@kernel
def _mark_tiles(ratios: np.ndarray, height: int, limits: np.ndarray, states: np.ndarray) -> None:
    """Test tiles of one height, from narrow to wide.

    A tile is judged by the cells that no smaller one has claimed, so that a strong signal does
    not spread to the whole of each large tile that it touches.
    """
    size = ratios.shape[1]
    sums, counts = np.empty(size, np.float32), np.empty(size, np.int32)
    for top in range(0, len(ratios), height):
        bottom = min(top + height, len(ratios))
        for n in range(size):
            sums[n], counts[n] = 0, 0
        for row in range(top, bottom):
            ratio, state = ratios[row], states[row]
            for n in range(size):
                sums[n] += ratio[n] * np.float32(state[n] == IDLE)
                counts[n] += state[n] == IDLE
        for width in _SIDES:
            if height * width > _MOST_CELLS:
                break
            limit, tiles, suspects = limits[min(width - 1, 1)], size // width, 0
            if width > 1:
                for n in range(tiles):
                    m = 4 * n
                    sums[n] = sums[m] + sums[m + 1] + sums[m + 2] + sums[m + 3]
                    counts[n] = counts[m] + counts[m + 1] + counts[m + 2] + counts[m + 3]
            for n in range(tiles):
                suspects += sums[n] > limit[0]
            for n in range(tiles if suspects else 0):
                if sums[n] > limit[counts[n]]:
                    sums[n], counts[n] = 0, 0
                    for row in range(top, bottom):
                        for m in range(n * width, (n + 1) * width):
                            if states[row, m] == IDLE:
                                states[row, m] = CLEAR if height == 1 else FAINT

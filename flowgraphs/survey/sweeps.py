"""The survey of a file of sweeps: first the noise floor, then what is above it."""

import math
from array import array
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import numpy as np
from scipy.special import gammainccinv, gammaincinv

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.survey.findings import (
    Activity,
    Channel,
    Picture,
    Progress,
    Survey,
    chain,
    in_decibels,
    listed,
)
from cogradio.flowgraphs.survey.occupancy import MAX_ACTIVITY_CELLS
from cogradio.flowgraphs.survey.sweep_bursts import SweepBursts, held_over
from cogradio.flowgraphs.survey.sweep_file import SweepFile

_KEPT_CELLS = 2**22  # for the noise floor
_BLOCK_CELLS = 2**16
_QUIET_SHARE = 0.2
_PAUSE = 4  # usual steps; after a longer one, the file goes on with another run
_STRETCH_BINS, _STRETCH_HZ = 128, 20e6  # wider than most signals, so that some of it is idle
_LEAST_RATIO = 4.0  # a sweep's floor ripples by some dB with each hop


class SweepScan:
    """Good for one call of `survey` or `activity`."""

    def __init__(self, file: SweepFile, progress: Progress) -> None:
        self._file, self._progress = file, progress
        # Parsing takes most of the time, so the levels are put by for the second pass.
        self._levels = SpooledTemporaryFile(4 * _KEPT_CELLS)  # noqa: SIM115
        times, stride, kept = array("d"), 1, []
        for time_s, levels in file.sweeps(lambda share: progress("noise floor", share)):
            self._levels.write(levels.tobytes())
            if len(times) % stride == 0:
                kept.append(levels)
            if len(kept) * max(len(levels), 64) > _KEPT_CELLS:
                kept, stride = kept[::2], 2 * stride
            times.append(time_s)
        self._edges = _edges(np.array(times))
        self._noise, self._limit = self._floor(np.array(kept), len(times))

    def survey(
        self,
        channels_hz: np.ndarray,
        width_hz: float,
        slot_s: float | None,
        picture: Picture | None,
    ) -> Survey:
        period = float(np.median(np.diff(self._edges)))
        stride = max(1, round(slot_s / period)) if slot_s else 1
        steps = np.zeros((len(channels_hz), 2, 2), int)
        slots: np.ndarray = np.full((1, len(channels_hz)), np.nan)
        busy, read = np.zeros((2, len(channels_hz)))
        bursts = SweepBursts(self._file, self._edges)
        if picture:
            picture.begin(len(self._edges) - 1, self._edges[-1], self._file.frequencies_hz)
        for first, power, excess, snr in self._readings(channels_hz, width_hz):
            busy, read = busy + (snr > 0).sum(axis=0), read + (snr >= 0).sum(axis=0)
            slots = np.vstack([slots[-1:], snr[-first % stride :: stride]])
            states = slots > 0, slots == 0
            for before, after in np.ndindex(2, 2):
                steps[:, before, after] += (states[before][:-1] & states[after][1:]).sum(axis=0)
            bursts.add(first, excess)
            if picture:
                picture.add(first, np.nan_to_num(power))
        carriers = bursts.finish()
        channels = [
            Channel(round(float(hz), 1), width_hz, float(on / of) if of else None, *chain(counts))
            for hz, on, of, counts in zip(channels_hz, busy, read, steps, strict=True)
        ]
        return Survey(
            sample_rate=None,
            center_hz=None,
            duration_s=float(self._edges[-1]),
            slot_s=stride * period if len(self._edges) > 2 else None,
            noise_floor_db=round(10 * math.log10(np.median(self._noise)), 2),
            burst_count=bursts.count,
            bursts=listed(bursts.table()),
            carriers=listed(carriers),
            channels=channels,
        )

    def activity(self, channels_hz: np.ndarray, width_hz: float) -> Activity:
        """A row for each sweep, or each nth if they are too many. A missing reading holds over."""
        stride = -(-(len(self._edges) - 1) * len(channels_hz) // MAX_ACTIVITY_CELLS)
        latest, rows = np.zeros(len(channels_hz)), []
        for first, _, _, snr in self._readings(channels_hz, width_hz):
            snr = held_over(latest, snr)[1:]
            latest = snr[-1]
            rows.append(snr[-first % stride :: stride].astype(np.float32))
        snr_db = in_decibels(np.vstack(rows))
        return Activity(self._edges[:-1:stride], float(self._edges[-1]), snr_db)

    def _readings(
        self, channels_hz: np.ndarray, width_hz: float
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """Blocks of sweeps, with NaN for what was not read.

        Each is its first sweep's number, power, the excess in busy bins, and the channels' SNR.
        """
        bins, reach = self._file.frequencies_hz, max(width_hz, self._file.step_hz) / 2
        nearest = np.rint(np.interp(channels_hz, bins, np.arange(len(bins)))).astype(int)
        first = np.minimum(bins.searchsorted(channels_hz - reach), nearest)
        stop = np.maximum(bins.searchsorted(channels_hz + reach), nearest + 1)
        bounds = np.column_stack([first, stop]).ravel()
        sweeps, block = len(self._edges) - 1, -(-_BLOCK_CELLS // len(bins))
        every_bin = np.add.reduceat(np.r_[self._noise, 0], bounds)[::2]

        def by_channel(cells: np.ndarray) -> np.ndarray:
            return np.add.reduceat(np.pad(cells, ((0, 0), (0, 1))), bounds, axis=1)[:, ::2]

        with self._levels as stored:
            stored.seek(0)
            for sweep in range(0, sweeps, block):
                self._progress("bursts", sweep / sweeps)
                levels = np.frombuffer(stored.read(4 * block * len(bins)), np.float32)
                power = np.exp(levels.astype(float) * (np.log(10) / 10)).reshape(-1, len(bins))
                excess = (power - self._noise) * (power > self._limit)
                unread = np.isnan(power)
                noise = by_channel(self._noise * ~unread) if unread.any() else every_bin
                snr = by_channel(np.fmax(excess, 0)) / np.where(noise > 0, noise, np.nan)
                yield sweep, power, excess, snr

    def _floor(self, levels: np.ndarray, sweeps: int) -> tuple[np.ndarray, np.ndarray]:
        """Each bin's mean noise power, and the power above which it is busy."""
        if np.isnan(levels).all():
            raise InputError(f"{self._file.path} has no level that is a finite number")
        # The files do not say how much was averaged, but the scatter of the readings does:
        # the log of Gamma(k) has a variance near 1 / (k - 1/2).
        jumps = abs(np.diff(levels, axis=0 if len(levels) > 2 else 1))
        jumps = jumps[jumps >= 0]
        spread = np.median(jumps) / 0.954 * np.log(10) / 10 if len(jumps) else 0
        shape = max(1, 1 / max(spread, 0.01) ** 2 + 0.2)
        bins = np.arange(levels.shape[1])
        stretches = len(bins) // max(_STRETCH_BINS, _STRETCH_HZ / self._file.step_hz)
        middles, quiet = [], []
        for part in np.array_split(bins, max(1, int(stretches))):
            if not np.isnan(cells := levels[:, part[0] : part[-1] + 1]).all():
                middles.append(part.mean())
                quiet.append(np.nanquantile(cells, _QUIET_SHARE))
        noise = 10 ** (np.interp(bins, middles, quiet) / 10) * shape
        noise /= gammaincinv(shape, _QUIET_SHARE)
        ratio = gammainccinv(shape, 0.01 / (sweeps * len(bins))) / shape
        return noise, noise * max(_LEAST_RATIO, 1.2 * ratio)


def _edges(times: np.ndarray) -> np.ndarray:
    """When each sweep starts and the last one ends, from 0."""
    steps = np.diff(times)
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 1.0
    steps[steps < 0] = usual  # the clock was set back
    if (steps == 0).any():  # whole seconds, with several sweeps in some
        running = steps <= _PAUSE * usual
        seconds = steps[running].sum() + usual * (1 + (~running).sum())
        steps[running] = usual = seconds / len(times)
    return np.cumsum([0, *steps, usual])

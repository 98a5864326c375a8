"""The survey of a file of sweeps: one pass for the noise floor, and one for what is above it."""

from array import array
from collections.abc import Iterator

import numpy as np
from scipy.special import gammainccinv, gammaincinv

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.survey.findings import (
    MAX_LISTED,
    Activity,
    Channel,
    Picture,
    Progress,
    Survey,
    chain,
    decibels,
    listed,
)
from cogradio.flowgraphs.survey.occupancy import MAX_ACTIVITY_CELLS, in_decibels
from cogradio.flowgraphs.survey.sweep_file import SweepFile

_KEPT_CELLS = 2**22
_QUIET_SHARE = 0.2
_STRETCH_BINS, _STRETCH_HZ = 128, 20e6  # wider than most signals, so that some of it is idle
_LEAST_RATIO = 4.0  # a sweep's floor ripples by some dB with each hop


class SweepScan:
    def __init__(self, file: SweepFile, progress: Progress) -> None:
        self._file, self._progress = file, progress
        times, stride = array("d"), 1
        self._kept: list[np.ndarray] = []
        for time_s, levels in file.sweeps(lambda share: progress("noise floor", share)):
            if len(times) % stride == 0:
                self._kept.append(levels)
            if len(self._kept) * max(len(levels), 64) > _KEPT_CELLS:
                self._kept, stride = self._kept[::2], 2 * stride
            times.append(time_s)
        self._edges = _edges(np.array(times))
        self._noise, self._limit = self._floor(np.array(self._kept), len(times))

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
        before = np.full(len(channels_hz), np.nan)
        busy, read = np.zeros((2, len(channels_hz)))
        bursts = _Bursts(self._file, self._edges)
        if picture:
            picture.begin(len(self._edges) - 1, self._edges[-1], self._file.frequencies_hz)
        for n, (power, excess, snr) in enumerate(self._readings(channels_hz, width_hz)):
            busy, read = busy + (snr > 0), read + (snr >= 0)
            if n % stride == 0:
                both = np.flatnonzero((before >= 0) & (snr >= 0))
                steps[both, 1 * (before[both] == 0), 1 * (snr[both] == 0)] += 1
                before = snr
            bursts.add(n, excess)
            if picture:
                picture.add(n, np.nan_to_num(power)[np.newaxis])
        carriers = bursts.finish()
        channels = [
            Channel(round(float(hz), 1), width_hz, float(on / of) if of else None, *chain(counts))
            for hz, on, of, counts in zip(channels_hz, busy, read, steps, strict=True)
        ]
        return Survey(
            None, None, float(self._edges[-1]), stride * period if len(self._edges) > 2 else None,
            decibels(np.median(self._noise)), bursts.count, listed(np.concatenate(bursts.tables)),
            listed(carriers), channels,
        )  # fmt: skip

    def activity(self, channels_hz: np.ndarray, width_hz: float) -> Activity:
        """A row for each sweep, or each nth if they are too many. A missing reading holds over."""
        stride = -(-(len(self._edges) - 1) * len(channels_hz) // MAX_ACTIVITY_CELLS)
        times = self._edges[:-1:stride]
        rows = np.zeros((len(times), len(channels_hz)), np.float32)
        latest = rows[0]
        for n, (_, _, snr) in enumerate(self._readings(channels_hz, width_hz)):
            rows[n // stride] = latest = np.where(snr >= 0, snr, latest)
        return Activity(times, float(self._edges[-1]), in_decibels(rows))

    def _readings(self, channels_hz: np.ndarray, width_hz: float) -> Iterator[list[np.ndarray]]:
        """Each sweep's power, its excess in busy bins, and each channel's SNR; NaN if unread."""
        bins, reach = self._file.frequencies_hz, max(width_hz, self._file.step_hz) / 2
        nearest = np.rint(np.interp(channels_hz, bins, np.arange(len(bins)))).astype(int)
        first = np.minimum(bins.searchsorted(channels_hz - reach), nearest)
        stop = np.maximum(bins.searchsorted(channels_hz + reach), nearest + 1)
        bounds = np.column_stack([first, stop]).ravel()
        sweeps: Iterator[np.ndarray] = iter(self._kept)
        if len(self._kept) < len(self._edges) - 1:
            again = self._file.sweeps(lambda share: self._progress("bursts", share))
            sweeps = (levels for _, levels in again)
        for _, levels in zip(self._edges[1:], sweeps, strict=False):  # the file may be growing
            power = 10 ** (levels.astype(float) / 10)
            excess = (power - self._noise) * (power > self._limit)
            parts = np.pad([np.nan_to_num(excess), self._noise * (power > 0)], ((0, 0), (0, 1)))
            signal, noise = np.add.reduceat(parts, bounds, axis=1)[:, ::2]
            yield [power, excess, signal / np.where(noise > 0, noise, np.nan)]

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


class _Bursts:
    """Neighbouring bins that fall idle in the same sweep end one burst."""

    def __init__(self, file: SweepFile, edges: np.ndarray) -> None:
        self._file, self._edges = file, edges
        self._lengths = np.zeros(len(file.frequencies_hz), int)
        self._sums = np.zeros(len(file.frequencies_hz))
        self.tables, self.count = [np.empty((0, 6))], 0

    def add(self, sweep: int, excess: np.ndarray) -> None:
        if (ended := (self._lengths > 0) & (excess == 0)).any():
            table = self._end(sweep, ended)
            self.tables += [table] * (self.count < MAX_LISTED)
            self.count += len(table)
        self._lengths += (excess > 0) | (self._lengths > 0)
        self._sums += np.nan_to_num(excess)

    def finish(self) -> np.ndarray:
        """The table of what was never idle."""
        sweeps = len(self._edges) - 1
        carriers = self._end(sweeps, self._lengths == sweeps)
        self.add(sweeps, np.zeros_like(self._sums))
        return carriers

    def _end(self, sweep: int, ended: np.ndarray) -> np.ndarray:
        hz, step = self._file.frequencies_hz[ended], self._file.step_hz
        if not len(hz):
            return np.empty((0, 6))
        firsts = np.flatnonzero(np.diff(hz, prepend=-np.inf) > 1.5 * step)
        lengths = np.maximum.reduceat(self._lengths[ended], firsts)
        sums = np.add.reduceat(self._sums[ended], firsts)
        centroids = np.add.reduceat(self._sums[ended] * hz, firsts) / sums
        self._lengths[ended] = self._sums[ended] = 0
        return np.column_stack([
            self._edges[sweep - lengths], np.full(len(sums), self._edges[sweep]), centroids,
            hz[firsts] - step / 2, np.maximum.reduceat(hz, firsts) + step / 2, sums / lengths,
        ])  # fmt: skip


def _edges(times: np.ndarray) -> np.ndarray:
    """When each sweep starts and the last one ends, from 0."""
    steps = np.diff(times)
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 1.0
    steps[steps < 0] = usual  # the clock was set back
    if (steps == 0).any():  # whole seconds, with several sweeps in each
        steps[:] = usual = (steps.sum() + usual) / len(times)
    return np.cumsum([0, *steps, usual])

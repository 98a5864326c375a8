"""The survey of a file of sweeps: first the noise floor, then what is above it."""

import math
from array import array
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np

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
from cogradio.flowgraphs.survey.sweeps.bursts import SweepBursts, held_over
from cogradio.flowgraphs.survey.sweeps.carriers import SweepCarriers
from cogradio.flowgraphs.survey.sweeps.clock import sweep_times
from cogradio.flowgraphs.survey.sweeps.file import SweepFile
from cogradio.flowgraphs.survey.sweeps.floor import measure_floor

_CELLS_IN_MEMORY = 2**22
_MAX_CELLS = 2**31
_SAMPLED_CELLS = 2**19  # for the noise floor
_SAMPLED_SWEEPS = (4, 4096)  # at least and at most
_BLOCK_CELLS = 2**16


class Block(NamedTuple):
    """Sweeps in a row, with NaN for what was not read."""

    first: int  # its first sweep's number
    power: np.ndarray  # [sweep, bin]
    excess: np.ndarray  # above the noise in busy bins, and 0 in others
    snr: np.ndarray  # [sweep, channel]


class SweepScan:
    """Good for one call of `survey` or `activity`."""

    def __init__(self, file: SweepFile, progress: Progress) -> None:
        self._file = file
        self._progress = progress
        self._bins = len(file.frequencies_hz)
        # Parsing takes most of the time, so the levels are put by for the later passes.
        self._levels = SpooledTemporaryFile(4 * _CELLS_IN_MEMORY)  # noqa: SIM115
        stamps = array("d")
        for time_s, levels in file.sweeps(lambda share: progress("noise floor", share)):
            self._levels.write(levels.tobytes())
            stamps.append(time_s)
            if len(stamps) * self._bins > _MAX_CELLS:
                raise InputError(f"{file.path} has more than {_MAX_CELLS:,} readings; split it")
        self._sweeps = len(stamps)
        self._times = sweep_times(np.array(stamps))
        self._duration_s = float(self._times.ends_s[-1])
        sample = self._sample()
        if np.isnan(sample).all():
            raise InputError(f"{file.path} has no level that is a finite number")
        self._floor = measure_floor(sample, file.step_hz, self._sweeps * self._bins)

    def survey(
        self,
        channels_hz: np.ndarray,
        width_hz: float,
        slot_s: float | None,
        picture: Picture | None,
    ) -> Survey:
        period = float(np.median(self._times.ends_s - self._times.starts_s))
        stride = max(1, round(slot_s / period)) if slot_s else 1
        steps = np.zeros((len(channels_hz), 2, 2), int)
        slots: np.ndarray = np.full((1, len(channels_hz)), np.nan)
        busy, read = np.zeros((2, len(channels_hz)))
        carriers = SweepCarriers(self._file, self._floor, (power for _, power in self._powers()))
        bursts = SweepBursts(self._file, self._times)
        if picture:
            picture.begin(self._sweeps, self._duration_s, self._file.frequencies_hz)
        for block in self._blocks(channels_hz, width_hz):
            busy += (block.snr > 0).sum(axis=0)
            read += (block.snr >= 0).sum(axis=0)
            slots = np.vstack([slots[-1:], block.snr[-block.first % stride :: stride]])
            states = slots > 0, slots == 0
            for before, after in np.ndindex(2, 2):
                steps[:, before, after] += (states[before][:-1] & states[after][1:]).sum(axis=0)
            carriers.remove(block.power, block.excess)
            bursts.add(block.first, block.excess)
            if picture:
                picture.add(block.first, np.nan_to_num(block.power))
        channels = [
            Channel(round(float(hz), 1), width_hz, float(on / of) if of else None, *chain(counts))
            for hz, on, of, counts in zip(channels_hz, busy, read, steps, strict=True)
        ]
        return Survey(
            sample_rate=None,
            center_hz=None,
            duration_s=self._duration_s,
            slot_s=stride * period if self._sweeps > 1 else None,
            noise_floor_db=round(10 * math.log10(np.median(self._floor.noise)), 2),
            burst_count=bursts.count,
            bursts=listed(bursts.table()),
            carriers=listed(carriers.table(self._duration_s)),
            channels=channels,
        )

    def activity(self, channels_hz: np.ndarray, width_hz: float) -> Activity:
        """A row for each sweep, or each nth if they are too many. A missing reading holds over."""
        stride = -(-self._sweeps * len(channels_hz) // MAX_ACTIVITY_CELLS)
        latest = np.zeros(len(channels_hz))
        rows = []
        for block in self._blocks(channels_hz, width_hz):
            snr = held_over(latest, block.snr)[1:]
            latest = snr[-1]
            rows.append(snr[-block.first % stride :: stride].astype(np.float32))
        snr_db = in_decibels(np.vstack(rows))
        return Activity(self._times.starts_s[::stride], self._duration_s, snr_db)

    def _blocks(self, channels_hz: np.ndarray, width_hz: float) -> Iterator[Block]:
        """The last pass."""
        bins = self._file.frequencies_hz
        reach = max(width_hz, self._file.step_hz) / 2
        nearest = np.rint(np.interp(channels_hz, bins, np.arange(len(bins)))).astype(int)
        first = np.minimum(bins.searchsorted(channels_hz - reach), nearest)
        stop = np.maximum(bins.searchsorted(channels_hz + reach), nearest + 1)
        bounds = np.column_stack([first, stop]).ravel()
        floor = self._floor.noise
        every_bin = np.add.reduceat(np.r_[floor, 0], bounds)[::2]

        def by_channel(cells: np.ndarray) -> np.ndarray:
            return np.add.reduceat(np.pad(cells, ((0, 0), (0, 1))), bounds, axis=1)[:, ::2]

        with self._levels:
            for sweep, power in self._powers():
                self._progress("bursts", sweep / self._sweeps)
                excess = (power - floor) * (power > floor * self._floor.ratio)
                unread = np.isnan(power)
                noise = by_channel(floor * ~unread) if unread.any() else every_bin
                snr = by_channel(np.fmax(excess, 0)) / np.where(noise > 0, noise, np.nan)
                yield Block(sweep, power, excess, snr)

    def _powers(self) -> Iterator[tuple[int, np.ndarray]]:
        """Blocks of power [sweep, bin], each with its first sweep's number."""
        count = -(-_BLOCK_CELLS // self._bins)
        for first in range(0, self._sweeps, count):
            yield first, np.exp(self._read(first, count) * np.float32(np.log(10) / 10))

    def _sample(self) -> np.ndarray:
        """Sweeps at random, since even steps could keep time with a periodic transmitter."""
        count = min(self._sweeps, np.clip(_SAMPLED_CELLS // self._bins, *_SAMPLED_SWEEPS))
        chosen = np.random.default_rng(0).choice(self._sweeps, count, replace=False)
        return np.vstack([self._read(sweep, 1) for sweep in sorted(chosen.tolist())])

    def _read(self, first: int, count: int) -> np.ndarray:
        """dB [sweep, bin]."""
        self._levels.seek(4 * first * self._bins)
        data = self._levels.read(4 * count * self._bins)
        return np.frombuffer(data, np.float32).reshape(-1, self._bins)

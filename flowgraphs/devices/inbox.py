"""What a driver's threads have heard and noticed, until the node's thread asks for it."""

import threading
from collections import deque

import numpy as np

from cogradio.flowgraphs.devices.resampling import Decimator
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.devices.transceiver import Heard

TIMEOUT_S = 0.04  # of one read
_CHUNK = 4096  # modem samples
_BACKLOG_S = 0.5


class Inbox:
    """Takes the device's samples, and gives the modem's. Only `put` counts in the device's."""

    def __init__(self, settings: DeviceSettings, shifted: bool = False) -> None:
        self._antennas = settings.antennas[1]
        self._factor = settings.oversampling
        self._decimator = Decimator(self._antennas, self._factor, shifted)
        self._backlog = _BACKLOG_S * settings.device_rate
        self._arrived = threading.Condition()
        self._pieces: deque[tuple[int, np.ndarray]] = deque()
        self._deaf: deque[tuple[int, int]] = deque()
        self._faults: deque[tuple[int, str]] = deque(maxlen=1000)
        self._wide = False
        self._wanted_from = 0
        self._end = 0

    def put(self, start: int, samples: np.ndarray) -> None:
        with self._arrived:
            self._pieces.append((start, samples))
            spans_backlog = start - self._pieces[0][0] > self._backlog  # or only a gap
            if spans_backlog and sum(each.shape[1] for _, each in self._pieces) > self._backlog:
                self.report(self._pieces[0][0] // self._factor, "overflow")
                self._pieces = deque([(start, samples)])
            self._arrived.notify()

    def report(self, time: int, fault: str) -> None:
        self._faults.append((time, fault))

    def faults(self) -> list[tuple[int, str]]:
        return [self._faults.popleft() for _ in range(len(self._faults))]

    def ignore(self, start: int, end: int) -> None:
        """Leave out a stretch to come, in which the radio would hear itself."""
        self._deaf.append((start * self._factor, end * self._factor))

    def set_wide(self, wide: bool, settled: int) -> None:
        """A change drops what came before it, so that no reader gets the other kind."""
        if wide != self._wide:
            self._wide = wide
            self._wanted_from = settled * self._factor

    def read(self) -> Heard:
        with self._arrived:
            piece = self._arrived.wait_for(self._take, TIMEOUT_S)
        if piece is None:
            return Heard(self._end, np.empty((self._antennas, 0), np.complex64))
        start, samples = piece
        if self._wide or self._factor == 1:
            start = start // self._factor
            length = samples.shape[1] // self._factor
        else:
            start, samples = self._decimator.push(start, samples)
            length = samples.shape[1]
        if not length:
            return self.read()
        self._end = start + length
        return Heard(start, np.ascontiguousarray(samples))

    def _take(self) -> tuple[int, np.ndarray] | None:
        """The oldest samples that are wanted, in whole modem samples."""
        while self._pieces:
            start, samples = self._pieces.popleft()
            first = max(start + -start % self._factor, self._wanted_from)
            while self._deaf and self._deaf[0][0] <= first:
                first = self._wanted_from = max(first, self._deaf.popleft()[1])
            stop = first + _CHUNK * self._factor
            if self._deaf:
                stop = min(stop, self._deaf[0][0])
            end = start + samples.shape[1]
            while end < stop and self._pieces and self._pieces[0][0] == end:
                samples = np.concatenate((samples, self._pieces.popleft()[1]), axis=1)
                end = start + samples.shape[1]
            stop = min(stop, end - end % self._factor)
            if first < stop:
                if stop < end:
                    self._pieces.appendleft((stop, samples[:, stop - start :]))
                return first, samples[:, first - start : stop - start]
            if first < end and not self._pieces:  # the rest of a modem sample is still to come
                self._pieces.append((start, samples))
                break
        return None

"""A radio that stalls or vanishes is a fault to ride out: it is opened again, and time goes on."""

import contextlib
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np

from cogradio.engine.errors import InputError, RadioError
from cogradio.flowgraphs.devices.inbox import TIMEOUT_S
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.devices.transceiver import Heard, Transceiver

STALL_S = 1.0
FIRST_RETRY_S = 0.25
LAST_RETRY_S = 8.0
_FAILURES = (RuntimeError, OSError, InputError)  # the drivers' C++ exceptions are RuntimeErrors

log = logging.getLogger(__name__)


class Reopening:
    """Only the first opening may raise. While there is no device, bursts are dropped as faults."""

    def __init__(self, open_radio: Callable[[], Transceiver], settings: DeviceSettings) -> None:
        self._open = open_radio
        self._settings = settings
        self._radio: Transceiver | None = open_radio()
        self.rx_gain_db = self._radio.rx_gain_db
        self._tuning = (settings.channels_hz[0], False)
        self._offset = 0  # our time, less the present device's
        self._seen = (0, time.monotonic())  # the latest time, and when it was that
        self._valid_from = self._read_to = self._sending_to = self._silent_reads = 0
        self._faults: list[tuple[int, str]] = []
        self._reopened: queue.SimpleQueue[Transceiver] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._retrying: threading.Thread | None = None

    def now(self) -> int:
        with self._watching():
            if self._radio:
                latest = max(self._radio.now() + self._offset, self._seen[0], self._read_to)
                self._seen = (latest, time.monotonic())
                return latest
        latest, when = self._seen
        elapsed = round((time.monotonic() - when) * self._settings.sample_rate)
        return max(latest + elapsed, self._read_to)

    def tune(self, frequency_hz: float, wide: bool = False) -> int:
        self._tuning = (frequency_hz, wide)
        with self._watching():
            if self._radio:
                return self._radio.tune(frequency_hz, wide) + self._offset
        return self.now()

    def set_rx_gain(self, gain_db: float) -> int:
        self.rx_gain_db = self._settings.profile.rx_gains.nearest(gain_db)
        with self._watching():
            if self._radio:
                settled = self._radio.set_rx_gain(self.rx_gain_db)
                self.rx_gain_db = self._radio.rx_gain_db
                return settled + self._offset
        return self.now()

    def read(self) -> Heard:
        with self._watching():
            if self._radio is None:
                with contextlib.suppress(queue.Empty):
                    self._resume(self._reopened.get(timeout=TIMEOUT_S))
            elif heard := self._hear(self._radio):
                return heard
        return Heard(self._read_to, np.empty((self._settings.antennas[1], 0), np.complex64))

    def send(self, start: int, frequency_hz: float, burst: np.ndarray) -> None:
        with self._watching():
            if self._radio:
                self._radio.send(start - self._offset, frequency_hz, burst)
                self._sending_to = start + burst.shape[1]
                return
        self._faults.append((start, "no device"))

    def faults(self) -> list[tuple[int, str]]:
        self._collect_faults()
        faults = self._faults
        self._faults = []
        return faults

    def close(self) -> None:
        self._closing.set()
        radio = self._radio
        self._radio = None
        if radio:
            _close(radio)
        if self._retrying:
            self._retrying.join(2)
        if not self._reopened.empty():
            _close(self._reopened.get())

    def _hear(self, radio: Transceiver) -> Heard | None:
        start, samples = radio.read()
        if not samples.size:
            self._silent_reads += self.now() > self._sending_to
            if self._silent_reads * TIMEOUT_S > STALL_S:
                raise RadioError(f"no samples for {STALL_S:g} s")
            return None
        start = start + self._offset
        self._silent_reads = 0
        if start < self._valid_from:
            return None
        per_sample = self._settings.oversampling if self._tuning[1] else 1
        self._read_to = start + samples.shape[1] // per_sample
        return Heard(start, samples)

    def _collect_faults(self) -> None:
        if self._radio:
            self._faults += [(when + self._offset, what) for when, what in self._radio.faults()]

    @contextlib.contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            if self._radio is None:  # a call within this one has given it up already
                return
            self._collect_faults()
            failed = self._radio
            self._radio = None
            self._faults.append((self.now(), f"stall: {error}"))
            log.warning(f"the radio failed ({error}); trying to open it again")
            self._retrying = threading.Thread(target=self._retry, args=(failed,), daemon=True)
            self._retrying.start()

    def _retry(self, failed: Transceiver) -> None:
        _close(failed)
        wait_s = FIRST_RETRY_S
        while not self._closing.wait(wait_s):
            with contextlib.suppress(*_FAILURES):
                self._reopened.put(self._open())
                return
            wait_s = min(2 * wait_s, LAST_RETRY_S)

    def _resume(self, radio: Transceiver) -> None:
        now = self.now()
        self._radio, self._silent_reads, self._seen = radio, 0, (now, time.monotonic())
        self._offset = now - radio.now()
        self._valid_from = max(self.tune(*self._tuning), self.set_rx_gain(self.rx_gain_db))
        log.info("the radio is back")


def _close(radio: Transceiver) -> None:
    with contextlib.suppress(*_FAILURES):  # one that has vanished cannot be told to stop
        radio.close()

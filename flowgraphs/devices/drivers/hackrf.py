"""A HackRF through gr-soapy: half duplex, whole USB buffers, and no timestamps.

SoapyHackRF turns the device round for whichever of its streams wants a buffer, and has one
frequency for both. So the source and the sink have a flowgraph each, and only one runs at a time.
"""

import ctypes
import queue
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gnuradio import gr, soapy

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.devices.access import only_one, standins_only
from cogradio.flowgraphs.devices.drivers.soapy_search import search
from cogradio.flowgraphs.devices.drivers.streams import BurstSource, Tap, start_graph, stop_graph
from cogradio.flowgraphs.devices.emission import lo_offset
from cogradio.flowgraphs.devices.host_clock import HostClock
from cogradio.flowgraphs.devices.inbox import Inbox
from cogradio.flowgraphs.devices.resampling import DELAY, interpolate
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.devices.transceiver import Heard
from cogradio.flowgraphs.devices.tuning import corrected

TRANSFER = 131_072  # samples; only whole ones cross the USB
_PREFILL = 4 * TRANSFER  # libhackrf queues these as it starts, before it can be given any samples
_TAIL_S = 0.004  # the device's own buffer, and the doubt about when it started
_LNA_STEP = 8
_LNA_MAX = 40
_VGA_MAX = 62
_AMP_ON = 14


class _Burst(NamedTuple):
    start: int  # in the device's samples
    frequency_hz: float
    samples: np.ndarray  # each a pair of int8


def find(device: str | None = None) -> list[dict[str, str]]:
    """`device` is a serial number, or its last digits."""
    if standins_only() and not hasattr(ctypes.CDLL("libhackrf.so.0"), "cogradio_standin"):
        raise RadioError("only a stand-in may be opened here, and this libhackrf is the real one")
    ending = (device or "").lower().removeprefix("serial=")
    return [each for each in search("driver=hackrf") if each["serial"].endswith(ending)]


def choose(settings: DeviceSettings) -> str:
    """What to give as `device` for this radio, and never another."""
    return only_one(
        sorted({each["serial"] for each in find(settings.selector)}), "HackRF", settings.selector
    )


def split_gain(gain_db: float) -> tuple[int, int]:
    """LNA and VGA, about evenly as the makers advise. The amplifier is easily burnt out."""
    total = min(max(2 * round(gain_db / 2), 0), _LNA_MAX + _VGA_MAX)
    lna = min((total + _LNA_STEP) // (2 * _LNA_STEP) * _LNA_STEP, _LNA_MAX)
    return lna, total - lna


class HackRf:
    """Drives a HackRF through gr-soapy as a half-duplex transceiver, timed by the host."""

    def __init__(self, settings: DeviceSettings) -> None:
        self._settings = settings
        self._factor = settings.oversampling
        self._inbox = Inbox(settings, shifted=bool(lo_offset(settings)))
        self._clock = HostClock(settings.device_rate)
        address = f"driver=hackrf,serial={choose(settings)}"
        self._source = soapy.source(address, "fc32", 1, "bias_tx=false", "", [""], [""])
        self._source.set_sample_rate(0, settings.device_rate)
        self._source.set_output_multiple(TRANSFER)  # a part would wait for the next transfer
        self._tap = Tap(1, "rx_freq", self._hear)
        self._receiver = gr.top_block("receiver")
        self._transmitter = gr.top_block("transmitter")
        self._receiver.connect(self._source, self._tap)
        self._sink: Any = None
        if settings.transmit:
            self._sink = soapy.sink(address, "sc8", 1, "bias_tx=false", "buffers=64", [""], [""])
            self._sink.set_sample_rate(0, settings.device_rate)
            self._sink.set_gain(0, "VGA", settings.tx_gain)  # the overall gain would switch AMP on
            self._bursts = BurstSource(1, np.int16)
            self._transmitter.connect(self._bursts, self._sink)

        self._lock = threading.Lock()  # over `_unsent` and the receiver's settings
        self._unsent = 0
        self._rx_hz = settings.channels_hz[0]
        self._wide = False
        self.rx_gain_db = float(sum(split_gain(settings.first_rx_gain)))
        self._back_at = self._tuned = 0
        self._failure: Exception | None = None
        self._closing = threading.Event()
        self._orders: queue.SimpleQueue[_Burst | None] = queue.SimpleQueue()
        self._listen()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def now(self) -> int:
        return self._clock.now() // self._factor

    def tune(self, frequency_hz: float, wide: bool = False) -> int:
        if (frequency_hz, wide) != (self._rx_hz, self._wide):
            self._rx_hz = frequency_hz
            self._wide = wide
            self._tuned = self._apply(self._tune_receiver)
        settled = max(self._tuned, self._back_at, self.now())
        self._inbox.set_wide(wide, settled)
        return settled

    def set_rx_gain(self, gain_db: float) -> int:
        self.rx_gain_db = float(sum(split_gain(gain_db)))
        return self._apply(self._set_stages)

    def read(self) -> Heard:
        if self._failure:
            raise RadioError(str(self._failure))
        start, samples = self._inbox.read()
        if self._wide and samples.size:  # the DC spike is in the middle now
            samples = samples - samples.mean()
        return Heard(start, samples)

    def send(self, start: int, frequency_hz: float, burst: np.ndarray) -> None:
        parts = interpolate(burst, self._factor, bool(lo_offset(self._settings))).view(np.float32)
        parts *= 127
        pairs = np.rint(parts, out=parts).astype(np.int8).view(np.int16)  # Soapy would truncate
        with self._lock:
            self._unsent += 1
        turnaround = round(self._settings.profile.turnaround_s * self._settings.sample_rate)
        self._back_at = start + burst.shape[1] + turnaround
        self._orders.put(_Burst((start - DELAY) * self._factor, frequency_hz, pairs))

    def faults(self) -> list[tuple[int, str]]:
        return self._inbox.faults()

    def close(self) -> None:
        self._closing.set()
        self._orders.put(None)
        self._worker.join()
        # The device stays claimed for as long as anything refers to its blocks.
        for graph in (self._receiver, self._transmitter):
            stop_graph(graph)
            graph.disconnect_all()
        self._receiver = self._transmitter = self._source = self._sink = None

    def _apply(self, setting: Callable[[], None]) -> int:
        """Returns when it holds. It waits for any burst, whose frequency it would change."""
        with self._lock:
            if not self._unsent:
                setting()
            settling = self._samples(self._settings.profile.settling_s) + self._clock.doubt
            return max(self.now(), self._back_at) + settling // self._factor

    def _tune_receiver(self) -> None:
        offset = 0 if self._wide else lo_offset(self._settings)
        # Without the name "RF", gr-soapy adds no tag, so a tag within a stream means an overflow.
        self._source.set_frequency(0, corrected(self._settings, self._rx_hz + offset))

    def _set_stages(self) -> None:
        for stage, gain in zip(("LNA", "VGA"), split_gain(self.rx_gain_db), strict=True):
            self._source.set_gain(0, stage, gain)

    def _listen(self) -> None:
        self._tune_receiver()
        self._set_stages()
        self._tags = 0
        self._is_stale = False
        self._clock.expect_stream()
        start_graph(self._receiver, self._source)
        self._clock.stream_started()
        self._source.set_gain(0, "AMP", 0)  # it takes effect only on a running stream

    def _hear(self, samples: np.ndarray, tag: float | None) -> None:
        self._tags += tag is not None
        if self._is_stale:
            return
        if self._tags > 1 or self._clock.has_slipped:
            # Nothing says how much is missing, so the count starts again with a new stream.
            self._is_stale = True
            self._inbox.report(self.now(), "overflow")
            self._orders.put(None)
        else:
            self._inbox.put(self._clock.stamp(samples.shape[1]), samples)

    def _work(self) -> None:
        """Turn the device round for each burst; None asks only for a new receive stream."""
        try:
            while True:
                if burst := self._orders.get():
                    self._wait_until(self._key_time(burst) - TRANSFER)  # stopping takes up to one
                if self._closing.is_set():
                    return
                stop_graph(self._receiver)
                if burst:
                    self._transmit(burst)
                with self._lock:
                    self._unsent -= burst is not None
                    if not self._closing.is_set():
                        self._listen()
        except Exception as error:
            self._failure = error

    def _key_time(self, burst: _Burst) -> int:
        """Early by what is left of `keying_s`; leading zeros then place the burst."""
        spare = self._samples(self._settings.profile.keying_s - _TAIL_S) - _PREFILL
        return burst.start - _PREFILL - max(spare, 0) // 2

    def _transmit(self, burst: _Burst) -> None:
        offset = lo_offset(self._settings)
        self._sink.set_frequency(0, corrected(self._settings, burst.frequency_hz + offset))
        self._wait_until(self._key_time(burst))
        if self._closing.is_set() or self._is_late(burst):
            return
        start_graph(self._transmitter, self._bursts)
        try:
            keyed = self._clock.now()
            if self._is_late(burst):
                return
            lead = max(burst.start - keyed - _PREFILL, 0)
            count = burst.samples.shape[1]
            transfers = -(-(lead + count) // TRANSFER)
            self._bursts.queue(np.zeros((1, lead), np.int16))
            self._bursts.queue(burst.samples)
            self._bursts.queue(np.zeros((1, transfers * TRANSFER - lead - count), np.int16))
            self._sink.set_gain(0, "AMP", _AMP_ON if self._settings.amplifier else 0)
            if not all(self._is_fed(keyed, n * TRANSFER) for n in range(1, transfers + 1)):
                self._report(burst, "underflow")
            # Stopping cancels the queued transfers, so it waits until the burst is on the air.
            self._wait_until(keyed + _PREFILL + lead + count + self._samples(_TAIL_S))
        finally:
            stop_graph(self._transmitter)

    def _is_late(self, burst: _Burst) -> bool:
        allowed = self._samples(self._settings.profile.turnaround_s / 4)
        if is_late := self._clock.now() + _PREFILL > burst.start + allowed:
            self._report(burst, "late burst")
        return is_late

    def _is_fed(self, keyed: int, count: int) -> bool:
        """Whether the driver had this many samples when it needed them: gr-soapy never says."""
        self._wait_until(keyed + count)
        return self._closing.is_set() or self._sink.nitems_read(0) >= count

    def _report(self, burst: _Burst, fault: str) -> None:
        self._inbox.report(burst.start // self._factor + DELAY, fault)

    def _wait_until(self, moment: int) -> None:
        self._closing.wait(max(moment - self._clock.now(), 0) / self._settings.device_rate)

    def _samples(self, seconds: float) -> int:
        return round(seconds * self._settings.device_rate)

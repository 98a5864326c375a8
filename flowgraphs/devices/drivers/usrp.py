"""A USRP through gr-uhd: one receive stream that never stops, and timed bursts."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import pmt
from gnuradio import gr, uhd

from cogradio.engine.errors import InputError, RadioError
from cogradio.engine.units import mhz
from cogradio.flowgraphs.devices.access import only_one, standins_only
from cogradio.flowgraphs.devices.drivers.streams import (
    EVENTS,
    BurstSource,
    Tap,
    start_graph,
    stop_graph,
)
from cogradio.flowgraphs.devices.emission import lo_offset
from cogradio.flowgraphs.devices.inbox import Inbox
from cogradio.flowgraphs.devices.resampling import DELAY, interpolate
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.devices.transceiver import Heard
from cogradio.flowgraphs.devices.tuning import RATE_TOLERANCE, corrected

_STANDIN = {"type": "soapy", "driver": "cogradio_standin"}
_FAULTS = {
    "underflow": "underflow",
    "underflow_in_packet": "underflow",
    "time_error": "late burst",
    "seq_error": "lost packet",
    "seq_error_in_burst": "lost packet",
}
_FLUSH = 64  # zeros that push a burst's end through the FPGA's filters before the amplifier stops
_LOCK_S = 0.5
_STUCK_S = 1.0


def find(device_args: str = "", device: str | None = None) -> list[dict[str, str]]:
    found = uhd.find(uhd.device_addr_t(_address(device_args, device)))
    return [_pairs(each.to_string()) for each in found]


def choose(settings: DeviceSettings) -> str:
    """What to give as `device` for this radio, and never another."""
    found = find(settings.profile.device_args, settings.selector)
    # An X310 answers once on each of its links.
    names = sorted({each.get("serial") or each["addr"] for each in found})
    name = only_one(names, "USRP", settings.selector)
    return _joined(_device_pairs(settings.selector) | _device_pairs(name))


class Usrp:
    """Drives a USRP through gr-uhd, with continuous reception and timed transmit bursts."""

    def __init__(self, settings: DeviceSettings) -> None:
        self._settings = settings
        self._inbox = Inbox(settings)
        # A B210 refuses two channels one way with one the other, so a spare one carries zeros.
        self._channels = range(
            max(settings.antennas) if settings.transmit else settings.antennas[1]
        )
        self._rx_hz = self._tx_hz = 0.0
        self._tuned = self._sending_to = self._queued = 0
        self._unconfirmed: deque[tuple[int, int]] = deque()  # each burst's end, in time and items
        self._next: int | None = None  # the device's time at the next sample
        self._graph = gr.top_block("cogradio_usrp")
        self._source: Any = None
        self._sink: Any = None
        try:
            self._open()
        except BaseException:
            self._release()
            raise

    def now(self) -> int:
        return int(self._source.get_time_now().get_real_secs() * self._rate)

    def tune(self, frequency_hz: float, wide: bool = False) -> int:
        # A B2x0 cannot time a retune, and tags mark the next buffer read, so the clock is asked.
        if frequency_hz != self._rx_hz:
            self._retune(self._source, frequency_hz)
            self._rx_hz, self._tuned = frequency_hz, self._settled()
        settled = max(self._tuned, self.now())
        self._inbox.set_wide(wide, settled)
        return settled

    def set_rx_gain(self, gain_db: float) -> int:
        for channel in self._channels:
            self._source.set_gain(gain_db, channel)
        self.rx_gain_db: float = self._source.get_gain(0)
        return self._settled()

    def read(self) -> Heard:
        return self._inbox.read()

    def send(self, start: int, frequency_hz: float, burst: np.ndarray) -> None:
        self._check_sink()
        if frequency_hz != self._tx_hz:
            # A retune would overtake the burst that is still queued.
            time.sleep(max(self._sending_to - self.now(), 0) / self._rate)
            self._retune(self._sink, frequency_hz)
            self._tx_hz = frequency_hz
        factor = self._settings.oversampling
        first = start
        end = start + burst.shape[1] + _FLUSH
        if factor > 1:
            first = start - DELAY
            burst = interpolate(burst, factor)
        samples = np.zeros((len(self._channels), (end - first) * factor), np.complex64)
        samples[: len(burst), : burst.shape[1]] = burst
        if first <= self.now():
            self._inbox.report(start, "late burst")
            return
        # Every burst is stamped: one that is not inherits the time of the last.
        seconds, fraction = divmod(first / self._rate, 1)
        stamp = pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(fraction))
        self._inbox.ignore(start, end)
        self._bursts.queue(samples, tx_time=stamp, length=pmt.from_long(samples.shape[1]))
        self._sending_to = end
        self._queued = self._queued + samples.shape[1]
        self._unconfirmed.append((end, self._queued))

    def faults(self) -> list[tuple[int, str]]:
        return self._inbox.faults()

    def close(self) -> None:
        try:
            if self._sink:  # what the device has taken cannot be called back, only turned down
                self._set_tx_gain(self._settings.profile.tx_gains.low)
        finally:
            stop_graph(self._graph)
            self._release()

    def _open(self) -> None:
        settings = self._settings
        address = _address(settings.profile.device_args, settings.selector)
        stream = uhd.stream_args(cpu_format="fc32", channels=list(self._channels))
        self._source = uhd.usrp_source(address, stream)
        self._source.set_clock_source(settings.clock_source, 0)
        if settings.clock_source != "internal":
            _wait_for(
                lambda: self._source.get_mboard_sensor("ref_locked", 0).to_bool(),
                f"the USRP does not lock to its {settings.clock_source} reference",
                seconds=5,
            )
        self._configure(self._source, settings.antenna)
        if settings.transmit:
            self._sink = uhd.usrp_sink(address, stream, "length")
            self._configure(self._sink, "TX/RX")
            self._set_tx_gain(settings.tx_gain)
            self._bursts = BurstSource(len(self._channels), np.complex64, self._on_event)
            self._graph.msg_connect(self._sink, pmt.intern("async_msgs"), self._bursts, EVENTS)
            self._tx_hz = settings.channels_hz[0]
        self._rate = self._source.get_samp_rate() / settings.oversampling
        self._source.set_time_now(uhd.time_spec(0.0), uhd.ALL_MBOARDS)
        self.set_rx_gain(settings.first_rx_gain)
        self.tune(settings.channels_hz[0])

        self._tap = Tap(len(self._channels), "rx_time", self._hear)
        self._tap.set_output_multiple(max(round(settings.device_rate * 1e-3), 1))
        for channel in self._channels:
            self._graph.connect((self._source, channel), (self._tap, channel))
            if self._sink:
                self._graph.connect((self._bursts, channel), (self._sink, channel))
        start_graph(self._graph, self._source, *([self._bursts] if self._sink else []))

    def _configure(self, block: Any, port: str) -> None:
        settings = self._settings
        if settings.profile.subdevices:
            block.set_subdev_spec(" ".join(settings.profile.subdevices[: len(self._channels)]), 0)
        block.set_samp_rate(settings.device_rate)
        if abs(block.get_samp_rate() / settings.device_rate - 1) > RATE_TOLERANCE:
            raise InputError(
                "radio.sample_rate: the nearest that this USRP can do is"
                f" {mhz(block.get_samp_rate() / settings.oversampling)}"
            )
        for channel in self._channels:
            block.set_antenna(port, channel)
        channels = settings.channels_hz
        for frequency in (max(channels), min(channels), channels[0]):
            self._retune(block, frequency)

    def _retune(self, block: Any, frequency_hz: float) -> None:
        wanted = corrected(self._settings, frequency_hz)
        for channel in self._channels:
            block.set_center_freq(uhd.tune_request(wanted, lo_offset(self._settings)), channel)
            # UHD tunes as near as the daughterboard can, and says nothing.
            if abs((actual := block.get_center_freq(channel)) - wanted) > 100:
                raise RadioError(f"the USRP tuned to {mhz(actual)}, not to {mhz(wanted)}")
        locks = [each for each in self._channels if "lo_locked" in block.get_sensor_names(each)]
        _wait_for(
            lambda: all(block.get_sensor("lo_locked", each).to_bool() for each in locks),
            f"the USRP's oscillator does not lock at {mhz(frequency_hz)}",
        )

    def _set_tx_gain(self, gain_db: float) -> None:
        low = self._settings.profile.tx_gains.low
        for channel in self._channels:
            self._sink.set_gain(gain_db if channel < self._settings.antennas[0] else low, channel)

    def _settled(self) -> int:
        return self.now() + round(self._settings.profile.settling_s * self._rate)

    def _check_sink(self) -> None:
        """An exception ends the sink's thread, and nothing else shows it."""
        while self._unconfirmed and self._unconfirmed[0][1] <= self._sink.nitems_read(0):
            self._unconfirmed.popleft()
        if self._unconfirmed and self.now() - self._unconfirmed[0][0] > _STUCK_S * self._rate:
            raise RadioError("the USRP takes no samples")

    def _hear(self, samples: np.ndarray, stamp: tuple[int, float] | None) -> None:
        """A stamp follows the start, a retune or an overflow; gr-uhd's own messages skip some."""
        if stamp is not None:
            start = round(sum(stamp) * self._rate * self._settings.oversampling)
            if self._next is None:
                self._next = start
            elif start > self._next + 1:
                self._inbox.report(self._next // self._settings.oversampling, "overflow")
                self._next = start
        if self._next is not None:
            self._inbox.put(self._next, samples[: self._settings.antennas[1]])
            self._next += samples.shape[1]

    def _on_event(self, message: Any) -> None:
        event = pmt.cdr(message)
        codes = pmt.dict_ref(event, pmt.intern("event_code"), pmt.PMT_NIL)
        stamp = pmt.to_python(pmt.dict_ref(event, pmt.intern("time_spec"), pmt.PMT_NIL))
        when = round(sum(stamp) * self._rate) if stamp else self._sending_to
        for n in range(pmt.length(codes)):
            if fault := _FAULTS.get(pmt.symbol_to_string(pmt.nth(n, codes))):
                self._inbox.report(when, fault)

    def _release(self) -> None:
        """The device stays claimed for as long as anything refers to its blocks."""
        self._graph.disconnect_all()
        self._graph = self._source = self._sink = None


def _address(device_args: str, device: str | None) -> str:
    args = _pairs(device_args) | _device_pairs(device)
    return _joined(args | _STANDIN if standins_only() else args)


def _device_pairs(device: str | None) -> dict[str, str]:
    if not device:
        return {}
    return _pairs(device) or {"addr" if "." in device else "serial": device}


def _joined(args: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in args.items())


def _pairs(text: str) -> dict[str, str]:
    parts = (pair.partition("=") for pair in text.split(","))
    return {key.strip(): value.strip() for key, equals, value in parts if equals}


def _wait_for(condition: Callable[[], bool], failure: str, seconds: float = _LOCK_S) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise RadioError(failure)
        time.sleep(1e-4)

"""A running link's metrics, for Prometheus. Slots are counted in batches, which is quicker."""

import threading
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from typing import Any

from prometheus_client import Metric

from cogradio.daemon.config.plan import Config
from cogradio.daemon.telemetry.run_log_segments import Segments
from cogradio.engine.errors import printable
from cogradio.engine.vocabulary import OUTCOMES, Capabilities, FrameResult, Peering, Report

_RECENT_FRAMES = 200
_BATCH = 64  # reports and results


class Metrics:
    """`capabilities` may be set anew when another radio is joined, and `segments` at any time."""

    def __init__(
        self, config: Config, capabilities: Capabilities, segments: Segments | None = None
    ) -> None:
        self.capabilities = capabilities
        self.segments = segments
        self._settings: dict[str, Any] = {
            "link.policy": config.link.policy,
            "link.theta_min": config.link.theta_min,
            "spectrum.policy": config.spectrum.policy if config.spectrum else "",
            "spectrum.channels": config.spectrum and config.spectrum.channels,
        }
        self._coming: list[tuple[int, dict[str, Any]]] = []
        self._news = deque[Report | FrameResult]()
        self._counting = threading.Lock()
        self._slots = self._changes = self._acked_bytes = 0
        self._outcomes = dict.fromkeys(OUTCOMES, 0)
        self._passed: deque[bool] = deque(maxlen=_RECENT_FRAMES)
        self._methods = Counter[str]()
        self._readings = Counter[tuple[float, bool]]()
        self._uses = Counter[float]()
        self._rate: float | None = None
        self._snr_db: float | None = None
        self._peering: Peering | None = None

    def on_change(self, slot: int, changes: Mapping[str, Any]) -> None:
        self._coming.append((slot, dict(changes)))

    def on_report(self, report: Report) -> None:
        self._news.append(report)
        if len(self._news) >= _BATCH:
            self._catch_up()

    def on_result(self, result: FrameResult) -> None:
        self._news.append(result)

    def _catch_up(self) -> None:
        with self._counting:
            for _ in range(len(self._news)):
                if isinstance(news := self._news.popleft(), Report):
                    self._count_slot(news)
                else:
                    self._count_frame(news)

    def _count_slot(self, report: Report) -> None:
        while self._coming and self._coming[0][0] <= report.slot:
            self._settings |= self._coming.pop(0)[1]
            self._changes += 1
        self._slots += 1
        self._peering = report.peering or self._peering  # a missed slot says nothing of it
        channels_hz = self._channels_hz
        for reading in report.readings:
            self._readings[channels_hz[reading.channel], reading.idle] += 1
        if report.used is not None:
            self._uses[channels_hz[report.used.channel]] += 1

    def _count_frame(self, result: FrameResult) -> None:
        self._outcomes[result.outcome] += 1
        if result.outcome == "fault":
            return
        method = self.capabilities.methods[result.method]
        passed = result.outcome == "ack"
        self._methods[method.name] += 1
        self._rate = method.rate
        self._passed.append(passed)
        self._acked_bytes += result.payload_bytes * passed
        if result.measurements.snr_db is not None:
            self._snr_db = result.measurements.snr_db

    @property
    def _channels_hz(self) -> tuple[float, ...]:
        return self._settings["spectrum.channels"] or self.capabilities.channels_hz

    def collect(self) -> Iterator[Metric]:
        """Runs in the server's thread, so it copies whatever the cycle may add to."""
        self._catch_up()
        settings = self._settings
        passed = self._passed.copy()
        names = [settings[f"{section}.policy"] or "" for section in ("link", "spectrum")]
        policies = tuple(printable(names))
        yield _metric("policy_info", "The policies in use.", {policies: 1}, "link", "spectrum")
        yield _metric("config_changes_total", "Live changes to the config.", self._changes)
        yield _metric("slots_total", "Slots, silent ones included.", self._slots)
        yield _metric("frames_total", "Frames by outcome.", self._outcomes, "outcome")
        yield _metric("acked_bytes_total", "Acknowledged payload.", self._acked_bytes)
        psr = sum(passed) / len(passed) if passed else None
        yield _metric("psr", f"Packet success rate of the last {_RECENT_FRAMES} frames.", psr)
        yield _metric("theta_min", "The packet success rate to hold.", settings["link.theta_min"])
        yield _metric("snr_db", "The latest SNR that was fed back.", self._snr_db)
        yield _metric("method_rate", "The latest frame's bits per subcarrier use.", self._rate)
        methods = {each.name: self._methods[each.name] for each in self.capabilities.methods}
        yield _metric("method_frames_total", "Frames on the air, by method.", methods, "method")
        yield from self._collect_channels()
        yield from self._collect_peering()
        if self.segments:
            dropped = self.segments.dropped_lines
            yield _metric("log_dropped_lines_total", "Lines that the disk did not take.", dropped)

    def _collect_channels(self) -> Iterator[Metric]:
        channels = {f"{hertz:.0f}": hertz for hertz in self._channels_hz}
        uses = {label: self._uses[hertz] for label, hertz in channels.items()}
        yield _metric("channel_slots_total", "Slots with data, by channel.", uses, "frequency_hz")
        readings = {
            (label, state): self._readings[hertz, state == "idle"]
            for label, hertz in channels.items()
            for state in ("idle", "busy")
        }
        labels = "frequency_hz", "state"
        yield _metric("channel_readings_total", "The energy detector's.", readings, *labels)

    def _collect_peering(self) -> Iterator[Metric]:
        peering = self._peering
        if peering or self.capabilities.has_peer:
            linked = bool(peering and peering.linked)
            yield _metric("peer_linked", "1 while the peer is heard.", linked)
        if peering:
            yield _metric("rx_gain_db", "The receiver's gain.", peering.rx_gain_db)
            counts = {name.partition(".")[::2]: n for name, n in peering.counters.items()}
            faults = {event: n for (stage, event), n in counts.items() if stage == "faults"}
            packets = {key: n for key, n in counts.items() if key[0] != "faults"}
            yield _metric("radio_faults_total", "Late turns, overflows and so on.", faults, "kind")
            yield _metric("packets_total", "What became of them.", packets, "stage", "event")


def _metric(name: str, text: str, values: float | Mapping[Any, int] | None, *labels: str) -> Metric:
    """`values` is one number, one for each label or tuple of labels, or None if not yet known."""
    name, kind = f"cogradio_{name}", "counter" if name.endswith("_total") else "gauge"
    metric = Metric(name.removesuffix("_total"), text, kind)
    for key, value in values.items() if isinstance(values, Mapping) else [((), values)]:
        if value is not None:
            texts = key if isinstance(key, tuple) else (key,)
            metric.add_sample(name, dict(zip(labels, texts, strict=True)), value)
    return metric

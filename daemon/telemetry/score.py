"""A run's figures. The simulator's truth is read here and nowhere else."""

import math
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from cogradio.engine.vocabulary import OUTCOMES, Capabilities, FrameResult, Peering, Report


class Score:
    """Accumulates reports and frame results into a run's summary figures."""

    def __init__(self, capabilities: Capabilities) -> None:
        self._capabilities = capabilities
        self._channels_hz = capabilities.channels_hz
        self._outcomes = dict.fromkeys(OUTCOMES, 0)
        self._methods: Counter[int] = Counter()
        self._slots = self._acked_bytes = self._known_slots = self._idle_slots_used = 0
        self._returns = self._best_returns = self._radio_time_s = 0.0
        self._power = self._slots_sent = 0.0
        self._sensed_idle = self._interrupted = 0
        self._sensed_busy: Counter[float] = Counter()
        self._collisions: Counter[float] = Counter()  # by frequency, as the list may change
        self._readings: Counter[tuple[float, bool]] = Counter()
        self._linked_slots = 0
        self._peering: Peering | None = None
        self._started = self._ended = time.perf_counter()

    def on_change(self, _slot: int, changes: Mapping[str, Any]) -> None:
        self._channels_hz = changes.get("spectrum.channels", self._channels_hz)

    def on_report(self, report: Report) -> None:
        self._ended = time.perf_counter()
        self._slots += 1
        self._radio_time_s += report.duration_s
        for reading in report.readings:
            self._readings[self._channels_hz[reading.channel], reading.idle] += 1
        if report.peering is not None:
            self._peering = report.peering
            self._linked_slots += report.peering.linked
        if report.used is not None:
            self._power += 10 ** (report.power_db / 10)
            self._slots_sent += 1
        if report.truth is None:
            return
        self._best_returns += report.truth.best_return or 0.0
        if not report.readings:
            return
        self._known_slots += 1
        busy = report.truth.busy
        for reading in report.readings:
            self._sensed_busy[self._channels_hz[reading.channel]] += busy[reading.channel]
            self._sensed_idle += not busy[reading.channel]
        if report.used is not None:
            self._collisions[self._channels_hz[report.used.channel]] += busy[report.used.channel]
            self._idle_slots_used += not busy[report.used.channel]
            self._interrupted += report.truth.interrupted

    def on_result(self, result: FrameResult) -> None:
        self._outcomes[result.outcome] += 1
        self._methods[result.method] += 1
        if result.outcome == "ack":
            self._returns += self._capabilities.methods[result.method].rate
            self._acked_bytes += result.payload_bytes

    def figures(self) -> dict[str, Any]:
        frames = sum(self._outcomes.values())
        aired = frames - self._outcomes["fault"]
        methods = self._capabilities.methods
        figures = {
            "slots": self._slots,
            "frames": frames,
            "outcomes": dict(self._outcomes),
            "psr": ratio(self._outcomes["ack"], aired),
            "spectral_efficiency": ratio(self._returns, aired),
            "goodput_bps": ratio(8 * self._acked_bytes, self._radio_time_s),
            "methods": {
                methods[method].name: count for method, count in self._methods.most_common()
            },
            "radio_time_s": self._radio_time_s,
            "slots_per_second": ratio(self._slots, self._ended - self._started),
        }
        if self._readings:
            figures["read_busy_per_channel"] = [
                ratio(self._readings[n, False], self._readings[n, False] + self._readings[n, True])
                for n in self._channels_hz
            ]
        if self._peering:
            figures |= {
                "linked": self._linked_slots / self._slots,
                "counters": self._peering.counters,
            }
        if self._slots_sent:
            figures["mean_power_db"] = 10 * math.log10(self._power / self._slots_sent)
        if self._best_returns:
            figures["fraction_of_oracle"] = self._returns / self._best_returns
        if self._known_slots:
            sensed_busy = self._sensed_busy.total()
            figures |= {
                "collision_rate": ratio(self._collisions.total(), sensed_busy),
                "collision_rate_per_channel": [
                    ratio(self._collisions[channel], self._sensed_busy[channel])
                    for channel in self._channels_hz
                ],
                "mid_slot_collision_rate": ratio(self._interrupted, self._idle_slots_used),
                "idle_slots_used": self._idle_slots_used / self._slots,
                "idle_per_sensed": self._sensed_idle / (self._sensed_idle + sensed_busy),
            }
        return figures


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None

"""A run log of any length, folded into a few hundred stretches of time and its latest events."""

import itertools
import json
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cogradio.daemon.telemetry.run_log import changed
from cogradio.daemon.telemetry.score import ratio
from cogradio.engine.errors import InputError
from cogradio.engine.vocabulary import OUTCOMES
from cogradio.lab.report.reading import Header, Line, Method, read_log
from cogradio.lab.report.tally import Tally

_MOST_BINS = 320
_MOST_EVENTS = 200


class Event(NamedTuple):
    """Marks a config change, restart, gap or notice at its time in a run log."""

    time_s: float
    utc: str
    slot: int
    kind: str  # change, restart, gap or notice
    text: str


class History:
    """Its time is radio time from the first slot, with runs end to end: a wall clock may step."""

    def __init__(self, path: Path) -> None:
        self.header = Header("cogradio-run-log")
        self.config: dict[str, Any] = {}
        self.methods: dict[str, Method] = {}
        self.bins: dict[int, Tally] = {}
        self.bin_s = 1e-4
        self.span_s = 0.0
        self.segments = self.runs = self.damaged_lines = self.dropped_lines = self.event_count = 0
        # Apart, so that a flood of notices cannot push the changes out.
        self._changes, self._notices = (deque[Event](maxlen=_MOST_EVENTS) for _ in range(2))
        self._headers: list[Header] = []  # that await their first line
        self._last: Line | None = None
        self._tally = Tally()
        self._channels_hz: list[float] = []
        self._offset_s = self._slot_s = self._floor = 0.0
        for line in read_log(path, Line):
            if isinstance(line, Line):
                self._add(line)
            elif line is None:
                self.damaged_lines += 1
            else:
                self._headers.append(line)
        if self._last is None:
            raise InputError(f"{path} holds no slots")
        self.last_utc: str = self._last.utc
        self.span_s += self._slot_s or self.bin_s
        self.total: Tally = Tally.of(self.bins.values())
        slots = self.total.slots
        while self.span_s / self.bin_s > max(slots / 10, min(slots, 30)):
            self._widen_bins()
        self.events: list[Event] = sorted([*self._changes, *self._notices])

    def figures(self) -> dict[str, Any]:
        """Under `run`'s names, where it has them."""
        total = self.total
        returns = sum(total.count("ack", method=name) * m.rate for name, m in self.methods.items())
        return {
            "slots": total.slots,
            "frames": total.count(*OUTCOMES),
            "outcomes": {outcome: total.count(outcome) for outcome in OUTCOMES},
            "psr": total.psr(),
            "theta_min": total.theta_min,
            "spectral_efficiency": ratio(returns, total.count("ack", "nack", "timeout")),
            "goodput_bps": 8 * total.acked_bytes / self.span_s,
            "methods": total.methods,
            "radio_time_s": self.span_s,
            "snr_db": total.snr_db,
            "linked": ratio(total.linked_slots, total.peer_slots),
            "channels": [total.channel(hz) for hz in sorted({hz for hz, _ in total.channels})],
            "events": [event._asdict() for event in self.events],
            "runs": self.runs,
            "segments": self.segments,
            "dropped_lines": self.dropped_lines,
            "damaged_lines": self.damaged_lines,
        }

    def _add(self, line: Line) -> None:
        last = self._last
        if self._headers or last is None or line.slot != last.slot:
            self._begin_slot(line, last)
        self._last = line
        tally = self._tally
        if line.outcome and line.method:
            tally.frames[line.method, line.outcome] += 1
            if line.outcome == "ack":
                tally.acked_bytes += line.payload_bytes or 0
        snr_db = line.snr_db
        if snr_db is not None and -200 < snr_db < 200:
            tally.measured += 1
            tally.snr_sum += snr_db
            if snr_db < tally.snr_low:
                tally.snr_low = snr_db
            if snr_db > tally.snr_high:
                tally.snr_high = snr_db

    def _begin_slot(self, line: Line, last: Line | None) -> None:
        """A slot's further lines repeat its readings."""
        is_new_run = bool(self._headers) and not self._goes_on(self._headers[-1])
        if last is None or is_new_run or line.time_s < last.time_s:
            self._offset_s = self.span_s + self._slot_s - line.time_s
        elif line.slot == last.slot + 1:
            self._slot_s = line.time_s - last.time_s
        self.span_s = max(line.time_s + self._offset_s, self.span_s)
        if self._headers:
            self._take_headers(line, is_new_run)
        if line.changes:
            self._configure(changed(self.config, line.changes), line)
        for notice in line.notices:
            self._note(line, "notice", notice)

        while (index := int(self.span_s / self.bin_s)) >= _MOST_BINS:
            self._widen_bins()
        tally = self._tally = self.bins.get(index) or self.bins.setdefault(index, Tally(line.utc))
        tally.slots += 1
        tally.floor_sum += self._floor
        if line.linked is not None:
            tally.peer_slots += 1
            tally.linked_slots += line.linked
        if line.method:
            tally.channels[line.frequency_hz, "sent"] += 1
        for reading in line.readings:
            if reading.channel < len(self._channels_hz):
                hertz = self._channels_hz[reading.channel]
                tally.channels[hertz, "idle" if reading.idle else "busy"] += 1

    def _goes_on(self, header: Header) -> bool:
        return header.service and header.started == self.header.started

    def _take_headers(self, line: Line, is_new_run: bool) -> None:
        self.header = self._headers[-1]
        self.methods |= {method.name: method for method in self.header.methods}
        self.segments += len(self._headers)
        self.runs += is_new_run
        if lost := sum(header.dropped_lines for header in self._headers):
            self.dropped_lines += lost
            self._note(line, "gap", f"the disk did not take the {lost:,} lines before this")
        self._headers.clear()
        self._configure(self.header.config, line, is_new_run)

    def _configure(self, config: dict[str, Any], line: Line, is_new_run: bool = False) -> None:
        before, after = dict(flatten(self.config)), dict(flatten(config))
        differences = [
            f"{key}: {as_text(before.get(key))} → {as_text(after.get(key))}"
            for key in before | after
            if before.get(key) != after.get(key)
        ]
        if before and is_new_run:
            self._note(line, "restart", "\n".join([f"{self.header.start} start", *differences]))
        elif before and differences:
            self._note(line, "change", "\n".join(differences))
        self.config = config
        try:
            self._floor = float(after.get("link.theta_min") or 0)
            self._channels_hz = [float(hertz) for hertz in after.get("spectrum.channels") or ()]
        except (TypeError, ValueError) as error:
            raise InputError(f"the log's config at slot {line.slot} is damaged: {error}") from None

    def _note(self, line: Line, kind: str, text: str) -> None:
        self.event_count += 1
        events = self._notices if kind == "notice" else self._changes
        events.append(Event(self.span_s, line.utc, line.slot, kind, text))

    def _widen_bins(self) -> None:
        self.bin_s *= 2
        pairs = itertools.groupby(self.bins.items(), lambda item: item[0] // 2)
        self.bins = {index: Tally.of(tally for _, tally in pair) for index, pair in pairs}


def flatten(config: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in config.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value


def as_text(value: Any) -> str:
    """
    >>> as_text([905e6, 0.8, "auto", None])
    '[905M, 0.8, auto, unset]'
    """
    if isinstance(value, list):
        return f"[{', '.join(map(as_text, value))}]"
    if isinstance(value, float) and value >= 1e6:
        return f"{value / 1e6:.12g}M"
    return value if isinstance(value, str) else "unset" if value is None else json.dumps(value)

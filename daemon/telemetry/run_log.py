"""The run log: JSON Lines, with a header and then a line for each frame or silent slot, in order.

    with FileIO(path, "w") as file:               # an experiment's: whole, and never trimmed
    with Segments(path, cap_bytes) as file:       # or a service's: see run_log_segments
        run_log = RunLog(file, config, capabilities, seed, start="warm")
        ...                                       # as an Observer, and `on_change`
        run_log.finish()

Whatever else happens rides on a slot's first line, so that no reader meets another kind of line.
"""

from __future__ import annotations

import platform
import time
from collections import deque
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from importlib.metadata import version
from io import FileIO
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec import Struct

from cogradio.daemon.telemetry.run_log_segments import Segments
from cogradio.engine.errors import printable
from cogradio.engine.vocabulary import Capabilities, FrameResult, Measurements, Reading, Report
from cogradio.flowgraphs.host.output_files import append_whole

if TYPE_CHECKING:  # a log's readers have no need of it
    from cogradio.daemon.config.plan import Config

FORMAT = "cogradio-run-log"
FORMAT_VERSION = 1
# Slots after which feedback is given up, as when its radio has died. A scenario can delay it most.
_MOST_HELD, _MOST_HELD_WITH_PEER = 4096, 128
# A service's log takes so many reports and results together, which is quicker, or so many seconds.
_BATCH, _BATCH_S = 64, 0.01
_UNMEASURED = Measurements()

_encoder = msgspec.json.Encoder(enc_hook=str)


class _Line(Struct, omit_defaults=True, gc=False):
    slot: int
    time_s: float
    utc: datetime
    channel: int
    frequency_hz: float
    method: str | None
    outcome: str | None
    frame_id: int | None
    payload_bytes: int | None
    snr_db: float | None
    eigen_spread_db: float | None
    effective_snr_db: dict[str, float]
    readings: tuple[Reading, ...]
    linked: bool | None = None
    power_db: float = 0.0
    changes: dict[str, Any] | None = None
    notices: tuple[str, ...] | None = None


class _Slot(Struct, gc=False):
    report: Report
    utc: datetime
    channels_hz: tuple[float, ...]
    changes: dict[str, Any] | None
    results: list[FrameResult]


class RunLog:
    """Writes a run as JSON Lines: a header, then a line for each frame or silent slot."""

    def __init__(
        self,
        file: FileIO | Segments,
        config: Config,
        capabilities: Capabilities,
        seed: int,
        start: Literal["cold", "warm"] = "cold",
    ) -> None:
        self._file = file
        self._channels_hz = capabilities.channels_hz
        self._names = [method.name for method in capabilities.methods]
        self._held = deque[_Slot]()  # from the oldest slot that awaits an outcome
        self._results: dict[int, list[FrameResult]] = {}  # theirs, by slot
        self._most_held = _MOST_HELD_WITH_PEER if capabilities.has_peer else _MOST_HELD
        self._batch_s = _BATCH_S if isinstance(file, Segments) else 0.0
        self._written_s = 0.0
        self._news: list[tuple[Report, float] | FrameResult] = []
        self._coming: list[tuple[int, dict[str, Any]]] = []
        software = {name: version(name) for name in ("cogradio", "numpy", "scipy", "numba")}
        self._header = _plain({
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "software": software | {"python": platform.python_version()} | capabilities.software,
            "config": _own_part(config),
            "seed": seed,
            "start": start,
            "started": datetime.now(timezone.utc),
            "waveform": capabilities.waveform,
            "sample_rate": capabilities.sample_rate,
            "methods": capabilities.methods,
        })  # fmt: skip
        if isinstance(file, Segments):
            file.begin(self._header)
        else:
            append_whole(file, _encoder.encode(self._header) + b"\n")

    def on_change(self, slot: int, changes: Mapping[str, Any]) -> None:
        """The config differs from `slot` on, which has not been reported yet.

        `changes` holds resolved values by dotted key, as in {"link.theta_min": 0.8}. From then on,
        channels are numbered by "spectrum.channels" (in Hz), if that is among them.
        """
        self._coming.append((slot, _plain(dict(changes))))

    def on_report(self, report: Report) -> None:
        now_s = time.time()
        self._news.append((report, now_s))
        if len(self._news) >= _BATCH or abs(now_s - self._written_s) >= self._batch_s:
            self._written_s = now_s
            self._catch_up()
            self._write(is_last=False)

    def on_result(self, result: FrameResult) -> None:
        self._news.append(result)

    def finish(self) -> None:
        """Write what is held. A frame whose radio died before its feedback came has no outcome."""
        self._catch_up()
        self._write(is_last=True)

    def _catch_up(self) -> None:
        for news in self._news:
            if isinstance(news, tuple):
                self._hold(*news)
            elif news.slot in self._results:
                self._results[news.slot].append(news)
        self._news.clear()

    def _hold(self, report: Report, now_s: float) -> None:
        held = self._held
        changes = None
        if held and report.slot <= held[-1].report.slot:  # a new radio counts from 0 again
            self._write(is_last=True)
        while self._coming and self._coming[0][0] <= report.slot:
            changes = (changes or {}) | self._coming.pop(0)[1]
            self._channels_hz = tuple(changes.get("spectrum.channels") or self._channels_hz)
        results = self._results[report.slot] = []
        utc = datetime.fromtimestamp(now_s, timezone.utc)
        held.append(_Slot(report, utc, self._channels_hz, changes, results))

    def _write(self, is_last: bool) -> None:
        held = self._held
        file = self._file
        lines = list[_Line]()
        while held and (is_last or self._oldest_is_due()):
            slot = held.popleft()
            del self._results[slot.report.slot]
            lines += self._lines(slot)
            if slot.changes and isinstance(file, Segments):
                file.write(_encoder.encode_lines(lines))
                config = changed(self._header["config"], slot.changes)
                lines = []
                self._header = self._header | {"config": config}
                file.amend(self._header)
        if not lines:
            return
        if isinstance(file, Segments):
            file.write(_encoder.encode_lines(lines))
        else:
            append_whole(file, _encoder.encode_lines(lines))

    def _oldest_is_due(self) -> bool:
        """The newest slot's results are always still to come."""
        oldest = self._held[0]
        count = len(self._held)
        awaits_outcome = oldest.report.used is not None and not oldest.results
        return count > (self._most_held if awaits_outcome else 1)

    def _lines(self, slot: _Slot) -> Iterator[_Line]:
        report = slot.report
        changes = slot.changes
        notices = slot.report.notices or None
        for result in slot.results or (None,):
            sent = result or report.used
            channel = sent.channel if sent else report.readings[0].channel if report.readings else 0
            measured = result.measurements if result else _UNMEASURED
            yield _Line(
                report.slot, report.time_s, slot.utc, channel, slot.channels_hz[channel],
                self._names[sent.method] if sent else None,
                result.outcome if result else None,
                result.frame_id if result else None,
                result.payload_bytes if result else None,
                measured.snr_db, measured.eigen_spread_db, measured.effective_snr_db,
                report.readings, report.peering.linked if report.peering else None,
                report.power_db, changes, notices,
            )  # fmt: skip
            changes = notices = None


def changed(config: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A header's config, after a line's changes."""
    for key, value in changes.items():
        name, dot, rest = key.partition(".")
        section = config.get(name) if isinstance(config.get(name), dict) else None
        config = config | {name: changed(section or {}, {rest: value}) if dot else value}
    return config


def _plain(value: Any) -> Any:
    return msgspec.json.decode(_encoder.encode(printable(msgspec.to_builtins(value, enc_hook=str))))


def _own_part(config: Config) -> Config | dict[str, Any]:
    """A radio that runs apart has a config of its own, which this one must not be taken for."""
    if config.radio.endpoint is None:
        return config
    radio = {"endpoint": config.radio.endpoint}
    return msgspec.structs.asdict(config) | {"radio": radio, "scenario": None}

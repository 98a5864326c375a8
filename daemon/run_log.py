"""The run log: JSON Lines, with a header and then a line for each frame or silent slot, in
order."""

import platform
from collections.abc import Sequence
from datetime import datetime, timezone
from importlib.metadata import version
from typing import Any, BinaryIO, NamedTuple

import msgspec

from cogradio.daemon.config import Config
from cogradio.engine.vocabulary import Capabilities, FrameResult, Measurements, Report

FORMAT_VERSION = 1

_encode = msgspec.json.Encoder(enc_hook=str).encode


class _Slot(NamedTuple):
    report: Report
    utc: datetime
    results: list[FrameResult]


class RunLog:
    def __init__(
        self, file: BinaryIO, config: Config, capabilities: Capabilities, seed: int
    ) -> None:
        self._file, self._capabilities = file, capabilities
        self._held: dict[int, _Slot] = {}  # from the oldest slot whose frame has no outcome yet
        software = {name: version(name) for name in ("cogradio", "numpy", "scipy", "numba")}
        self._write({
            "format": "cogradio-run-log",
            "format_version": FORMAT_VERSION,
            "software": software | {"python": platform.python_version()} | capabilities.software,
            "config": _own_part(config),
            "seed": seed,
            "start": "cold",
            "waveform": capabilities.waveform,
            "sample_rate": capabilities.sample_rate,
            "methods": capabilities.methods,
        })  # fmt: skip

    def on_report(self, report: Report) -> None:
        self._write_settled()
        self._held[report.slot] = _Slot(report, datetime.now(timezone.utc), [])

    def on_result(self, result: FrameResult) -> None:
        self._held[result.slot].results.append(result)

    def finish(self) -> None:
        """Write what is held. A frame whose radio died before its feedback came has no outcome."""
        for slot in self._held.values():
            self._write_slot(slot)
        self._held.clear()

    def _write_settled(self) -> None:
        for number, slot in list(self._held.items()):
            if slot.report.used is not None and not slot.results:
                return
            self._write_slot(self._held.pop(number))

    def _write_slot(self, slot: _Slot) -> None:
        report = slot.report
        results: Sequence[FrameResult | None] = slot.results or (None,)
        for result in results:
            sent = result or report.used
            channel = sent.channel if sent else report.readings[0].channel if report.readings else 0
            self._write({
                "slot": report.slot,
                "time_s": report.time_s,
                "utc": slot.utc,
                "channel": channel,
                "frequency_hz": self._capabilities.channels_hz[channel],
                "method": sent and self._capabilities.methods[sent.method].name,
                "outcome": result and result.outcome,
                "frame_id": result and result.frame_id,
                "payload_bytes": result and result.payload_bytes,
                **msgspec.structs.asdict(result.measurements if result else Measurements()),
                "readings": report.readings,
            })  # fmt: skip

    def _write(self, line: dict[str, Any]) -> None:
        self._file.write(_encode(line) + b"\n")
        self._file.flush()


def _own_part(config: Config) -> Config | dict[str, Any]:
    """A radio that runs apart has a config of its own, which this one must not be taken for."""
    if config.radio.endpoint is None:
        return config
    return msgspec.structs.asdict(config) | {
        "radio": {"endpoint": config.radio.endpoint},
        "scenario": None,
    }

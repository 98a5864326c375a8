"""A running link at a glance: live on a terminal, and as plain lines elsewhere."""

import contextlib
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from msgspec import structs
from rich.console import Console
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from cogradio.engine.link.settings import LinkSettings
from cogradio.engine.units import mhz
from cogradio.engine.vocabulary import Capabilities, Choice, FrameResult, Reading, Report

if TYPE_CHECKING:
    from cogradio.daemon.session import LiveViewFactory

_BARS = "▁▂▃▄▅▆▇█"
_HISTORY = 40
_LIVE_PERIOD_S = 0.5
_PSR_FRAMES = 200
_BUSY_SLOTS = 500
_MOST_CHANNELS = 12
_SHOWN = ("policy", "theta_min")


class LinkView:
    """A slot only adds to the recent past, which is worked out and shown now and then."""

    def __init__(self, link: LinkSettings, capabilities: Capabilities, live: Live | None) -> None:
        self._link = link
        self._capabilities = capabilities
        self._live = live
        self._period_s = _LIVE_PERIOD_S if live else 1.0
        self._due = time.monotonic() + self._period_s
        self._channels_hz = capabilities.channels_hz
        self._slots: deque[tuple[tuple[Reading, ...], Choice | None]] = deque(maxlen=_BUSY_SLOTS)
        self._frames: deque[FrameResult] = deque(maxlen=_PSR_FRAMES)
        self._history: deque[tuple[float, float, float, float]] = deque(maxlen=_HISTORY)
        self._snr_db = 0.0
        self._method = capabilities.methods[0]
        self._bytes = 0
        self._span_s = 0.0

    def on_change(self, _slot: int, changes: Mapping[str, Any]) -> None:
        shown = {key: changes[f"link.{key}"] for key in _SHOWN if f"link.{key}" in changes}
        self._link = structs.replace(self._link, **shown)
        if changes.get("spectrum.channels", self._channels_hz) != self._channels_hz:
            self._channels_hz = changes["spectrum.channels"]
            self._slots.clear()

    def on_result(self, result: FrameResult) -> None:
        if result.outcome == "ack":
            self._bytes += result.payload_bytes
        if result.outcome != "fault":
            self._frames.append(result)

    def on_report(self, report: Report) -> None:
        self._span_s += report.duration_s
        self._slots.append((report.readings, report.used))
        if time.monotonic() >= self._due and self._span_s:
            self._due = time.monotonic() + self._period_s
            self._sum_up()
            if self._live:
                self._live.update(self._panel(report.time_s))
            else:
                print(self._line(report.time_s), flush=True)

    def _sum_up(self) -> None:
        for frame in self._frames:
            self._method = self._capabilities.methods[frame.method]
            if frame.measurements.snr_db is not None:
                self._snr_db = frame.measurements.snr_db
        psr = _mean([frame.outcome == "ack" for frame in self._frames])
        goodput = 8e-6 * self._bytes / self._span_s
        self._history.append((self._snr_db, self._method.rate, psr, goodput))
        self._bytes = 0
        self._span_s = 0.0

    def _read_busy(self) -> list[list[bool]]:
        """For each channel that is shown."""
        by_channel: list[list[bool]] = [[] for _ in self._channels_hz]
        for readings, _ in self._slots:
            for reading in readings:
                by_channel[reading.channel].append(not reading.idle)
        return by_channel[:_MOST_CHANNELS]

    def _activity(self, channel: int) -> Text:
        marks = ""
        for readings, used in list(self._slots)[-_HISTORY:]:
            read = ("·" if each.idle else "x" for each in readings if each.channel == channel)
            marks += "█" if used and used.channel == channel else next(read, " ")
        text = Text(marks.rjust(_HISTORY), "green")
        text.highlight_words("x", "red")
        return text

    def _line(self, time_s: float) -> str:
        snr_db, _, psr, goodput = self._history[-1]
        busy = " ".join(f"{_mean(sensed):4.0%}" for sensed in self._read_busy())
        return (
            f"{time_s:5.1f} s  SNR {snr_db:4.1f} dB  {self._method.name:26}  PSR {psr:.2f}"
            f" (θ_min {self._link.theta_min:g})  goodput {goodput:5.2f} Mbit/s  busy {busy}"
        )

    def _panel(self, time_s: float) -> Panel:
        snr_db, rate, psr, goodput = zip(*self._history, strict=True)
        floor = self._link.theta_min
        fastest = max(method.rate for method in self._capabilities.methods)
        table = Table.grid(padding=(0, 1))
        for width in (8, 26, _HISTORY):
            table.add_column(min_width=width, no_wrap=True)
        table.add_row("SNR", f"{snr_db[-1]:.1f} dB", _sparkline(snr_db, 0, 35, "cyan"))
        table.add_row("method", Text(self._method.name), _sparkline(rate, 0, fastest, "magenta"))
        colour = "green" if psr[-1] >= floor else "red"
        table.add_row(
            "PSR",
            f"[{colour}]{psr[-1]:.3f}[/]  θ_min {floor:g}",
            _sparkline(psr, 2 * floor - 1, 1, colour),
        )
        table.add_row(
            "goodput", f"{goodput[-1]:.2f} Mbit/s", _sparkline(goodput, 0, max(goodput), "yellow")
        )
        table.add_row()
        for channel, sensed in enumerate(self._read_busy()):
            busy = f"read busy {_mean(sensed):.0%}" if sensed else "not sensed"
            hertz = self._channels_hz[channel]
            table.add_row(mhz(hertz), busy, self._activity(channel))
        title = f"cogradio · {self._link.policy} · {time_s:.1f} s"
        key = "█ sent   x busy   · idle"
        return Panel(table, title=title, subtitle=key, expand=False, padding=0)


def watch(link: LinkSettings) -> "LiveViewFactory":
    @contextlib.contextmanager
    def watcher(capabilities: Capabilities) -> Iterator[LinkView]:
        console = Console()
        display = Live(console=console, refresh_per_second=1 / _LIVE_PERIOD_S)
        with display if console.is_terminal else contextlib.nullcontext() as live:
            yield LinkView(link, capabilities, live)

    return watcher


def _mean(flags: list[bool]) -> float:
    return sum(flags) / max(len(flags), 1)


def _sparkline(values: Iterable[float], low: float, high: float, colour: str) -> Text:
    levels = (int((value - low) / ((high - low) or 1) * len(_BARS)) for value in values)
    return Text("".join(_BARS[min(max(level, 0), len(_BARS) - 1)] for level in levels), colour)

"""The chart: SNR, method, PSR and channels on one time axis, as SVG that needs no script."""

import itertools
import math
from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element

from cogradio.daemon.telemetry.score import ratio
from cogradio.engine.units import mhz
from cogradio.engine.vocabulary import OUTCOMES
from cogradio.lab.report.history import History
from cogradio.lab.report.markup import clock, duration, shown, tag, time_unit
from cogradio.lab.report.tally import Tally

_WIDTH = 1100
_LEFT = 84
_RIGHT = 1080
_PANEL = 96
_HEADING = 40
_STRIP = 14
_MOST_STRIPS = 16
_COLOURS = 5

Scale = Callable[[float], float]


class Timeline:
    """Draws a run's SNR, methods, PSR and channel use on one time axis, as SVG."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._bins = history.bins
        self.svg = tag("svg", role="img", aria_label="The link over time")
        self._y = 4.0
        if history.total.measured:
            self._draw_snr()
        if history.total.frames:
            self._draw_methods()
            self._draw_psr()
        self._draw_strips()
        self._draw_axis()
        self._draw_events()
        self._draw_readouts()
        self.svg.set("viewBox", f"0 0 {_WIDTH} {self._y + 42}")

    def _draw_snr(self) -> None:
        total = self._history.total
        y = self._panel("SNR, dB", total.snr_low, total.snr_high, {"mean": "snr", "range": "band"})
        for index, tally in self._bins.items():
            if tally.measured:
                top = y(tally.snr_high)
                self._cell("band", index, top, y(tally.snr_low) - top)
        self._line("snr", y, lambda tally: tally.snr_db)

    def _draw_methods(self) -> None:
        history = self._history
        known = {n: history.methods[n] for n in history.total.methods if n in history.methods}
        key = {each.mode: colour_of(history, name) for name, each in known.items()}
        fastest = max((each.rate for each in known.values()), default=1)
        y = self._panel("Method, bits per subcarrier use", 0, fastest, key)
        for index, tally in self._bins.items():
            frames = tally.count(*OUTCOMES)
            for name, count in tally.methods.items():
                if name in known and count >= 0.02 * frames:
                    top = y(known[name].rate) - 2.5
                    colour = key[known[name].mode]
                    self._cell(colour, index, top, 5, math.sqrt(count / frames))

    def _draw_psr(self) -> None:
        psrs = [psr for tally in self._bins.values() if (psr := tally.psr()) is not None]
        floors = [tally.theta_min for tally in self._bins.values() if tally.theta_min]
        key = {"PSR": "psr", "θ_min": "floor", "below it": "short"}
        y = self._panel("Packet success rate", min(0.8, *psrs, *floors, 1), 1, key)
        for index, tally in self._bins.items():
            if (psr := tally.psr()) is not None and psr < tally.theta_min:
                self._cell("short", index, y(tally.theta_min), y(psr) - y(tally.theta_min))
        self._line("floor", y, lambda tally: tally.theta_min or None)
        self._line("psr", y, Tally.psr)

    def _draw_strips(self) -> None:
        total = self._history.total
        by_use = sorted(total.channels, key=lambda key: -total.channels[key])
        channels = list(dict.fromkeys(hertz for hertz, _ in by_use))
        some = f", the {_MOST_STRIPS} most visited" * (len(channels) > _MOST_STRIPS)
        self._heading(f"Channels{some}", {"sent on": "sent", "read busy": "busy"})
        for hertz in sorted(channels[:_MOST_STRIPS]):
            self._strip(
                mhz(hertz),
                sent=lambda tally, hz=hertz: tally.channel(hz)["slots_used"] / tally.slots,
                busy=lambda tally, hz=hertz: tally.channel(hz)["read_busy"],
            )
        if total.peer_slots:
            self._strip("peer lost", busy=lambda t: ratio(t.peer_slots - t.linked_slots, t.slots))
        if total.count("fault"):
            self._strip("host faults", busy=lambda t: ratio(t.count("fault"), t.count(*OUTCOMES)))

    def _strip(self, label: str, **shares: Callable[..., float | None]) -> None:
        self._add("text.tick", label, x=_LEFT - 8, y=self._y + 11, text_anchor="end")
        self._add("rect.track", x=_LEFT, y=self._y, width=_RIGHT - _LEFT, height=_STRIP)
        height = _STRIP / len(shares)
        for row, (kind, share_of) in enumerate(shares.items()):
            for index, tally in self._bins.items():
                if share := share_of(tally):
                    self._cell(kind, index, self._y + row * height, height, 0.1 + 0.9 * share)
        self._y += _STRIP + 8

    def _draw_axis(self) -> None:
        history = self._history
        size, unit = time_unit(history.span_s)
        step = _round_step(history.span_s / size / 7)
        for tick in range(int(history.span_s / size / step) + 1):
            time_s = tick * step * size
            place = {"x": self._x(time_s), "text_anchor": "middle"}
            self._add("text.tick", f"{tick * step:g} {unit}", y=self._y + 14, **place)
            tally = self._bins.get(int(time_s / history.bin_s))
            if tally and (history.header.service or size > 1):
                self._add("text.tick", clock(tally.utc)[5:16], y=self._y + 29, **place)

    def _draw_events(self) -> None:
        for number, event in enumerate(self._history.events, start=1):
            if event.kind != "notice":
                x = self._x(event.time_s)
                self._add("line.event", x1=x, x2=x, y1=_HEADING, y2=self._y)
                label = tag("text", str(number), x=x, y=12, text_anchor="middle")
                pin = tag("title", event.text), tag("circle", cx=x, cy=8, r=8), label
                self._add("a.pin", *pin, href=f"#event-{number}")

    def _draw_readouts(self) -> None:
        for index, tally in self._bins.items():
            time_s = index * self._history.bin_s
            rows = (
                f"{duration(time_s)} · {clock(tally.utc)} UTC",
                f"SNR {shown(tally.snr_db, '{:.1f} dB')} · PSR {shown(tally.psr(), '{:.3f}')}",
                f"mostly {next(iter(tally.methods), 'silent')}",
                f"{tally.count(*OUTCOMES):,} frames in {tally.slots:,} slots",
            )
            x = self._x(time_s)
            end = self._x(time_s + self._history.bin_s)
            left = end + 8 if x < _WIDTH / 2 else x - 268
            texts = (tag("text", row, x=left + 10, y=66 + 17 * n) for n, row in enumerate(rows))
            box = tag("g", tag("rect", x=left, y=46, width=260, height=82, rx=6), *texts)
            column = tag("rect", x=x, y=_HEADING, width=end - x, height=self._y - _HEADING)
            self._add("g.readout", column, box)

    def _panel(self, title: str, low: float, high: float, key: dict[str, str]) -> Scale:
        self._heading(title, key)
        step = _round_step((high - low or 1) / 4)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        bottom = self._y = self._y + _PANEL

        def y(value: float) -> float:
            return bottom - _PANEL * (value / step - first) / (last - first)

        for value in (step * tick for tick in range(first, last + 1)):
            self._add("line.grid", x1=_LEFT, x2=_RIGHT, y1=y(value), y2=y(value))
            self._add("text.tick", f"{value:g}", x=_LEFT - 8, y=y(value) + 4, text_anchor="end")
        return y

    def _heading(self, title: str, key: dict[str, str]) -> None:
        self._y += _HEADING
        self._add("text.title", title, x=_LEFT, y=self._y - 10)
        entries = [
            part
            for label, kind in key.items()
            for part in (tag(f"tspan.{kind}", "■ ", dx=14), tag("tspan", label))
        ]
        self._add("text.tick", *entries, x=_RIGHT, y=self._y - 10, text_anchor="end")

    def _line(self, kind: str, y: Scale, value_of: Callable[[Tally], float | None]) -> None:
        """It breaks where there is nothing to show."""
        bin_s = self._history.bin_s
        steps = []
        values = (
            (n, n in self._bins and value_of(self._bins[n])) for n in range(max(self._bins) + 1)
        )
        for known, run in itertools.groupby(values, lambda pair: isinstance(pair[1], float)):
            points = (f"{self._x((n + 0.5) * bin_s):.1f},{y(value or 0):.1f}" for n, value in run)
            steps.append(f"M{' '.join(points)}h0" if known else "")
        self._add(f"path.{kind}", d="".join(steps))

    def _cell(self, kind: str, index: int, y: float, height: float, share: float = 1) -> None:
        x, end = (self._x(edge * self._history.bin_s) for edge in (index, index + 1))
        self._add(f"rect.{kind}", x=x, y=y, width=end - x, height=height, opacity=round(share, 2))

    def _x(self, time_s: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * min(time_s / self._history.span_s, 1), 1)

    def _add(self, name: str, *content: Element | str, **attributes: Any) -> None:
        self.svg.append(tag(name, *content, **attributes))


def colour_of(history: History, method: str) -> str:
    """The CSS class of its mode."""
    modes = list(dict.fromkeys(each.mode for each in history.methods.values()))
    known = history.methods.get(method)
    return f"mode{modes.index(known.mode) % _COLOURS if known else 0}"


def _round_step(least: float) -> float:
    power = 10 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least * 0.999)

"""The page around the chart. It holds no script, and its policy forbids it to load anything."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

from cogradio.engine.units import mhz
from cogradio.lab.report.history import History, as_text, flatten
from cogradio.lab.report.markup import clock, duration, shown, tag
from cogradio.lab.report.timeline import Timeline, colour_of

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_FIRST_ROWS = 8


def render(history: History, name: str) -> str:
    figures = history.figures()
    settings = dict(flatten(history.config))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name} · cogradio"),
        tag("style", Path(__file__).with_name("page.css").read_text(encoding="utf-8")),
    )
    named = {"radio": "radio.profile", "link": "link.policy", "spectrum": "spectrum.policy"}
    about = [f"{clock(history.total.utc)} to {clock(history.last_utc)} UTC"]
    about += [f"{label} {settings[key]}" for label, key in named.items() if key in settings]
    header = history.header
    listed = [*settings.items(), ("seed", header.seed), *header.software.items()]
    body = tag(
        "body",
        tag("header", tag("h1", name), tag("p", " · ".join(about))),
        *(tag("p.warning", text) for text in warnings(history)),
        tag("div.tiles", *_tiles(figures)),
        tag("section.chart", Timeline(history).svg),
        tag("div.pair", _methods(history, figures), _channels(figures)),
        _events(history),
        tag(
            "details",
            tag("summary", "Config at the end, and software"),
            _table(("key", "value"), ((key, as_text(value)) for key, value in listed)),
        ),
    )
    page = tostring(tag("html", head, body, lang="en"), encoding="unicode", method="html")
    return f"<!doctype html>\n{page}\n"


def warnings(history: History) -> Iterator[str]:
    if history.damaged_lines:
        yield f"Lines left out as cut short or damaged: {history.damaged_lines:,}."
    if history.dropped_lines:
        yield f"Lines that the disk did not take: {history.dropped_lines:,}."


def _tiles(figures: dict[str, Any]) -> Iterator[Element]:
    def tile(label: str, value: str, note: str, state: str = "") -> Element:
        return tag(f"div.{state}", tag("span", label), tag("b", value), tag("small", note))

    psr = figures["psr"]
    floor = figures["theta_min"]
    faults = figures["outcomes"]["fault"]
    note = "no floor" if psr is not None else "no frames"
    state = ""
    if psr is not None and floor:
        state = "good" if psr >= floor else "bad"
        note = f"{'holds' if psr >= floor else 'below'} θ_min (mean {floor:.3g})"
    yield tile("Packet success rate", shown(psr, "{:.3f}"), note, state)
    efficiency = shown(figures["spectral_efficiency"], "{:.2f} bits per subcarrier")
    kbps = figures["goodput_bps"] / 1e3
    goodput = f"{kbps:.3g} kbit/s" if kbps < 999 else f"{kbps / 1e3:.3g} Mbit/s"
    yield tile("Goodput", goodput, efficiency)
    yield tile("Mean SNR", shown(figures["snr_db"], "{:.1f} dB"), "as fed back")
    runs = f" in {figures['runs']} runs" * (figures["runs"] > 1)
    yield tile("Radio time", duration(figures["radio_time_s"]), f"{figures['slots']:,} slots{runs}")
    state = "bad" * (faults > 0.01 * figures["frames"])
    yield tile("Host faults", f"{faults:,}", f"of {figures['frames']:,} frames", state)
    if figures["linked"] is not None:
        yield tile("Linked", f"{figures['linked']:.1%}", "of the slots")


def _methods(history: History, figures: dict[str, Any]) -> Element:
    rows = [
        (
            name,
            _bar(count / figures["frames"], colour_of(history, name)),
            f"{count:,}",
            shown(history.total.psr(name), "{:.3f}"),
        )
        for name, count in figures["methods"].items()
    ]
    return _section("Methods", ("method", "share", "frames", "PSR"), rows)


def _channels(figures: dict[str, Any]) -> Element:
    rows = [
        (
            mhz(each["frequency_hz"]),
            _bar(each["slots_used"] / figures["slots"], "sent"),
            _bar(each["read_busy"], "busy") if each["sensed"] else "not sensed",
            f"{each['sensed']:,}",
        )
        for each in figures["channels"]
    ]
    return _section("Channel occupancy", ("channel", "slots sent on", "read busy", "sensed"), rows)


def _events(history: History) -> Element:
    rows = [
        (tag("b", str(n), id=f"event-{n}"), duration(each.time_s), clock(each.utc),
         f"{each.slot:,}", each.kind, tag("code", each.text))
        for n, each in enumerate(history.events, start=1)
    ]  # fmt: skip
    title = "Config changes and events"
    if history.event_count > len(rows):
        title += f": the last {len(rows)} of {history.event_count:,}"
    table = _table(("", "at", "UTC", "slot", "kind", "what"), rows) if rows else tag("p", "None.")
    return tag("section.events", tag("h2", title), table)


def _section(title: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> Element:
    section = tag("section", tag("h2", title), _table(columns, rows[:_FIRST_ROWS]))
    if rest := rows[_FIRST_ROWS:]:
        section.append(tag("details", tag("summary", f"{len(rest)} more"), _table(columns, rest)))
    return section


def _table(columns: Sequence[str], rows: Iterable[Sequence[Element | str]]) -> Element:
    lines = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", tag("tr", *(tag("th", column) for column in columns)), *lines)


def _bar(share: float, colour: str) -> Element:
    return tag(
        "span.bar", f"{share:.1%}", tag("span", tag(f"i.{colour}", style=f"width:{share:.1%}"))
    )

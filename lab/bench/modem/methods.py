"""Every mode, from the lowest MCS to the highest, beside GNU Radio's 1×1 uncoded QPSK.

The figure is samples of each antenna per CPU second. Receivers run in a flowgraph.
"""

import bisect
from collections.abc import Callable

import numpy as np

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.modem.formats import (
    MAX_PAYLOAD_BYTES,
    MODES,
    SISO,
    Format,
    offered_methods,
)
from cogradio.flowgraphs.modem.framing import symbols_needed
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.numerology import MAX_PAYLOAD_SYMBOLS
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.lab.bench.harness.result import Row, per_cpu_second, side_by_side
from cogradio.lab.bench.modem.receiver import in_flowgraph
from cogradio.lab.bench.peers import gr_ofdm
from cogradio.lab.bench.peers.signals import MCS_RANGE, on_air

_TARGET = 2.0
_SHORT_OCTETS, _STOCK_OCTETS = 40, 1500  # long frames suit the stock modem best
_DISTINCT_FRAMES = 20
_SAMPLES = 2_000_000
_UNIT = "MS per CPU second"


def measure() -> list[Row]:
    rng = np.random.default_rng(0)
    payloads = [rng.bytes(_STOCK_OCTETS) for _ in range(10 * _DISTINCT_FRAMES)]
    stock_air = on_air(gr_ofdm.frames(payloads), rng)
    cases = {
        f"{mode}-{mcs}-{size}": _Case(form := Format.named(f"{mode}-{mcs}"), length(form), rng)
        for mode in MODES
        for mcs in MCS_RANGE
        for size, length in (("short", lambda _: _SHORT_OCTETS), ("long", _longest))
    }
    forms = [Format.named(method.name) for method in offered_methods(2, 2)]
    offered = [_Case(form, form.standard_length, rng) for form in forms]

    def stock_receiver() -> float:
        return 1e-6 * stock_air.size / gr_ofdm.receive(stock_air, _STOCK_OCTETS)[1]

    *every, stock = side_by_side(*(case.receive for case in offered), stock_receiver, rounds=3)
    slowest = f"{_UNIT}, with {forms[np.argmin(every)].name}"
    with gr_ofdm.snug_buffers(_STOCK_OCTETS) as call:
        return [
            Row.more("receive-slowest-2x2", min(every), stock, _TARGET, slowest),
            *_rows(
                {f"receive-{name}": case.receive for name, case in cases.items()}, stock_receiver
            ),
            *_rows(
                {f"transmit-{name}": per_cpu_second(case.transmit) for name, case in cases.items()},
                lambda: 1e-6 * np.divide(*call(gr_ofdm.transmit, payloads)),
            ),
        ]


def _rows(sides: dict[str, Callable[[], float]], peer: Callable[[], float]) -> list[Row]:
    *figures, stock = side_by_side(*sides.values(), peer, rounds=3)
    return [
        Row.more(name, ours, stock, _TARGET, _UNIT)
        for name, ours in zip(sides, figures, strict=True)
    ]


def _longest(form: Format) -> int:
    lengths = range(1, MAX_PAYLOAD_BYTES + 1)
    return bisect.bisect(lengths, MAX_PAYLOAD_SYMBOLS, key=lambda n: symbols_needed(n, *form))


class _Case:
    def __init__(self, form: Format, length: int, rng: np.random.Generator) -> None:
        self._header = DataHeader(1, 2, 0, 0, *form, length)
        self._antennas = 1 if form.mode == SISO else 2
        self._payloads = [rng.bytes(length) for _ in range(_DISTINCT_FRAMES)]
        frames = [data_frame(self._header, each, self._antennas) for each in self._payloads]
        self._air = on_air(frames, rng)
        self._laps = _SAMPLES // self._air.shape[1] + 1

    def transmit(self) -> float:
        frames = (
            data_frame(self._header, each, self._antennas) for each in self._payloads * self._laps
        )
        return 1e-6 * sum(frame.shape[1] for frame in frames)

    def receive(self) -> float:
        intact, seconds = in_flowgraph(self._air, self._laps)
        if intact != self._laps * _DISTINCT_FRAMES:
            raise RadioError(f"{self._header.format.name} lost frames, so its speed means nothing")
        return 1e-6 * self._laps * self._air.shape[1] / seconds

"""Our transmitter beside GNU Radio's `ofdm_tx` and liquid-dsp's `ofdmflexframegen`.

All send the same payloads as 1×1 uncoded QPSK. The figure is frames per CPU second.
"""

import numpy as np

from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.lab.bench import gr_ofdm, liquid
from cogradio.lab.bench.result import Row, per_cpu_second, side_by_side
from cogradio.lab.bench.signals import LIKE_FORMAT, LIKE_LENGTHS

_STOCK_TARGET, _LIQUID_TARGET = 3.0, 2.0
_OCTETS = 1_000_000  # a turn


def measure() -> list[Row]:
    return [row for length in LIKE_LENGTHS for row in _compare(length)]


def _compare(length: int) -> list[Row]:
    rng = np.random.default_rng(0)
    payloads = [rng.bytes(length) for _ in range(_OCTETS // (length + 200))]
    header = DataHeader(1, 2, 0, 0, *LIKE_FORMAT, length)
    with gr_ofdm.snug_buffers(length) as call:
        stock, direct, theirs = side_by_side(
            lambda: len(payloads) / call(gr_ofdm.transmit, payloads)[1],
            per_cpu_second(lambda: sum(1 for each in payloads if data_frame(header, each, 1).size)),
            per_cpu_second(lambda: sum(1 for burst in liquid.transmit(payloads) if burst.size)),
        )
    unit = "frames per CPU second"
    return [
        Row.more(f"transmitter-{length}-stock", direct, stock, _STOCK_TARGET, unit),
        Row.more(f"transmitter-{length}-liquid", direct, theirs, _LIQUID_TARGET, unit),
    ]

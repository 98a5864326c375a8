"""Our Viterbi decoder beside gr-fec's, on the same noisy 1,500-octet block."""

import time
from collections.abc import Callable

import numpy as np

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.modem import viterbi
from cogradio.lab.bench.gr_fec import StockDecoder
from cogradio.lab.bench.result import Row, side_by_side

_OCTETS = 1500
_REPEATS = 1000


def measure() -> list[Row]:
    rng = np.random.default_rng(0)
    message = rng.integers(256, size=_OCTETS, dtype=np.uint8)
    sent = 2.0 * viterbi.encode(message) - 1
    soft = np.clip(48 * (sent + rng.normal(0, 0.5, len(sent))), -127, 127).astype(np.int16)
    stock = StockDecoder(8 * _OCTETS)
    stock.soft[:] = soft + 128

    def rate(decode: Callable[[], object]) -> float:
        started = time.process_time()
        for _ in range(_REPEATS):
            decode()
        return 8e-6 * _OCTETS * _REPEATS / (time.process_time() - started)

    ours, peer = side_by_side(
        lambda: rate(lambda: viterbi.decode(soft)), lambda: rate(stock.decode)
    )
    for decoded in (viterbi.decode(soft), np.packbits(stock.bits, bitorder="little")):
        if (decoded != message).any():
            raise RadioError("a decoder got the block wrong, so its speed means nothing")
    return [Row("viterbi", ours, peer, ours / peer, 1.5, "Mbit per CPU second")]

"""Our Viterbi decoder beside gr-fec's, on the same noisy 1,500-octet block."""

from collections.abc import Callable

import numpy as np

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.modem.fec import viterbi
from cogradio.lab.bench.harness.result import Row, per_cpu_second, side_by_side
from cogradio.lab.bench.peers.gr_fec import StockDecoder

_OCTETS = 1500
_REPEATS = 1000


def measure() -> list[Row]:
    rng = np.random.default_rng(0)
    message = rng.integers(256, size=_OCTETS, dtype=np.uint8)
    sent = 2.0 * viterbi.encode(message) - 1
    soft = np.clip(48 * (sent + rng.normal(0, 0.5, len(sent))), -127, 127).astype(np.int16)
    stock = StockDecoder(8 * _OCTETS)
    stock.soft[:] = soft + 128

    def rate(decode: Callable[[], object]) -> Callable[[], float]:
        return per_cpu_second(lambda: 8e-6 * _OCTETS * len([decode() for _ in range(_REPEATS)]))

    ours, peer = side_by_side(rate(lambda: viterbi.decode(soft)), rate(stock.decode))
    for decoded in (viterbi.decode(soft), np.packbits(stock.bits, bitorder="little")):
        if (decoded != message).any():
            raise RadioError("a decoder got the block wrong, so its speed means nothing")
    return [Row.more("viterbi", ours, peer, 1.75, "Mbit per CPU second")]

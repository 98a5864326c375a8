"""Our transmitter beside GNU Radio's `ofdm_tx`, each as a block in a flowgraph, and beside
liquid-dsp's `ofdmflexframegen`, each called directly.

All send the same payloads as 1×1 uncoded QPSK. The figure is frames per CPU second.
"""

import numpy as np
import pmt
from gnuradio import blocks, gr

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.grc.messages import make_pdu, symbol
from cogradio.flowgraphs.grc.transmitter import Transmitter
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.lab.bench.harness.result import Row, per_cpu_second, side_by_side
from cogradio.lab.bench.peers import gr_ofdm, liquid
from cogradio.lab.bench.peers.signals import LIKE_FORMAT, LIKE_LENGTHS, our_frames

_STOCK_TARGET = 3.0
_LIQUID_TARGET = 2.0
_OCTETS = 1_000_000  # a turn


def measure() -> list[Row]:
    return [row for length in LIKE_LENGTHS for row in _compare(length)]


def _compare(length: int) -> list[Row]:
    rng = np.random.default_rng(0)
    payloads = [rng.bytes(length) for _ in range(_OCTETS // (length + 200))]
    header = DataHeader(1, 2, 0, 0, *LIKE_FORMAT, length)
    with gr_ofdm.snug_buffers(length) as call:
        in_graph, stock, direct, theirs = side_by_side(
            lambda: len(payloads) / _in_flowgraph(payloads),
            lambda: len(payloads) / call(gr_ofdm.transmit, payloads)[1],
            per_cpu_second(lambda: sum(1 for each in payloads if data_frame(header, each, 1).size)),
            per_cpu_second(lambda: sum(1 for burst in liquid.transmit(payloads) if burst.size)),
        )
    unit = "frames per CPU second"
    return [
        Row.more(f"transmitter-{length}-stock", in_graph, stock, _STOCK_TARGET, unit),
        Row.more(f"transmitter-{length}-liquid", direct, theirs, _LIQUID_TARGET, unit),
    ]


def _in_flowgraph(payloads: list[bytes]) -> float:
    """The CPU seconds that it takes to send PDUs that are waiting."""
    graph = gr.top_block()
    block = Transmitter(1, LIKE_FORMAT.name, padding=0)
    graph.connect(block, blocks.null_sink(gr.sizeof_gr_complex))
    post = block.to_basic_block()._post
    for payload in payloads:
        post(symbol("pdus"), make_pdu({}, payload))
    post(symbol("system"), pmt.cons(symbol("done"), pmt.from_long(1)))
    seconds = gr_ofdm.cpu_seconds(graph)
    if block.nitems_written(0) != len(payloads) * len(our_frames(payloads[:1])[0]):
        raise RadioError("the transmitter left frames unsent, so its speed means nothing")
    return seconds

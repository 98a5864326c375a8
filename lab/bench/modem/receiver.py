"""Our receiver beside GNU Radio's `ofdm_rx`, each as a block in a flowgraph, and beside
liquid-dsp's `ofdmflexframesync`, each called directly.

All get 1×1 uncoded QPSK on 48 of 64 carriers, with the same payloads, gaps, noise, carrier offset
and buffers. The figure is frames that pass the CRC per CPU second, so our longer header counts
against us.
"""

import numpy as np
from gnuradio import blocks, gr

from cogradio.flowgraphs.grc import receiver as grc
from cogradio.flowgraphs.modem.receiver import Receiver
from cogradio.flowgraphs.sim.propagation import noise
from cogradio.lab.bench.harness.result import Row, per_cpu_second, side_by_side
from cogradio.lab.bench.peers import gr_ofdm, liquid
from cogradio.lab.bench.peers.signals import LIKE_LENGTHS, count_intact, on_air, our_frames

_STOCK_TARGET = 12.0
_LIQUID_TARGET = 3.0
_DISTINCT_FRAMES = 50
_SAMPLES = 4_000_000  # a turn; ours gets more, so that starting a flowgraph does not count
_OUR_SHARE = 4


def measure() -> list[Row]:
    return [*(row for length in LIKE_LENGTHS for row in _on_frames(length)), *_on_noise()]


def in_flowgraph(air: np.ndarray, laps: int) -> tuple[int, float]:
    """How many frames of `air` [antenna, time] pass their CRC, and the CPU seconds that it took."""
    block = grc.Receiver(len(air))
    store = blocks.message_debug()
    graph = gr.top_block()
    graph.msg_connect(block, "ok", store, "store")
    seconds = gr_ofdm.play(graph, air, laps, block)
    return store.num_messages(), seconds


def _directly(air: np.ndarray, laps: int) -> int:
    receiver = Receiver(1)
    return sum(count_intact(receiver.push(air)) for _ in range(laps))


def _on_frames(length: int) -> list[Row]:
    rng = np.random.default_rng(0)
    payloads = [rng.bytes(length) for _ in range(_DISTINCT_FRAMES)]
    our_air, stock_air, liquid_air = (
        on_air(frames(payloads), rng) for frames in (our_frames, gr_ofdm.frames, liquid.frames)
    )
    laps = _SAMPLES // our_air.size + 1
    in_graph, stock, direct, theirs = side_by_side(
        lambda: np.divide(*in_flowgraph(our_air, _OUR_SHARE * laps)),
        lambda: np.divide(*gr_ofdm.receive(stock_air, length, laps)),
        per_cpu_second(lambda: _directly(our_air, _OUR_SHARE * laps)),
        per_cpu_second(lambda: liquid.receive(liquid_air, laps)),
    )
    unit = "good frames per CPU second"
    return [
        Row.more(f"receiver-{length}-stock", in_graph, stock, _STOCK_TARGET, unit),
        Row.more(f"receiver-{length}-liquid", direct, theirs, _LIQUID_TARGET, unit),
    ]


def _on_noise() -> list[Row]:
    air = noise(1, _SAMPLES // 16, 1.0, np.random.default_rng(0))
    laps = 16
    millions = 1e-6 * laps * air.size
    in_graph, stock, direct, theirs = side_by_side(
        lambda: _OUR_SHARE * millions / in_flowgraph(air, _OUR_SHARE * laps)[1],
        lambda: millions / gr_ofdm.receive(air, 1, laps)[1],
        per_cpu_second(lambda: (_directly(air, laps), millions)[1]),
        per_cpu_second(lambda: (liquid.receive(air, laps), millions)[1]),
    )
    unit = "MS of noise per CPU second"
    return [
        Row.more("receiver-idle-stock", in_graph, stock, _STOCK_TARGET, unit),
        Row.more("receiver-idle-liquid", direct, theirs, _LIQUID_TARGET, unit),
    ]

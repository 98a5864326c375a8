"""Our simulated air beside the same 2×2 channel built from stock blocks.

Both apply multipath, a sample-clock and a carrier offset, and noise. Each runs in its own way: ours
burst by burst, and GNU Radio's on a stream, not charged for being fed.
"""

import numpy as np
from gnuradio import blocks, channels, filter, gr

from cogradio.engine.fading import RayleighFading
from cogradio.flowgraphs.modem.numerology import STANDARD_FRAME_SAMPLES
from cogradio.flowgraphs.sim.propagation import add_burst, noise
from cogradio.lab.bench.harness.result import Row, per_cpu_second, side_by_side
from cogradio.lab.bench.peers.gr_ofdm import cpu_seconds

_SAMPLES = 2**21
_CLOCK_OFFSET = 1e-5
_CARRIER_OFFSET = 0.01
_NOISE_POWER = 0.01
_DELAY_SPREADS = {"usual": 0.5, "long": 2.5}  # samples


def measure() -> list[Row]:
    return [_compare(name, spread) for name, spread in _DELAY_SPREADS.items()]


def _compare(name: str, delay_spread: float) -> Row:
    rng = np.random.default_rng(0)
    taps = RayleighFading((2, 2), 0, 0.1, delay_spread, rng).taps(0).astype(np.complex64, order="C")
    burst = noise(2, STANDARD_FRAME_SAMPLES, 1.0, rng)

    def ours() -> float:
        for _ in range(bursts := _SAMPLES // STANDARD_FRAME_SAMPLES):
            samples = noise(2, STANDARD_FRAME_SAMPLES, _NOISE_POWER, rng)
            add_burst(samples, burst, taps, 0.5, _CLOCK_OFFSET, _CARRIER_OFFSET, 0.0)
        return 1e-6 * bursts * STANDARD_FRAME_SAMPLES

    def stock() -> float:
        return 1e-6 * _SAMPLES / (_stock_seconds(burst, taps) - _stock_seconds(burst, None))

    rate, peer = side_by_side(per_cpu_second(ours), stock)
    return Row.more(
        f"channel-{name}", rate, peer, 2.0, f"MS per CPU second, with {taps.shape[2]} taps"
    )


def _stock_seconds(burst: np.ndarray, taps: np.ndarray | None) -> float:
    """Without taps, of the sources alone."""
    graph = gr.top_block()
    size = gr.sizeof_gr_complex
    outputs = [blocks.head(size, _SAMPLES) for _ in burst]
    for stream, head in zip(burst, outputs, strict=True):
        graph.connect(blocks.vector_source_c(stream, True), head)
    if taps is not None:
        heads = outputs
        outputs = []
        for paths in taps:
            adder = blocks.add_cc()
            for antenna, (head, path) in enumerate(zip(heads, paths, strict=True)):
                graph.connect(head, filter.fft_filter_ccc(1, path.tolist()), (adder, antenna))
            offset = _CARRIER_OFFSET / (2 * np.pi)
            outputs.append(channels.channel_model(_NOISE_POWER**0.5, offset, 1 + _CLOCK_OFFSET))
            graph.connect(adder, outputs[-1])
    for output in outputs:
        graph.connect(output, blocks.null_sink(size))
    return cpu_seconds(graph)

"""Our energy detector beside one built from stock blocks: FFT, magnitude, integrate."""

import time
from functools import partial

import numpy as np
from gnuradio import blocks, fft, gr

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.grc.detector import EnergyDetector
from cogradio.flowgraphs.sensing.band_plan import BandPlan
from cogradio.flowgraphs.sensing.periodogram import Periodogram
from cogradio.flowgraphs.sim.propagation import noise
from cogradio.lab.bench.harness.result import Row, side_by_side
from cogradio.lab.bench.peers.gr_ofdm import play, run

_SAMPLES = 2**20
_REPEATS = 100
_BLOCKS_PER_READING = 32


def measure() -> list[Row]:
    samples = noise(1, _SAMPLES, 1.0, np.random.default_rng(0))[0]
    rows = []
    for oversampling in (1, 4, 16):
        taper = BandPlan([0.0], 1.0, oversampling).taper
        periodogram = Periodogram(taper)
        _through_stock(samples, taper, 1, sink := blocks.vector_sink_f(len(taper)))
        expected = periodogram.rows(samples, _BLOCKS_PER_READING)
        if not np.allclose(np.reshape(sink.data(), expected.shape), expected, rtol=1e-3):
            raise RadioError("the two detectors disagree, so their speeds mean nothing")
        ours, peer = side_by_side(
            partial(_ours, periodogram, samples), partial(_stock, samples, taper), rounds=5
        )
        rows.append(Row.more(f"detector-{len(taper)}", ours, peer, 2.0, "MS per CPU second"))
    return [*rows, _as_block(samples)]


def _as_block(samples: np.ndarray) -> Row:
    """Our block and the stock ones on one stream from a file, whose reading is taken off both."""
    taper = BandPlan([0.0], 1.0, 1).taper
    laps = _REPEATS // 3

    def seconds(*chain: gr.basic_block) -> float:
        graph = gr.top_block()
        if len(chain) > 1:
            graph.connect(*chain)
        return play(graph, samples[np.newaxis], laps, chain[0])

    size = len(taper)
    ours, stock, reading = side_by_side(
        lambda: seconds(
            EnergyDetector(1.0, samples=size * _BLOCKS_PER_READING), blocks.null_sink(4)
        ),
        lambda: seconds(
            blocks.stream_to_vector(8, size), *_stock_chain(taper), blocks.null_sink(4 * size)
        ),
        lambda: seconds(blocks.null_sink(8)),
    )
    rate, peer = (1e-6 * _SAMPLES * laps / (whole - reading) for whole in (ours, stock))
    return Row.more("detector-block", rate, peer, 2.0, "MS per CPU second")


def _ours(periodogram: Periodogram, samples: np.ndarray) -> float:
    started = time.process_time()
    for _ in range(_REPEATS):
        for piece in samples.reshape(-1, 2**15):  # as a stream brings them
            periodogram.rows(piece, _BLOCKS_PER_READING)
    return 1e-6 * _SAMPLES * _REPEATS / (time.process_time() - started)


def _stock(samples: np.ndarray, taper: np.ndarray) -> float:
    """The cost of supplying the samples, timed alone, is not held against the stock blocks."""
    whole = _through_stock(samples, taper, _REPEATS, blocks.null_sink(4 * len(taper)))
    supply = run(*_supply(samples, len(taper), _REPEATS), blocks.null_sink(8 * len(taper)))
    return 1e-6 * _SAMPLES * _REPEATS / (whole - supply)


def _through_stock(
    samples: np.ndarray, taper: np.ndarray, repeats: int, sink: gr.basic_block
) -> float:
    return run(*_supply(samples, len(taper), repeats), *_stock_chain(taper), sink)


def _stock_chain(taper: np.ndarray) -> tuple[gr.basic_block, ...]:
    size = len(taper)
    window = taper / np.linalg.norm(taper) / np.sqrt(_BLOCKS_PER_READING)
    return (
        fft.fft_vcc(size, True, window.tolist(), True, 1),
        blocks.complex_to_mag_squared(size),
        blocks.integrate_ff(_BLOCKS_PER_READING, size),
    )


def _supply(samples: np.ndarray, size: int, repeats: int) -> tuple[gr.basic_block, ...]:
    source = blocks.vector_source_c(samples, True, size)
    return source, blocks.head(8 * size, repeats * len(samples) // size)

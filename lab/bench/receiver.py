"""Our receiver beside GNU Radio's `digital.ofdm_rx`, each in a flowgraph.

Both get 1×1 uncoded QPSK on 48 of 64 carriers, with the same payloads, gaps, noise, carrier offset
and buffers. The figure is frames that pass the CRC per CPU second, so our longer header counts
against us.
"""

import tempfile
import time
from collections.abc import Sequence

import numpy as np
import pmt
from gnuradio import blocks, digital, gr

from cogradio.flowgraphs.air.propagation import noise
from cogradio.flowgraphs.blocks.sample_sink import SampleSink
from cogradio.flowgraphs.modem.formats import Format
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.receiver import DataFrame, Receiver
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.lab.bench.result import Row, side_by_side

_FORMAT = Format.named("siso-qpsk-uncoded")
_DISTINCT_FRAMES = 50
_LAPS = 30
_GAP_SAMPLES = 400  # stock loses frames that follow more closely
_SNR = 1000.0
_OFFSET = 0.01  # radians per sample
_TAG = "packet_len"


def measure() -> list[Row]:
    return [_compare("receiver", _FORMAT.standard_length), _compare("receiver-1500", 1500)]


def _compare(name: str, length: int) -> Row:
    rng = np.random.default_rng(0)
    payloads = [rng.bytes(length) for _ in range(_DISTINCT_FRAMES)]
    header = DataHeader(1, 2, 0, 0, *_FORMAT, length)
    our_air = _on_air([data_frame(header, payload, 1)[0] for payload in payloads], rng)
    stock_air = _on_air(_stock_frames(payloads), rng)
    ours, peer = side_by_side(lambda: _our_rate(our_air), lambda: _stock_rate(stock_air, length))
    return Row(
        name, ours, peer, ours / peer, 10.0, f"good frames of {length} octets per CPU second"
    )


def _stock_frames(payloads: list[bytes]) -> list[np.ndarray]:
    length = len(payloads[0])
    tags = [
        gr.tag_utils.python_to_tag((n * length, pmt.intern(_TAG), pmt.from_long(length)))
        for n in range(len(payloads))
    ]
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    source = blocks.vector_source_b(list(b"".join(payloads)), False, 1, tags)
    graph.connect(source, digital.ofdm_tx(packet_length_tag_key=_TAG, bps_payload=2), sink)
    graph.run()
    return np.split(np.array(sink.data(), np.complex64), len(payloads))


def _on_air(frames: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    stream = np.concatenate([np.pad(frame / frame.std(), (_GAP_SAMPLES, 0)) for frame in frames])
    stream = stream * np.exp(1j * _OFFSET * np.arange(len(stream)))
    return (stream + noise(1, len(stream), 1 / _SNR, rng)[0]).astype(np.complex64)


def _cpu_seconds(air: np.ndarray, laps: int, *chain: object) -> float:
    """Of all threads, to play `air` into a chain of blocks."""
    with tempfile.NamedTemporaryFile() as file:
        for _ in range(laps):
            air.tofile(file)
        air[:_GAP_SAMPLES].repeat(10).tofile(file)
        file.flush()
        graph = gr.top_block()
        graph.connect(blocks.file_source(gr.sizeof_gr_complex, file.name), *chain)
        started = time.process_time()
        graph.run()
        return time.process_time() - started


def _our_rate(air: np.ndarray) -> float:
    receiver, intact, errors = Receiver(1), list[bool](), list[BaseException]()

    def hear(streams: Sequence[np.ndarray]) -> None:
        intact.extend(
            isinstance(frame, DataFrame) and frame.intact for frame in receiver.push(streams)
        )

    seconds = _cpu_seconds(air, _LAPS, SampleSink(1, hear, errors.append))
    if errors:
        raise errors[0]
    return sum(intact) / seconds


def _stock_rate(air: np.ndarray, length: int) -> float:
    sink = blocks.null_sink(gr.sizeof_char)  # ofdm_rx passes on only the packets whose CRC holds
    seconds = _cpu_seconds(
        air, _LAPS, digital.ofdm_rx(packet_length_tag_key=_TAG, bps_payload=2), sink
    )
    return sink.nitems_read(0) / length / seconds

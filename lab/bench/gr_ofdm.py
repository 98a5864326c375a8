"""GNU Radio's `digital.ofdm_tx` and `ofdm_rx`: 1×1 uncoded QPSK on 48 of 64 carriers."""

import tempfile
import time

import numpy as np
import pmt
from gnuradio import blocks, digital, gr

from cogradio.engine.errors import RadioError

_TAG = "packet_len"
_FLUSH_SAMPLES = 4000


def cpu_seconds(*chain: object) -> float:
    """Of all threads, to run a chain of blocks until its source ends."""
    graph = gr.top_block()
    graph.connect(*chain)
    started = time.process_time()
    graph.run()
    return time.process_time() - started


def play(air: np.ndarray, laps: int, *chain: object) -> float:
    """The CPU seconds that it takes to play `air` into a chain of blocks."""
    with tempfile.NamedTemporaryFile() as file:
        for _ in range(laps):
            air.tofile(file)
        np.resize(air[:100], _FLUSH_SAMPLES).tofile(file)
        file.flush()
        return cpu_seconds(blocks.file_source(gr.sizeof_gr_complex, file.name), *chain)


def _sender(payloads: list[bytes]) -> tuple[object, object]:
    length = len(payloads[0])
    tags = [
        gr.tag_utils.python_to_tag((n * length, pmt.intern(_TAG), pmt.from_long(length)))
        for n in range(len(payloads))
    ]
    source = blocks.vector_source_b(list(b"".join(payloads)), False, 1, tags)
    return source, digital.ofdm_tx(packet_length_tag_key=_TAG, bps_payload=2)


def frames(payloads: list[bytes]) -> list[np.ndarray]:
    cpu_seconds(*_sender(payloads), sink := blocks.vector_sink_c())
    return np.split(np.array(sink.data(), np.complex64), len(payloads))


def transmit(payloads: list[bytes]) -> tuple[int, float]:
    """How many samples the frames have, and the CPU seconds that they took."""
    seconds = cpu_seconds(*_sender(payloads), sink := blocks.null_sink(gr.sizeof_gr_complex))
    if sink.nitems_read(0) % len(payloads):
        raise RadioError("ofdm_tx left a frame unfinished, so its speed means nothing")
    return sink.nitems_read(0), seconds


def receive(air: np.ndarray, length: int, laps: int = 1) -> tuple[float, float]:
    """How many frames of `length` octets pass their CRC, and the CPU seconds that it took."""
    sink = blocks.null_sink(gr.sizeof_char)
    seconds = play(air, laps, digital.ofdm_rx(packet_length_tag_key=_TAG, bps_payload=2), sink)
    return sink.nitems_read(0) / length, seconds

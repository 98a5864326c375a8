"""GNU Radio's `digital.ofdm_tx` and `ofdm_rx`: 1×1 uncoded QPSK on 48 of 64 carriers."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import blocks, channels, digital, gr

from cogradio.engine.errors import RadioError
from cogradio.lab.bench.peers.signals import GAP_SAMPLES

_TAG = "packet_len"
_DEFAULT_BUFFER, _BUFFER_PER_OCTET = 2**15, 57  # octets
_FLUSH_SAMPLES = 4000
_NOISE_VOLTAGE = 0.25  # 30 dB under ofdm_tx, on each carrier


def cpu_seconds(graph: gr.top_block) -> float:
    """Of all threads, until the sources end."""
    started = time.process_time()
    graph.run()
    return time.process_time() - started


def run(*chain: object) -> float:
    """The CPU seconds that a chain of blocks takes."""
    graph = gr.top_block()
    graph.connect(*chain)
    return cpu_seconds(graph)


def play(graph: gr.top_block, air: np.ndarray, laps: int, block: object) -> float:
    """The CPU seconds that it takes to play `air` [antenna, time] from files into a block."""
    with tempfile.TemporaryDirectory() as folder:
        for antenna, stream in enumerate(air):
            with Path(folder, str(antenna)).open("wb") as file:
                for piece in (*[stream] * laps, np.resize(stream[:100], _FLUSH_SAMPLES)):
                    piece.tofile(file)
            graph.connect(blocks.file_source(gr.sizeof_gr_complex, file.name), (block, antenna))
        return cpu_seconds(graph)


@contextlib.contextmanager
def snug_buffers(length: int) -> Iterator[Callable[..., Any]]:
    """Gives a way to call a function here with the least buffers that hold a frame.

    Those suit `ofdm_tx` best, and large ones `ofdm_rx`. Only a new process can change their size.
    """
    size = max(_DEFAULT_BUFFER, 1 << int(_BUFFER_PER_OCTET * length).bit_length())
    settings = "GR_CONF_DEFAULT_BUFFER_SIZE", str(size)
    with ProcessPoolExecutor(1, get_context("spawn"), os.putenv, settings) as pool:
        yield lambda *call: pool.submit(*call).result()


def _sender(payloads: list[bytes]) -> tuple[object, ...]:
    return (
        blocks.vector_source_b(list(b"".join(payloads))),
        blocks.stream_to_tagged_stream(gr.sizeof_char, 1, len(payloads[0]), _TAG),
        digital.ofdm_tx(packet_length_tag_key=_TAG, bps_payload=2),
    )


def frames(payloads: list[bytes]) -> list[np.ndarray]:
    run(*_sender(payloads), sink := blocks.vector_sink_c())
    return np.split(np.array(sink.data(), np.complex64), len(payloads))


def transmit(payloads: list[bytes]) -> tuple[int, float]:
    """How many samples the frames have, and the CPU seconds that they took."""
    seconds = run(*_sender(payloads), sink := blocks.null_sink(gr.sizeof_gr_complex))
    if sink.nitems_read(0) % len(payloads):
        raise RadioError("ofdm_tx left a frame unfinished, so its speed means nothing")
    return sink.nitems_read(0), seconds


def receive(air: np.ndarray, length: int, laps: int = 1) -> tuple[float, float]:
    """How many frames of `length` octets pass their CRC, and the CPU seconds that it took."""
    graph = gr.top_block()
    sink = blocks.null_sink(gr.sizeof_char)
    graph.connect(receiver := digital.ofdm_rx(packet_length_tag_key=_TAG, bps_payload=2), sink)
    seconds = play(graph, air, laps, receiver)
    return sink.nitems_read(0) / length, seconds


def link(payloads: list[bytes]) -> tuple[float, float]:
    """The same, through the transmitter, a channel with offsets and noise, and the receiver."""
    sink = blocks.null_sink(gr.sizeof_char)
    frame_samples = len(frames(payloads[:1])[0])
    seconds = run(
        *_sender(payloads),
        blocks.tag_gate(gr.sizeof_gr_complex),
        blocks.vector_insert_c([0] * GAP_SAMPLES, frame_samples + GAP_SAMPLES),
        channels.channel_model(_NOISE_VOLTAGE, 1e-3, 1 + 1e-6),
        digital.ofdm_rx(packet_length_tag_key=_TAG, bps_payload=2),
        sink,
    )
    if (intact := sink.nitems_read(0) / len(payloads[0])) < 0.9 * len(payloads):
        raise RadioError("the stock modem lost frames, so its speed means nothing")
    return intact, seconds

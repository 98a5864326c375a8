"""The GNU Radio blocks in a flowgraph, beside the calls they wrap; and the bridge's round trip.

A flowgraph's CPU time is that of the whole process, with its file source or null sink.
"""

import contextlib
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pmt
from gnuradio import blocks, gr

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.grc.block import Block
from cogradio.flowgraphs.grc.bridge import Bridge
from cogradio.flowgraphs.grc.detector import EnergyDetector
from cogradio.flowgraphs.grc.messages import Pmt, make_pdu, symbol
from cogradio.flowgraphs.grc.methods import modem_methods
from cogradio.flowgraphs.grc.receiver import Receiver
from cogradio.flowgraphs.grc.transmitter import PADDING, Transmitter
from cogradio.flowgraphs.modem import receiver
from cogradio.flowgraphs.modem.formats import Format
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.flowgraphs.sensing import detector
from cogradio.flowgraphs.sensing.band_plan import BandPlan
from cogradio.lab.bench.gr_zeromq import round_trip_timer
from cogradio.lab.bench.result import Row, side_by_side

_FRAMES, _OCTETS, _TRIPS = 1000, 1500, 1000
_READING, _READINGS = 4096, 4000
_PATIENCE_S = 120
_FLOOR = 0.2  # to catch a regression: our side does all that the other does, and more

Job = Callable[[], object]  # each side prepares one, and only that is timed


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [
            *_modem("siso-qpsk-1/2", 1, folder),
            *_modem("vblast-64qam-3/4", 2, folder),
            _detector(folder),
            _bridge(folder),
        ]


def _modem(method: str, antennas: int, folder: Path) -> list[Row]:
    rng = np.random.default_rng(0)
    payload = rng.bytes(_OCTETS)
    header = DataHeader(1, 2, 0, 0, *Format.named(method), _OCTETS)
    burst = np.pad(data_frame(header, payload, antennas), ((0, 0), (0, PADDING)))
    heard, total = burst + _noise(burst.shape), _FRAMES * burst.shape[1]
    recording = _recorded(heard, _FRAMES, folder)

    def send_in_flowgraph() -> Job:
        graph, block, pdu = gr.top_block(), Transmitter(antennas, method), make_pdu({}, payload)
        for antenna in range(antennas):
            graph.connect((block, antenna), blocks.null_sink(gr.sizeof_gr_complex))
        for _ in range(_FRAMES):
            block.to_basic_block()._post(symbol("pdus"), pdu)
        block.to_basic_block()._post(symbol("system"), pmt.cons(symbol("done"), pmt.from_long(1)))
        return partial(_run, graph, block, lambda: block.nitems_written(0), total)

    def send_directly() -> Job:
        return lambda: sum(data_frame(header, payload, antennas).size for _ in range(_FRAMES))

    def receive_in_flowgraph() -> Job:
        block, store = Receiver(antennas), blocks.message_debug()
        graph = _fed(block, recording)
        graph.msg_connect(block, "ok", store, "store")
        return partial(_run, graph, block, store.num_messages, _FRAMES)

    def receive_directly() -> Job:
        push = receiver.Receiver(antennas).push
        return lambda: _expect(sum(len(push(heard)) for _ in range(_FRAMES)), _FRAMES)

    return [
        _row(f"transmitter-block {method}", total, send_in_flowgraph, send_directly),
        _row(f"receiver-block {method}", total, receive_in_flowgraph, receive_directly),
    ]


def _detector(folder: Path) -> Row:
    samples, total = _noise((1, _READING)), _READING * _READINGS
    recording = _recorded(samples, _READINGS, folder)

    def in_flowgraph() -> Job:
        block, sink = EnergyDetector(5e6, samples=_READING), blocks.vector_sink_f()
        graph = _fed(block, recording)
        graph.connect(block, sink)
        return partial(_run, graph, block, lambda: len(sink.data()), _READINGS)

    def directly() -> Job:
        read_db = detector.EnergyDetector(BandPlan([0], 5e6, 1)).read_db
        return lambda: [read_db(samples, [0]) for _ in range(_READINGS)]

    return _row("detector-block", total, in_flowgraph, directly)


def _bridge(folder: Path) -> Row:
    """With one grant in flight, each decision waits for the daemon."""
    with _answering(folder) as answerer, round_trip_timer() as round_trip:
        ours, peer = side_by_side(answerer.time_trips, round_trip)
    unit = "µs from one decision to the next, with an ACK and auto, beside one gr-zeromq round trip"
    return Row("bridge-round-trip", ours, peer, peer / ours, _FLOOR, unit)


class _Answerer(Block):
    """Acknowledges each decision, and asks for the next."""

    def __init__(self) -> None:
        super().__init__("answerer")
        self._left, self._done = 0, threading.Event()
        self.accept("decision", self._answer)
        self.offer("ack", "ask")

    def time_trips(self) -> float:
        self._left, started = _TRIPS, time.perf_counter()
        self._done.clear()
        self.publish("ask", pmt.PMT_T)
        if not self._done.wait(_PATIENCE_S):
            raise RadioError("the daemon gave the bridge no decisions")
        return 1e6 * (time.perf_counter() - started) / _TRIPS

    def _answer(self, decision: Pmt) -> None:
        self.publish("ack", pmt.dict_add(decision, symbol("snr_db"), pmt.from_double(30)))
        self._left -= 1
        if self._left:
            self.publish("ask", pmt.PMT_T)
        else:
            self._done.set()


@contextlib.contextmanager
def _answering(folder: Path) -> Iterator[_Answerer]:
    with contextlib.ExitStack() as stack:
        config = folder / "bridge.yaml"
        config.write_text(
            "radio: {profile: bridge, endpoint: ipc://bridge}\ndaemon: {grants_in_flight: 1}\n"
        )
        graph, answerer = gr.top_block(), _Answerer()
        bridge = Bridge(modem_methods(), f"ipc://{folder}/bridge", max_wait_s=_PATIENCE_S)
        bridge.log.set_level("warn")
        graph.msg_connect(bridge, "decision", answerer, "decision")
        graph.msg_connect(answerer, "ack", bridge, "ack")
        graph.msg_connect(answerer, "ask", bridge, "in")
        graph.start()
        stack.callback(graph.wait)
        stack.callback(graph.stop)
        command = [sys.executable, "-m", "cogradio.cli", "run", str(config)]
        quiet = subprocess.DEVNULL
        daemon = stack.enter_context(
            subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
        )
        stack.callback(daemon.terminate)
        yield answerer


def _recorded(streams: np.ndarray, repeats: int, folder: Path) -> list[Path]:
    paths = [folder / f"antenna-{n}" for n in range(len(streams))]
    for stream, path in zip(streams, paths, strict=True):
        np.tile(stream, repeats).tofile(path)
    return paths


def _fed(block: Block, paths: list[Path]) -> gr.top_block:
    graph = gr.top_block()
    for antenna, path in enumerate(paths):
        graph.connect(blocks.file_source(gr.sizeof_gr_complex, str(path)), (block, antenna))
    return graph


def _run(graph: gr.top_block, _kept_alive: Block, count: Callable[[], int], expected: int) -> None:
    graph.run()
    _expect(count(), expected)


def _row(name: str, samples: int, *sides: Callable[[], Job]) -> Row:
    def rate(prepare: Callable[[], Job]) -> float:
        job, started = prepare(), time.process_time()
        job()
        return samples / (time.process_time() - started) / 1e6

    ours, direct = side_by_side(*(partial(rate, side) for side in sides))
    return Row(name, ours, direct, ours / direct, _FLOOR, "MS per CPU second, beside direct calls")


def _noise(shape: tuple[int, ...]) -> np.ndarray:
    return (np.random.default_rng(0).normal(0, 1e-3, (*shape, 2)) @ [1, 1j]).astype(np.complex64)


def _expect(count: int, expected: int) -> None:
    if count != expected:
        raise RadioError(f"the benchmark counted {count}, not {expected}")

"""What `lock` and `unlock` cost, beside stock blocks with default buffers."""

import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr
from support import wait_for

from cogradio.flowgraphs.grc.detector import EnergyDetector
from cogradio.flowgraphs.grc.receiver import Receiver
from cogradio.flowgraphs.grc.transmitter import PADDING, Transmitter
from cogradio.flowgraphs.modem.formats import Format
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.transmitter import data_frame

FRAMES = 101
DEFAULT_BUFFER = 8192


class SlowReader(gr.basic_block):
    """Passes `limit` samples, and the rest once the flowgraph has been restarted."""

    def __init__(self, limit):
        super().__init__("slow_reader", [np.complex64], [np.complex64])
        self._limit = limit
        self._starts = 0

    def start(self):
        self._starts += 1
        return True

    def general_work(self, inputs, outputs):
        count = min(len(inputs[0]), len(outputs[0]))
        if self._starts == 1:
            count = min(count, self._limit - self.nitems_read(0))
        if not count:
            time.sleep(0.001)
        outputs[0][:count] = inputs[0][:count]
        self.consume_each(count)
        return count


def burst(frame_id, octets):
    header = DataHeader(1, 2, frame_id, 0, *Format.named("siso-qpsk-1/2"), octets)
    return np.pad(data_frame(header, bytes(octets), 1)[0], (0, PADDING))


def received_across_a_restart(graph, source, limit):
    """The ids of the frames that arrive, if the source's buffer is full at `lock`."""
    reader = SlowReader(limit)
    receiver = Receiver()
    graph.join(source, reader)
    graph.join(reader, receiver)
    heard = graph.tap(receiver, "ok")

    def frame_ids():
        return [pmt.to_python(pmt.car(pdu))["frame_id"] for pdu in heard()]

    graph.start()
    wait_for(lambda: receiver.nitems_read(0) == limit, 60)
    wait_for(lambda: source.nitems_written(0) > limit + DEFAULT_BUFFER - 64, 60)
    graph.lock()
    graph.unlock()
    wait_for(lambda: FRAMES - 1 in frame_ids(), 60)
    graph.stop()
    graph.wait()
    return frame_ids()


@pytest.mark.parametrize("octets", [40, 400, 1500])
def test_the_transmitter_loses_no_more_than_a_stock_source(graph, octets):
    bursts = [burst(frame_id, octets) for frame_id in range(FRAMES)]
    limit = int(10.75 * len(bursts[0]))
    source = blocks.vector_source_c(np.hstack(bursts))
    stock = received_across_a_restart(type(graph)(), source, limit)
    sender = Transmitter()
    graph.post(sender, "pdus", *[graph.pdu(bytes(octets))] * FRAMES)
    ours = received_across_a_restart(graph, sender, limit)
    assert len(ours) >= len(stock)
    # Only the frames that ended in the buffer are lost, and none comes twice.
    first_kept = (limit + DEFAULT_BUFFER + PADDING) // len(bursts[0])
    assert ours == [*range(10), *range(first_kept, FRAMES)]


@pytest.mark.parametrize(
    "make", [Receiver, lambda: Receiver(2), lambda: EnergyDetector(1e6, samples=1024)]
)
def test_no_block_enlarges_the_buffer_that_it_reads(graph, make):
    source = blocks.vector_source_c([0] * 100)
    block = make()
    for antenna in range(block.input_signature().min_streams()):
        graph.connect(source, (block, antenna))
    if isinstance(block, EnergyDetector):
        graph.connect(block, blocks.null_sink(gr.sizeof_float))
    graph.run()
    assert source.max_output_buffer(0) == DEFAULT_BUFFER


def test_a_larger_buffer_holds_the_longest_burst_for_a_tagged_stream_block(graph):
    sender = Transmitter()
    sender.set_min_output_buffer(32768)
    to_pdu = pytest.importorskip("gnuradio.pdu").tagged_stream_to_pdu(gr.types.complex_t)
    graph.join(sender, to_pdu)
    bursts = graph.tap(to_pdu, "pdus")
    graph.start()
    graph.post(sender, "pdus", graph.pdu(bytes(1531)))
    assert pmt.length(pmt.cdr(bursts(1)[0])) == len(burst(0, 1531))

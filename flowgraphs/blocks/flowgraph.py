"""The flowgraph: a block for each node, fed by the device."""

from collections.abc import Callable

from gnuradio import gr

from cogradio.flowgraphs.blocks.burst_sink import HEARD, SENT, BurstSink
from cogradio.flowgraphs.blocks.device_source import DeviceSource
from cogradio.flowgraphs.blocks.sample_sink import SampleSink
from cogradio.flowgraphs.node.device import Order
from cogradio.flowgraphs.station import Station


class RadioFlowgraph(gr.top_block):
    def __init__(self, station: Station, fail: Callable[[BaseException], None]) -> None:
        super().__init__("cogradio")
        station.capabilities.software["gnuradio"] = gr.version()
        # Kept as an attribute: a Python block that is garbage-collected crashes the process.
        self._blocks = self._stream(station, fail) if len(station.nodes) == 1 else self._loop(station, fail)

    def _stream(self, station: Station, fail: Callable[[BaseException], None]) -> list[object]:
        (node,), (antennas,) = station.nodes, station.device.antennas
        source, sink = DeviceSource(station.device, fail), SampleSink(antennas, node.hear, fail)
        node.order = source.order
        for antenna in range(antennas):
            self.connect((source, antenna), (sink, antenna))
        return [source, sink]

    def _loop(self, station: Station, fail: Callable[[BaseException], None]) -> list[object]:
        near, far = sinks = [BurstSink(node.hear, fail) for node in station.nodes]

        # The air works on the sender's thread, which saves two of a slot's five hand-overs.
        def carry(order: Order) -> None:
            if delivery := station.device.obey(order):
                listener, samples = delivery
                sinks[listener].deliver(samples)

        for node in station.nodes:
            node.order = carry
        self.msg_connect(near, SENT, far, HEARD)
        self.msg_connect(far, SENT, near, HEARD)
        return [near, far]

"""The flowgraph: a device's streams into its nodes."""

from collections.abc import Callable

from gnuradio import gr

from cogradio.flowgraphs.blocks.device_source import DeviceSource
from cogradio.flowgraphs.blocks.sample_sink import SampleSink
from cogradio.flowgraphs.station import Station


class RadioFlowgraph(gr.top_block):
    def __init__(self, station: Station, fail: Callable[[BaseException], None]) -> None:
        super().__init__("cogradio")
        station.capabilities.software["gnuradio"] = gr.version()
        # Kept as attributes: a Python block that is garbage-collected crashes the process.
        self._source = DeviceSource(station.device, fail)
        self._sinks = []
        for node, ports in zip(station.nodes, self._source.ports, strict=True):
            node.order = self._source.order
            sink = SampleSink(len(ports), node.hear, fail)
            self._sinks.append(sink)
            for antenna, port in enumerate(ports):
                self.connect((self._source, port), (sink, antenna))

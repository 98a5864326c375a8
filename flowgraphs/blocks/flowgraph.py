"""The flowgraph around a station.

A device with one node streams its samples to it, as hardware does. The loopback's two nodes hear
each other, and streams cannot form a loop, so they and the air all run in the station's block.
"""

import contextlib
import queue
from collections.abc import Callable

from gnuradio import gr

from cogradio.flowgraphs.blocks.device_source import DeviceSource
from cogradio.flowgraphs.blocks.sample_sink import SampleSink
from cogradio.flowgraphs.blocks.station_block import SERVE, STARTED, StationBlock
from cogradio.flowgraphs.radio.lockstep_station import LockstepStation
from cogradio.flowgraphs.radio.server import Server


class RadioFlowgraph(gr.top_block):
    """Runs a station and its protocol server under the GNU Radio scheduler."""

    def __init__(self, server: Server) -> None:
        super().__init__("cogradio")
        station = server.station
        self._server = server
        station.capabilities.software["gnuradio"] = gr.version()
        self._failures: queue.SimpleQueue[BaseException] = queue.SimpleQueue()
        # Blocks are kept as attributes: one that is garbage-collected crashes the process.
        self._station = StationBlock(server, self._failures.put)
        self.msg_connect(self._station, STARTED, self._station, SERVE)
        if isinstance(station, LockstepStation) and len(station.nodes) == 1:
            (node,) = station.nodes
            (antennas,) = station.device.antennas
            self._source = DeviceSource(station.device, self._failures.put)
            self._sink = SampleSink(antennas, node.hear, self._failures.put)
            node.order = self._source.order
            for antenna in range(antennas):
                self.connect((self._source, antenna), (self._sink, antenna))

    def run_until_interrupted(self, on_progress: Callable[[], None]) -> None:
        """Raises KeyboardInterrupt, or what went wrong in a block."""
        self.start()
        try:
            while True:
                # With a time limit, since a signal that another thread catches ends no wait.
                with contextlib.suppress(queue.Empty):
                    raise self._failures.get(timeout=0.2)
                if self._server.has_advanced():
                    on_progress()
        finally:
            self._station.closing.set()
            self.stop()
            self.wait()

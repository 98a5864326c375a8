"""The block that takes the daemon's grants and runs their slots."""

import threading
from collections.abc import Callable

import pmt
from gnuradio import gr

from cogradio.flowgraphs.radio.server import Server

STARTED = pmt.intern("started")
SERVE = pmt.intern("serve")


class StationBlock(gr.basic_block):
    """Connect STARTED to SERVE: the scheduler gives a thread only to a block with an edge.

    That one thread reads the socket and runs the kernels. In lockstep each step waits for the one
    before, so more threads would gain nothing, and each hand-over costs a tenth of a slot.
    """

    def __init__(self, server: Server, fail: Callable[[BaseException], None]) -> None:
        super().__init__("cogradio_station", None, None)
        self._server = server
        self._fail = fail
        self.closing = threading.Event()
        self.message_port_register_in(SERVE)
        self.message_port_register_out(STARTED)
        self.set_msg_handler(SERVE, self.serve)

    def start(self) -> bool:
        self.message_port_pub(STARTED, pmt.PMT_T)
        return True

    def serve(self, _: object) -> None:
        try:
            while not self.closing.is_set():
                self._server.step()
        except Exception as error:  # the scheduler would print it and hang
            self._fail(error)

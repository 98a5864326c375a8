"""The block that runs a node of the loopback, a stretch of samples at a time.

Streams cannot join two nodes both ways, since a flowgraph has no stream loops. And the samples stay
where they are, with only a token posted: a copy into a PMT and out again would take as long as
decoding them.
"""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
import pmt
from gnuradio import gr

HEARD, SENT = pmt.intern("heard"), pmt.intern("sent")


class BurstSink(gr.basic_block):
    """Hands what is delivered to `hear` on the block's own thread, and any exception to `fail`."""

    def __init__(self, hear: Callable[[Sequence[np.ndarray]], None], fail: Callable[[BaseException], None]) -> None:
        super().__init__("cogradio_burst_sink", None, None)
        self._hear, self._fail = hear, fail
        self._waiting: deque[np.ndarray] = deque()
        self.message_port_register_in(HEARD)
        self.message_port_register_out(SENT)
        self.set_msg_handler(HEARD, self.on_token)
        self._post_token = self.to_basic_block()._post

    def deliver(self, samples: np.ndarray) -> None:
        self._waiting.append(samples)
        self._post_token(HEARD, pmt.PMT_T)

    def on_token(self, _: object) -> None:
        try:
            self._hear(list(self._waiting.popleft()))
        except Exception as error:  # the scheduler would print it and hang
            self._fail(error)

"""A device for one node, as a source of streams."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
import pmt
from gnuradio import gr

from cogradio.flowgraphs.blocks.sample_sink import BUFFER_SAMPLES
from cogradio.flowgraphs.node.device import Order, SimulatedDevice

_WAKE = pmt.intern("wake")


class DeviceSource(gr.basic_block):
    """Takes the node's orders, and streams what each of its antennas hears."""

    def __init__(self, device: SimulatedDevice, fail: Callable[[BaseException], None]) -> None:
        super().__init__("cogradio_device", None, [np.complex64] * device.antennas[0])
        self._device, self._fail = device, fail
        self._orders: deque[Order] = deque()
        self._unsent = np.empty((device.antennas[0], 0), np.complex64)
        self.set_min_output_buffer(BUFFER_SAMPLES)
        self.message_port_register_in(_WAKE)
        self.set_msg_handler(_WAKE, self.on_wake)

    def order(self, order: Order) -> None:
        self._orders.append(order)
        self._post(_WAKE, pmt.PMT_T)

    def on_wake(self, _: object) -> None:
        """A source with nothing to give sleeps for 250 ms, unless a message comes."""

    def general_work(
        self, input_items: Sequence[np.ndarray], output_items: Sequence[np.ndarray]
    ) -> int:
        try:
            while self._orders and not self._unsent.size:
                if delivery := self._device.obey(self._orders.popleft()):
                    _, self._unsent = delivery
        except Exception as error:  # the scheduler would print it and hang
            self._fail(error)
        count = min(self._unsent.shape[1], len(output_items[0]))
        for output, stream in zip(output_items, self._unsent, strict=True):
            output[:count] = stream[:count]
        self._unsent = self._unsent[:, count:]
        return count

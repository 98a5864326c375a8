"""A simulated device as a block."""

import itertools
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
import pmt
from gnuradio import gr

from cogradio.flowgraphs.blocks.sample_sink import BUFFER_SAMPLES
from cogradio.flowgraphs.node.device import Order, SimulatedDevice

_WAKE = pmt.intern("wake")


class DeviceSource(gr.basic_block):
    """Takes the nodes' orders, and streams what each hears: an output for each antenna of each node."""

    def __init__(self, device: SimulatedDevice, fail: Callable[[BaseException], None]) -> None:
        super().__init__("cogradio_device", None, [np.complex64] * sum(device.antennas))
        self._device, self._fail = device, fail
        self.ports = [range(*ends) for ends in itertools.pairwise(itertools.accumulate(device.antennas, initial=0))]
        self._orders: deque[Order] = deque()
        self._unsent: tuple[int, np.ndarray] | None = None
        self.set_min_output_buffer(BUFFER_SAMPLES)
        self.message_port_register_in(_WAKE)
        self._mailbox = self.to_basic_block()

    def order(self, order: Order) -> None:
        self._orders.append(order)
        self._mailbox._post(_WAKE, pmt.PMT_T)  # a source with nothing to give sleeps until a message

    def general_work(self, input_items: Sequence[np.ndarray], output_items: Sequence[np.ndarray]) -> int:
        try:
            while self._unsent is None and self._orders:
                self._unsent = self._device.obey(self._orders.popleft())
        except Exception as error:  # the scheduler would print it and hang
            self._fail(error)
        if self._unsent is None:
            return 0
        node, samples = self._unsent
        count = min(samples.shape[1], len(output_items[0]))
        for port, stream in zip(self.ports[node], samples, strict=True):
            output_items[port][:count] = stream[:count]
        for port in self.ports[node]:
            self.produce(port, count)
        self._unsent = (node, samples[:, count:]) if count < samples.shape[1] else None
        return gr.WORK_CALLED_PRODUCE

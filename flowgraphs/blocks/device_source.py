"""A device for one node, as a source of streams."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from cogradio.flowgraphs.blocks.sample_sink import BUFFER_SAMPLES
from cogradio.flowgraphs.devices.drivers.streams import BurstSource
from cogradio.flowgraphs.mac.lockstep.device import Order, SimulatedDevice


class DeviceSource(BurstSource):
    """Takes the node's orders, and streams what each of its antennas hears."""

    def __init__(self, device: SimulatedDevice, fail: Callable[[BaseException], None]) -> None:
        super().__init__(device.antennas[0], np.complex64)
        self._device = device
        self._fail = fail
        self._orders: deque[Order] = deque()
        self.set_min_output_buffer(BUFFER_SAMPLES)

    def order(self, order: Order) -> None:
        self._orders.append(order)
        self._wake()

    def general_work(
        self, input_items: Sequence[np.ndarray], output_items: Sequence[np.ndarray]
    ) -> int:
        try:
            while self._orders and not self._bursts:
                if delivery := self._device.obey(self._orders.popleft()):
                    self._bursts.append((delivery[1], {}))
        except Exception as error:  # the scheduler would print it and hang
            self._fail(error)
        return super().general_work(input_items, output_items)

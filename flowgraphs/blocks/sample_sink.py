"""The block at the end of a receive chain."""

from collections.abc import Callable, Sequence

import numpy as np
from gnuradio import gr

# With GNU Radio's default of 8,192, one burst would cost several calls into Python.
BUFFER_SAMPLES = 2**17


class SampleSink(gr.sync_block):
    """Hands every antenna's new samples to `hear`, and any exception to `fail`."""

    def __init__(
        self,
        antennas: int,
        hear: Callable[[Sequence[np.ndarray]], None],
        fail: Callable[[BaseException], None],
    ) -> None:
        super().__init__("cogradio_sample_sink", [np.complex64] * antennas, None)
        self._hear = hear
        self._fail = fail

    def work(self, input_items: Sequence[np.ndarray], output_items: Sequence[np.ndarray]) -> int:
        try:
            self._hear(input_items)
        except Exception as error:  # the scheduler would print it and hang
            self._fail(error)
        return len(input_items[0])

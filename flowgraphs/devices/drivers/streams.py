"""The blocks that join a device's source and sink to plain Python calls."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

EVENTS = pmt.intern("events")
_WAKE = pmt.intern("wake")
_BUFFER_SAMPLES = 2**19  # so that a whole burst, or several USB transfers, pass in one call


def start_graph(graph: Any, *sources: Any) -> None:
    """With large buffers after the sources. Each start leaves a limit that would shrink them."""
    for source in sources:
        for port in range(source.output_signature().min_streams()):
            source.set_max_output_buffer(port, -1)
            source.set_min_output_buffer(port, _BUFFER_SAMPLES)
    graph.start()


def stop_graph(graph: Any) -> None:
    graph.stop()
    graph.wait()


class Tap(gr.sync_block):
    """Hands on samples [antenna, time], cut at each `key` tag, with the tag's value or None."""

    def __init__(self, antennas: int, key: str, hear: Callable[[np.ndarray, Any], None]) -> None:
        super().__init__("cogradio_tap", [np.complex64] * antennas, None)
        self._key = pmt.intern(key)
        self._hear = hear

    def work(self, input_items: Sequence[np.ndarray], output_items: Sequence[np.ndarray]) -> int:
        samples = np.array(input_items)
        first = self.nitems_read(0)
        count = samples.shape[1]
        tags = self.get_tags_in_window(0, 0, count, self._key)
        values = {0: None} | {tag.offset - first: pmt.to_python(tag.value) for tag in tags}
        cuts = sorted(values)
        for start, stop in zip(cuts, [*cuts[1:], count], strict=True):
            self._hear(samples[:, start:stop], values[start])
        return count


class BurstSource(gr.basic_block):
    """Streams bursts with tags on their first sample, and passes on what the sink says of them."""

    def __init__(
        self, antennas: int, item: type, on_event: Callable[[Any], None] = lambda _: None
    ) -> None:
        super().__init__("cogradio_bursts", None, [item] * antennas)
        self._bursts: deque[tuple[np.ndarray, dict[str, Any]]] = deque()
        self._on_event = on_event
        self.message_port_register_in(_WAKE)
        self.set_msg_handler(_WAKE, self.on_wake)
        self.message_port_register_in(EVENTS)
        self.set_msg_handler(EVENTS, self.on_event)

    def queue(self, burst: np.ndarray, **tags: Any) -> None:
        if burst.size:  # giving the scheduler nothing would put it to sleep
            self._bursts.append((burst, tags))
            self._wake()

    def stop(self) -> bool:
        self._bursts.clear()
        return True

    def _wake(self) -> None:
        self._post(_WAKE, pmt.PMT_T)

    def on_wake(self, _: object) -> None:
        """A source with nothing to give sleeps for 250 ms, unless a message comes."""

    def on_event(self, message: Any) -> None:
        self._on_event(message)

    def general_work(
        self, input_items: Sequence[np.ndarray], output_items: Sequence[np.ndarray]
    ) -> int:
        if not self._bursts:
            return 0
        burst, tags = self._bursts.popleft()
        for key, value in tags.items():
            self.add_item_tag(0, self.nitems_written(0), pmt.intern(key), value)
        count = min(burst.shape[1], len(output_items[0]))
        for output, stream in zip(output_items, burst, strict=True):
            output[:count] = stream[:count]
        if count < burst.shape[1]:
            self._bursts.appendleft((burst[:, count:], {}))
        return count

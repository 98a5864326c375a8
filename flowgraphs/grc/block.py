"""What the blocks share: ports that outlive a bad message, and a log that does not flood.

No block enlarges a stream buffer to gain speed. `unlock` empties every buffer of a flowgraph
(`flat_flowgraph::merge_connections` resets their indices), so a larger one loses more frames.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from gnuradio import gr

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.grc.messages import Pmt, symbol

_QUIET_S = 5.0  # between two warnings on one subject


class Block(gr.basic_block):
    """Gives GNU Radio blocks message ports that survive bad input, and rate-limited warnings."""

    def __init__(self, name: str, inputs: int = 0, outputs: Sequence[type] = ()) -> None:
        super().__init__(f"cogradio_{name}", [np.complex64] * inputs, list(outputs))
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.log = gr.logger(f"cogradio {name}")
        self._warned_s: dict[str, float] = {}
        self._unsaid: Counter[str] = Counter()

    def accept(self, port: str, handle: Callable[[Pmt], object]) -> None:
        def guarded(message: Pmt) -> None:
            # Each call from the scheduler costs as much as sending a frame, so take all that wait.
            while message is not None:
                try:
                    handle(message)
                except (ValueError, TypeError, RuntimeError) as error:  # they would end its thread
                    self.warn(port, f"ignored a message on '{port}': {error}")
                message = self.gateway.delete_head_nowait(symbol(port))

        guarded.__name__ = f"_guarded_{port}"  # the gateway calls a handler by its name
        setattr(self, guarded.__name__, guarded)
        self.message_port_register_in(symbol(port))
        self.set_msg_handler(symbol(port), guarded)

    def offer(self, *ports: str) -> None:
        for port in ports:
            self.message_port_register_out(symbol(port))

    def publish(self, port: str, message: Pmt) -> None:
        self.gateway.message_port_pub(symbol(port), message)

    def warn(self, subject: str, text: str) -> None:
        now_s = time.monotonic()
        if now_s < self._warned_s.get(subject, -math.inf) + _QUIET_S:
            self._unsaid[subject] += 1
            return
        self._warned_s[subject] = now_s
        unsaid = self._unsaid.pop(subject, 0)
        self.log.warn(text + (f" (and {unsaid} more since the last warning)" if unsaid else ""))


class StreamReader(Block):
    """A block that takes all the samples that have come, and so strands none that it could use."""

    def __init__(
        self, name: str, antennas: int, outputs: Sequence[type] = (), step: int = 1
    ) -> None:
        """It needs `step` samples at a time."""
        super().__init__(name, checked_antennas(antennas), outputs)
        self._step = step
        self.set_relative_rate(1, step)

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [self._step] * ninputs


def checked_antennas(antennas: int) -> int:
    if antennas not in (1, 2):
        raise InputError(f"antennas: 1 or 2, not {antennas!r}")
    return int(antennas)

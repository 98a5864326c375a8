"""From one of the bridge's decisions to the next: an ACK, the daemon, `auto`, and back.

With one grant in flight, each decision waits for the daemon.
"""

import contextlib
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import pmt
from gnuradio import gr

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.grc.block import Block
from cogradio.flowgraphs.grc.bridge import Bridge
from cogradio.flowgraphs.grc.messages import Pmt, symbol
from cogradio.flowgraphs.grc.methods import modem_methods
from cogradio.lab.bench.harness.command import COMMAND
from cogradio.lab.bench.harness.result import Row, side_by_side

_TRIPS = 1000
_TIMEOUT_S = 120
_LIMIT_US = 1000.0  # what any policy's decision may take


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder, _answering(Path(folder)) as answerer:
        (microseconds,) = side_by_side(answerer.time_trips)
    return [Row.less("bridge", microseconds, _LIMIT_US, 1.0, "µs, beside the limit")]


class _Answerer(Block):
    """Acknowledges each decision, and asks for the next."""

    def __init__(self) -> None:
        super().__init__("answerer")
        self._left = 0
        self._done = threading.Event()
        self.accept("decision", self._answer)
        self.offer("ack", "ask")

    def time_trips(self) -> float:
        self._left, started = _TRIPS, time.perf_counter()
        self._done.clear()
        self.publish("ask", pmt.PMT_T)
        if not self._done.wait(_TIMEOUT_S):
            raise RadioError("the daemon gave the bridge no decisions")
        return 1e6 * (time.perf_counter() - started) / _TRIPS

    def _answer(self, decision: Pmt) -> None:
        self.publish("ack", pmt.dict_add(decision, symbol("snr_db"), pmt.from_double(30)))
        self._left -= 1
        if self._left:
            self.publish("ask", pmt.PMT_T)
        else:
            self._done.set()


@contextlib.contextmanager
def _answering(folder: Path) -> Iterator[_Answerer]:
    with contextlib.ExitStack() as stack:
        config = folder / "bridge.yaml"
        config.write_text(
            "radio: {profile: bridge, endpoint: ipc://bridge}\ndaemon: {grants_in_flight: 1}\n"
        )
        graph = gr.top_block()
        answerer = _Answerer()
        bridge = Bridge(modem_methods(), f"ipc://{folder}/bridge", max_wait_s=_TIMEOUT_S)
        bridge.log.set_level("warn")
        graph.msg_connect(bridge, "decision", answerer, "decision")
        graph.msg_connect(answerer, "ack", bridge, "ack")
        graph.msg_connect(answerer, "ask", bridge, "in")
        graph.start()
        stack.callback(graph.wait)
        stack.callback(graph.stop)
        command = [*COMMAND, "run", str(config)]
        quiet = subprocess.DEVNULL
        daemon = stack.enter_context(
            subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
        )
        stack.callback(daemon.terminate)
        yield answerer

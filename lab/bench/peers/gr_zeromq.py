"""A round trip between two processes through gr-zeromq's message blocks.

Run as a module, this is the far process: a flowgraph that sends each PMT straight back, with no
Python on its path.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

import pmt
import zmq
from gnuradio import gr, zeromq

TRIPS = 1000


@contextlib.contextmanager
def round_trip_timer() -> Iterator[Callable[[], float]]:
    """Gives a function that measures the mean round trip of a small command, in µs."""
    with tempfile.TemporaryDirectory() as folder, zmq.Context() as context:
        there = f"ipc://{folder}/there"
        back = f"ipc://{folder}/back"
        with (
            context.socket(zmq.PUSH) as push,
            context.socket(zmq.PULL) as pull,
            subprocess.Popen(
                [sys.executable, "-m", __name__, there, back], stdin=subprocess.PIPE, cwd=folder
            ),
        ):
            push.linger = 0
            push.sndtimeo = 30_000
            pull.rcvtimeo = 30_000
            push.bind(there)
            pull.connect(back)

            def measure() -> float:
                started = time.perf_counter()
                for slot in range(TRIPS):
                    push.send(
                        pmt.serialize_str(pmt.to_pmt({"slot": slot, "method": 7, "channel": 0}))
                    )
                    pmt.to_python(pmt.deserialize_str(pull.recv()))
                return 1e6 * (time.perf_counter() - started) / TRIPS

            yield measure


def _echo(there: str, back: str) -> None:
    graph = gr.top_block()
    source = zeromq.pull_msg_source(there, 100, False)
    sink = zeromq.push_msg_sink(back, 100, True)
    graph.msg_connect(source, "out", sink, "in")
    graph.start()
    sys.stdin.read()
    graph.stop()
    graph.wait()


if __name__ == "__main__":
    _echo(*sys.argv[1:])

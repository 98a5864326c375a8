"""The radio process. Run as a module, it reads a `Launch` and lives until its input closes."""

import contextlib
import gc
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable

from cogradio.engine.errors import InputError, RadioError, describe
from cogradio.flowgraphs.blocks.runtime import require_gnuradio
from cogradio.flowgraphs.radio.launch import Launch
from cogradio.flowgraphs.transport.sockets import radio_sockets


def run_radio(
    launch: Launch,
    on_ready: Callable[[], None] = lambda: None,
    on_progress: Callable[[], None] = lambda: None,
    device_open: contextlib.AbstractContextManager[object] | None = None,
) -> None:
    """Serve until KeyboardInterrupt. `device_open` is entered for as long as the device is."""
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, launch.scratch, ignore_errors=True)
        # Bound before the slow imports, so that a waiting listener has joined by the first frame.
        control, stream = stack.enter_context(
            radio_sockets(launch.endpoint, launch.publish, launch.curve_keys)
        )

        require_gnuradio()
        from cogradio.flowgraphs.blocks.flowgraph import RadioFlowgraph
        from cogradio.flowgraphs.radio.server import Server
        from cogradio.flowgraphs.radio.warm_up import warm_up

        warm_up()
        stack.enter_context(device_open or contextlib.nullcontext())
        server = Server(launch.setup, control, stream)
        stack.callback(server.close)
        flowgraph = RadioFlowgraph(server)
        gc.freeze()  # a full collection of numba's many objects would stall a slot
        on_ready()
        flowgraph.run_until_interrupted(on_progress)


def _follow_parent(scratch: str) -> None:
    """The pipe closes however the parent ends, SIGKILL included."""
    os.read(sys.stdin.fileno(), 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    threading.Event().wait(3)  # numba's compiler, for one, can swallow the interrupt
    shutil.rmtree(scratch, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGKILL)  # which tells a parent that the device was not closed


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        launch = Launch.from_line(sys.stdin.buffer.readline())
        threading.Thread(target=_follow_parent, args=(launch.scratch,), daemon=True).start()
        run_radio(launch)
    except KeyboardInterrupt:
        pass
    except (InputError, RadioError, OSError) as error:
        print(describe(error), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

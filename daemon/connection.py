"""Getting a radio: the model, a child process, or the one at `radio.endpoint`."""

import contextlib
import logging
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

import zmq

from cogradio.daemon.client import RadioClient
from cogradio.daemon.config import Plan
from cogradio.engine.errors import InputError, RadioError
from cogradio.engine.vocabulary import Radio
from cogradio.flowgraphs.blocks.idling import idle_in_new_process
from cogradio.flowgraphs.endpoints import private_endpoint
from cogradio.flowgraphs.launch import Launch

_JOIN_S = 120.0  # a radio that runs for the first time has its kernels to compile
_START_S = 900.0
_SLOW_START_S = 6.0

log = logging.getLogger(__name__)


def plan_launch(plan: Plan) -> Launch:
    radio, scratch = plan.config.radio, tempfile.mkdtemp(prefix="cogradio-")
    endpoint = radio.endpoint or private_endpoint(scratch, "control")
    return Launch(
        plan.setup, endpoint, radio.publish or private_endpoint(scratch, "stream"), scratch
    )


class RadioProcess:
    """A child that ends with its `with` block, or with this process."""

    def __init__(self, launch: Launch) -> None:
        self._scratch, self._setup = launch.scratch, launch.setup
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._child = subprocess.Popen(
            [sys.executable, "-m", "cogradio.flowgraphs.blocks.process"],
            stdin=subprocess.PIPE,
            stdout=self._output,
            stderr=self._output,
            bufsize=0,
            cwd=launch.scratch,  # -m would import a user's own random.py or signal.py from theirs
            start_new_session=True,  # Ctrl-C is for the daemon, which then winds the radio down
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        assert self._child.stdin
        self._lifeline = self._child.stdin
        self._lifeline.write(launch.to_line())

    def __enter__(self) -> "RadioProcess":
        return self

    def __exit__(self, *_: object) -> None:
        self._lifeline.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(5)
        self._child.kill()
        if self._child.wait() < 0 and self._setup.profile.is_hardware:
            idle_in_new_process(self._setup)  # it had no chance to stop the transmitter
        self._output.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def check(self) -> None:
        """Raise with the child's last words if it has ended."""
        status = self._child.poll()
        if status is None:
            return
        self._output.seek(0)
        words = self._output.read().decode(errors="replace").strip()
        if status == 2:
            raise InputError(words)
        how = f"was ended by {signal.Signals(-status).name}" if status < 0 else "stopped"
        raise RadioError(f"the radio process {how}{words and ': '}{words}")


@contextlib.contextmanager
def open_radio(plan: Plan, meanwhile: Callable[[], object] = lambda: None) -> Iterator[Radio]:
    """`meanwhile` is called while the radio starts."""
    if plan.setup.profile.driver == "model":
        from cogradio.flowgraphs.model.radio import ModelRadio  # slow to import
        from cogradio.flowgraphs.warm_up import rehearse

        meanwhile()
        rehearse(ModelRadio(plan.setup))
        yield ModelRadio(plan.setup)
        return
    with contextlib.ExitStack() as stack:
        endpoint, child = plan.config.radio.endpoint, None
        if endpoint is None:
            launch = plan_launch(plan)
            endpoint, child = launch.endpoint, stack.enter_context(RadioProcess(launch))
        excuse = (
            "compiling the modem for this machine, once"
            if child
            else f"waiting for the radio at {endpoint}"
        )
        excuse_at = time.monotonic() + (_SLOW_START_S if child else 1)

        def check() -> None:
            nonlocal excuse_at
            if child:
                child.check()
            if time.monotonic() > excuse_at:
                log.info(excuse)
                excuse_at = math.inf

        context = zmq.Context()
        stack.callback(context.destroy, linger=0)
        meanwhile()
        radio = RadioClient(
            context.socket(zmq.DEALER), endpoint, _START_S if child else _JOIN_S, check
        )
        excuse_at = math.inf
        yield radio

"""Getting a radio: the model, a child process, or the one at `radio.endpoint`."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterator
from typing import Protocol

import zmq

from cogradio.daemon.config.plan import Plan
from cogradio.daemon.radio.child import RadioProcess, plan_launch
from cogradio.daemon.radio.client import RadioClient
from cogradio.engine.vocabulary import Radio
from cogradio.flowgraphs.host.endpoints import is_tcp
from cogradio.flowgraphs.transport.protocol import SetChannels
from cogradio.flowgraphs.transport.zmq_auth import secure_daemon

JOIN_S = 120.0  # a radio that runs for the first time has its kernels to compile
_START_S = 900.0
_SLOW_START_S = 6.0
_SILENCE_S = 3.0
_SIMULATORS_SILENCE_S = 15.0  # it keys no transmitter, and a run in CI may be starved for a while

log = logging.getLogger(__name__)


class TunableRadio(Radio, Protocol):
    """Extends the radio interface with changing channels and stopping transmission."""

    identity: dict[str, str]

    def set_channels(self, request: SetChannels) -> None:
        """With no grant in flight. If it may not go there: `InputError`, and nothing changes."""

    def hush(self) -> None:
        """Send nothing more on the grants given so far."""


@contextlib.contextmanager
def open_radio(
    plan: Plan,
    meanwhile: Callable[[], object] = lambda: None,
    on_wait: Callable[[], None] = lambda: None,
    join_s: float = JOIN_S,
) -> Iterator[TunableRadio]:
    """`meanwhile` is called once while the radio starts, and `on_wait` often during any wait."""
    if not plan.setup.profile.traits.has_samples:
        from cogradio.flowgraphs.radio.model import ModelRadio  # slow to import
        from cogradio.flowgraphs.radio.warm_up import run_one_slot

        meanwhile()
        run_one_slot(ModelRadio(plan.setup))
        yield ModelRadio(plan.setup)
        return
    with contextlib.ExitStack() as stack:
        endpoint = plan.config.radio.endpoint
        child = None
        if endpoint is None:
            launch = plan_launch(plan)
            endpoint = launch.endpoint
            child = stack.enter_context(RadioProcess(launch))
        if child is None:
            excuse = f"waiting for the radio at {endpoint}"
        elif plan.setup.profile.traits.is_hardware:
            excuse = "opening the radio"
        else:
            excuse = "compiling the modem for this machine, once"
        excuse_at = time.monotonic() + (_SLOW_START_S if child else 1)

        def check() -> None:
            nonlocal excuse_at
            if child:
                child.check()
            if time.monotonic() > excuse_at:
                log.info(excuse)
                excuse_at = math.inf
            on_wait()

        context = zmq.Context()
        stack.callback(context.destroy, linger=0)
        socket = context.socket(zmq.DEALER)
        if is_tcp(endpoint):
            assert plan.config.radio.curve_keys
            secure_daemon(socket, plan.config.radio.curve_keys)
        meanwhile()
        is_simulator = child and not plan.setup.profile.traits.is_hardware
        silence_s = _SIMULATORS_SILENCE_S if is_simulator else _SILENCE_S
        radio = RadioClient(socket, endpoint, _START_S if child else join_s, silence_s, check)
        excuse_at = math.inf
        yield radio

"""A running service meets one fault after another. Each returns once its cause has gone."""

import contextlib
import logging
import random
import resource
import signal
import socket
import time
from collections.abc import Callable, Iterable, Iterator

import zmq

from cogradio.daemon.state import read_state
from cogradio.engine.errors import InputError, RadioError
from cogradio.flowgraphs.transport.protocol import MAX_MESSAGE_BYTES
from cogradio.lab.bench.harness.result import Row
from cogradio.lab.bench.harness.rig import CONFIG, Rig, Unit, running_rig, wait_until

_FAULTS = 200
_RECOVERY_S = 2.0
_LONGEST_STOP_S = 4.0  # beyond the silence after which a daemon gives its radio up
_BAD_CONFIGS = ("radio: [", CONFIG + "link: {theta_min: 90}", CONFIG.replace("1 MHz", "2 MHz"), "")

log = logging.getLogger(__name__)


class Faults:
    """Injects failures, such as killed processes and a full disk, into a running service."""

    def __init__(self, rig: Rig, context: zmq.Context, rng: random.Random) -> None:
        self._rig = rig
        self._context = context
        self._rng = rng
        self._stalled: list[zmq.Socket] = []
        self.by_name: dict[str, Callable[[], None]] = {
            "kill daemon": lambda: self._restart(rig.daemon),
            "kill radio": lambda: self._restart(rig.radio),
            "stop daemon": lambda: self._stop(rig.daemon),
            "stop radio": lambda: self._stop(rig.radio),
            "malformed": lambda: self._send(rng.randbytes(rng.randrange(1, 200))),
            "oversized": lambda: self._send(bytes(2 * MAX_MESSAGE_BYTES)),
            "stalled subscriber": self._stall_subscriber,
            "bad reload": self._reload_badly,
            "kill in a save": self._kill_in_a_save,
            "full disk": self._fill_disk,
            "clock step": self._step_clock,
        }

    def _restart(self, unit: Unit) -> None:
        unit.kill()
        unit.start()
        unit.await_ready()

    def _stop(self, unit: Unit) -> None:
        unit.process.send_signal(signal.SIGSTOP)
        time.sleep(self._rng.uniform(0, _LONGEST_STOP_S))
        unit.process.send_signal(signal.SIGCONT)

    def _send(self, message: bytes) -> None:
        with self._context.socket(zmq.DEALER) as stranger:
            stranger.connect(f"ipc://{self._rig.folder}/radio")
            stranger.send(message)
            stranger.poll(200)
        with socket.socket(socket.AF_UNIX) as line, contextlib.suppress(ConnectionError):
            line.connect(str(self._rig.folder / "control"))
            line.sendall(message)

    def _stall_subscriber(self) -> None:
        """It stays, and never reads."""
        self._stalled.append(listener := self._context.socket(zmq.SUB))
        listener.rcvhwm = 1
        listener.subscribe(b"")
        listener.connect(f"ipc://{self._rig.folder}/stream")

    def _reload_badly(self) -> None:
        self._rig.config.write_text(self._rng.choice(_BAD_CONFIGS))
        with _expecting(InputError, "a bad config was accepted"):
            self._rig.ask("reload")
        self._rig.config.write_text(CONFIG)

    def _kill_in_a_save(self) -> None:
        daemon = self._rig.daemon
        daemon.process.send_signal(signal.SIGUSR2)

        def has_died_saving() -> bool:
            with contextlib.suppress(RadioError):
                self._rig.ask("save")
            return daemon.process.poll() is not None

        wait_until(has_died_saving, "a save")
        self._restart(daemon)

    def _fill_disk(self) -> None:
        """For the daemon alone: the kernel refuses to write any file past its first kilobyte."""
        pid = self._rig.daemon.process.pid
        former = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (1000, former[1]))
        self._rig.await_link()
        with _expecting(RadioError, "a save to a full disk was said to have worked"):
            self._rig.ask("save")
        self._rig.await_link()
        resource.prlimit(pid, resource.RLIMIT_FSIZE, former)

    def _step_clock(self) -> None:
        for unit in (self._rig.daemon, self._rig.radio):
            unit.process.send_signal(signal.SIGUSR1)


def inflict(rig: Rig, names: Iterable[str] | None, seed: int) -> list[float]:
    """How long the link took to come back after each fault: those named, or 200 in a seeded order.

    Raises `RadioError` for a hang, or for a loss of what was stored.
    """
    rng = random.Random(seed)
    context = zmq.Context()
    recoveries_s = []
    context.linger = 0
    faults = Faults(rig, context, rng)
    try:
        for name in names or rng.choices(list(faults.by_name), k=_FAULTS):
            stored = rig.ask("save")["stored_slots"]
            faults.by_name[name]()
            recoveries_s.append(rig.await_link())
            kept = read_state(rig.folder / "learned.state").header.slots
            if kept < stored or rig.ask("save")["stored_slots"] <= stored:
                raise RadioError(f"what {stored} slots taught was lost to '{name}'")
            if recoveries_s[-1] > _RECOVERY_S:
                log.warning(f"the link took {recoveries_s[-1]:.1f} s to come back from '{name}'")
    finally:
        context.destroy()
    return recoveries_s


def measure() -> list[Row]:
    with running_rig() as rig:
        worst_s = max(inflict(rig, None, seed=0))
    unit = f"s until the link is back, at worst in {_FAULTS} faults; no hang, nothing stored lost"
    return [Row.less("fault-recovery", worst_s, _RECOVERY_S, 1.0, unit)]


@contextlib.contextmanager
def _expecting(kind: type[Exception], otherwise: str) -> Iterator[None]:
    try:
        yield
    except kind:
        return
    raise RadioError(otherwise)

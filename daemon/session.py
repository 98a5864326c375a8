"""One run, from a checked config to its figures: a service, and all that is attached to it."""

from __future__ import annotations

import contextlib
import gc
import itertools
import logging
import math
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cogradio.daemon import systemd
from cogradio.daemon.call_queue import repeating
from cogradio.daemon.config.plan import ConfigFile, Plan
from cogradio.daemon.control.commands import Commands, save
from cogradio.daemon.control.ipc import serving
from cogradio.daemon.control.mute import MuteMark
from cogradio.daemon.control.tuning import Tuner
from cogradio.daemon.radio.connection import TunableRadio
from cogradio.daemon.service import ChangeObserver, Service
from cogradio.daemon.sinks import Sinks, Start
from cogradio.daemon.state_store import StateStore, learned_on, save_pauses_s
from cogradio.daemon.telemetry.score import Score
from cogradio.engine.vocabulary import Capabilities
from cogradio.flowgraphs.host.locks import claimed

if TYPE_CHECKING:
    from cogradio.daemon.cycle import Cycle

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LiveViewFactory = Callable[[Capabilities], contextlib.AbstractContextManager[ChangeObserver]]
_GIL_TURN_S = 2e-4  # the longest that the cycle waits for another thread; by default, 5 ms

log = logging.getLogger(__name__)


def run_session(
    plan: Plan,
    slots: int | None = None,
    duration_s: float | None = None,
    log_path: Path | None = None,
    live_view: LiveViewFactory | None = None,
    origin: tuple[ConfigFile, Any] | None = None,
) -> dict[str, Any]:
    """Run until a limit, the end of a recording, or a signal to stop.

    `origin` is the plan's file and what was written there. With it, `ctl` can reach the run.
    """
    if plan.config.radio.endpoint and not plan.setup.profile.traits.is_users_flowgraph:
        log.info("joining a radio that keeps its own radio and scenario settings, and its own seed")
    service = Service(plan)
    daemon = plan.config.daemon
    commands = None
    score = Score(service.capabilities)
    with contextlib.ExitStack() as stack:
        store = StateStore(daemon.state.resolve()) if daemon.state else None
        if store:
            stack.enter_context(claimed(store.path, "daemon"))
        mark = MuteMark(origin[0].path if origin else None, store.path if store else None)
        if found := mark.find():
            service.mute(True)
            log.warning(f"muted until 'cogradio ctl CONFIG unmute', as {found} records")
        tuner = Tuner(service, *origin) if origin else None
        if origin and tuner:
            commands = Commands(service, tuner, mark, store)
            stack.enter_context(serving(commands, origin[0].path, daemon.control))
        sinks = Sinks(service, stack)
        stack.enter_context(_watchdog_fed_by(service))

        def meanwhile() -> None:
            from cogradio.daemon.warm_up import load_engine  # slow to import

            load_engine(plan.config, plan.setup.capabilities)
            stack.enter_context(_first_signal_calls(service.stop))

        def equip(cycle: Cycle, radio: TunableRadio) -> None:
            nonlocal score
            start: Start = "cold"
            if store:
                store.radio = learned_on(radio)
                start = stack.enter_context(_remembering(service, cycle, store))
            if commands:
                commands.start = start
            if tuner and not (slots or duration_s):  # an experiment must not change its subject
                cycle.recover = tuner.recover
            sinks.begin(start, log_path)
            if live_view is not None:
                service.observers.append(stack.enter_context(live_view(radio.capabilities)))
            gc.freeze()  # a full collection of numba's many objects would delay a grant
            score = Score(radio.capabilities)
            service.observers.insert(0, score)

        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_GIL_TURN_S)
        service.run(slots or math.inf, duration_s or math.inf, meanwhile, equip)
        systemd.notify("STOPPING=1")
    spectrum = service.cycle and service.cycle.spectrum
    if spectrum and (notice := spectrum.silence.closing_notice()):
        log.warning(notice)
    figures = score.figures()
    faults = figures["outcomes"]["fault"]
    if faults > 0.01 * figures["frames"]:
        counters = figures.get("counters", {})
        kinds = [name.removeprefix("faults.") for name in counters if name.startswith("faults.")]
        cause = ", ".join(kinds).replace("_", " ") or "this host is too slow for the sample rate"
        log.warning(f"{faults} of {figures['frames']} frames were faults: {cause}")
    return figures


@contextlib.contextmanager
def _remembering(service: Service, cycle: Cycle, store: StateStore) -> Iterator[Start]:
    is_warm = store.recall(cycle)
    try:
        with repeating(lambda: save(service, store), save_pauses_s()):
            yield "warm" if is_warm else "cold"
    finally:
        store.save(store.snapshot(cycle, service.stats.slots))


def _watchdog_fed_by(service: Service) -> contextlib.AbstractContextManager[None]:
    """It is the cycle's own thread that speaks to systemd, so one that is stuck falls silent."""
    limit_s = systemd.watchdog_s()
    if limit_s is None:
        return contextlib.nullcontext()
    return repeating(
        lambda: service.calls.call(lambda: systemd.notify("WATCHDOG=1"), limit_s),
        itertools.repeat(limit_s / 4),
    )


@contextlib.contextmanager
def _first_signal_calls(stop: Callable[[], None]) -> Iterator[None]:
    """The first signal ends the run in good order; a second one is handled as it was before."""
    former = {number: signal.getsignal(number) for number in STOP_SIGNALS}

    def restore() -> None:
        for number, handler in former.items():
            signal.signal(number, handler)

    def handle(*_: object) -> None:
        stop()
        restore()

    for number, handler in former.items():
        if handler is not signal.SIG_IGN or number != signal.SIGHUP:  # as under nohup
            signal.signal(number, handle)
    try:
        yield
    finally:
        restore()

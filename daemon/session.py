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
from cogradio.daemon.commands import Commands, save
from cogradio.daemon.config import ConfigFile, Plan
from cogradio.daemon.connection import TunableRadio
from cogradio.daemon.control import serving
from cogradio.daemon.errands import repeating
from cogradio.daemon.keeper import Keeper, learned_on, save_pauses_s
from cogradio.daemon.mute import MuteMark
from cogradio.daemon.outlets import Outlets, Start
from cogradio.daemon.score import Score
from cogradio.daemon.service import Follower, Service
from cogradio.daemon.tuning import Tuner
from cogradio.engine.vocabulary import Capabilities
from cogradio.flowgraphs.locks import claimed

if TYPE_CHECKING:
    from cogradio.daemon.cycle import Cycle

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
Watcher = Callable[[Capabilities], contextlib.AbstractContextManager[Follower]]
_GIL_TURN_S = 2e-4  # the longest that the cycle waits for another thread; by default, 5 ms

log = logging.getLogger(__name__)


def run_session(
    plan: Plan,
    slots: int | None = None,
    duration_s: float | None = None,
    log_path: Path | None = None,
    watcher: Watcher | None = None,
    origin: tuple[ConfigFile, Any] | None = None,
) -> dict[str, Any]:
    """Run until a limit, the end of a recording, or a signal to stop.

    `origin` is the plan's file and what was written there. With it, `ctl` can reach the run.
    """
    if plan.config.radio.endpoint and plan.setup.profile.driver != "bridge":
        log.info("joining a radio that keeps its own radio and scenario settings, and its own seed")
    service, daemon, commands = Service(plan), plan.config.daemon, None
    score = Score(service.capabilities)
    with contextlib.ExitStack() as stack:
        keeper = Keeper(daemon.state.resolve()) if daemon.state else None
        if keeper:
            stack.enter_context(claimed(keeper.path, "daemon"))
        mark = MuteMark(origin[0].path if origin else None, keeper.path if keeper else None)
        if found := mark.find():
            service.mute(True)
            log.warning(f"muted until 'cogradio ctl CONFIG unmute', as {found} records")
        tuner = Tuner(service, *origin) if origin else None
        if origin and tuner:
            commands = Commands(service, tuner, mark, keeper)
            stack.enter_context(serving(commands, origin[0].path, daemon.control))
        outlets = Outlets(service, stack)
        stack.enter_context(_watchdog_fed_by(service))

        def meanwhile() -> None:
            from cogradio.daemon.rehearsal import load_engine  # slow to import

            load_engine(plan.config, plan.setup.capabilities)
            stack.enter_context(_first_signal_calls(service.stop))

        def equip(cycle: Cycle, radio: TunableRadio) -> None:
            nonlocal score
            start: Start = "cold"
            if keeper:
                keeper.radio = learned_on(radio)
                start = stack.enter_context(_remembering(service, cycle, keeper))
            if commands:
                commands.start = start
            if tuner and not (slots or duration_s):  # an experiment must not change its subject
                cycle.recover = tuner.recover
            outlets.begin(start, log_path)
            if watcher is not None:
                service.followers.append(stack.enter_context(watcher(radio.capabilities)))
            gc.freeze()  # a full collection of numba's many objects would delay a grant
            score = Score(radio.capabilities)
            service.followers.insert(0, score)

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
def _remembering(service: Service, cycle: Cycle, keeper: Keeper) -> Iterator[Start]:
    is_warm = keeper.recall(cycle)
    try:
        with repeating(lambda: save(service, keeper), save_pauses_s()):
            yield "warm" if is_warm else "cold"
    finally:
        keeper.store(keeper.snapshot(cycle, service.vitals.slots))


def _watchdog_fed_by(service: Service) -> contextlib.AbstractContextManager[None]:
    """It is the cycle's own thread that speaks to systemd, so one that is stuck falls silent."""
    limit_s = systemd.watchdog_s()
    if limit_s is None:
        return contextlib.nullcontext()
    return repeating(
        lambda: service.errands.call(lambda: systemd.notify("WATCHDOG=1"), limit_s),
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

"""One run, from a checked config to its figures."""

import contextlib
import gc
import logging
import math
import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cogradio.daemon.config import Plan
from cogradio.daemon.connection import open_radio
from cogradio.daemon.plugins import LINK
from cogradio.daemon.run_log import RunLog
from cogradio.daemon.score import Score
from cogradio.engine.vocabulary import Capabilities, Observer

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
Watcher = Callable[[Capabilities], contextlib.AbstractContextManager[Observer]]

log = logging.getLogger(__name__)


def run_session(
    plan: Plan,
    slots: int | None = None,
    duration_s: float | None = None,
    log_path: Path | None = None,
    watcher: Watcher | None = None,
) -> dict[str, Any]:
    """Run until a limit, the end of a recording, or a signal to stop."""
    config, seed = plan.config, plan.setup.seed
    if config.radio.endpoint:
        log.info("joining a radio that keeps its own radio and scenario settings, and its own seed")
    with contextlib.ExitStack() as stack:
        radio = stack.enter_context(open_radio(plan, meanwhile=lambda: _load_engine(plan)))
        from cogradio.daemon.cycle import Cycle

        cycle = Cycle(config, radio, seed, notify=log.warning)
        observers: list[Observer] = []
        if log_path is not None:
            run_log = RunLog(
                stack.enter_context(log_path.open("wb")), config, radio.capabilities, seed
            )
            stack.callback(run_log.finish)
            observers.append(run_log)
        if watcher is not None:
            observers.append(stack.enter_context(watcher(radio.capabilities)))
        stack.enter_context(_first_signal_calls(cycle.stop))
        gc.freeze()  # a full collection of numba's many objects would delay a grant
        score = Score(radio.capabilities)
        cycle.run([score, *observers], slots or math.inf, duration_s or math.inf)
    figures = score.figures()
    faults = figures["outcomes"]["fault"]
    if faults > 0.01 * figures["frames"]:
        log.warning(
            f"{faults} of {figures['frames']} frames were faults: this host is too slow for the"
            " sample rate"
        )
    return figures


def _load_engine(plan: Plan) -> None:
    """Import and compile now, so that the first slots are not late."""
    from cogradio.engine.link.adaptation import rehearse

    link = plan.config.link
    kind = LINK.load(link.policy)
    if link.theta_min and not kind.holds_theta_min:
        log.info(f"{link.policy} ignores link.theta_min")
    if link.priors and not kind.uses_counts:
        log.info(f"{link.policy} ignores link.priors")
    if link.policy in LINK.builtins and link.policy != "fixed":
        rehearse(kind, link, plan.setup.capabilities.methods)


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

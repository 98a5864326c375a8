"""A watched run of a simulated radio in this process, for a Python that has no GNU Radio."""

import contextlib
import gc
import logging
from typing import Any

from cogradio.daemon.config.plan import Plan
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.session import LiveViewFactory
from cogradio.daemon.telemetry.score import Score
from cogradio.daemon.warm_up import load_engine
from cogradio.flowgraphs.radio.direct import DirectRadio
from cogradio.flowgraphs.radio.warm_up import warm_up

log = logging.getLogger(__name__)


def run_bare(plan: Plan, duration_s: float, live_view: LiveViewFactory | None) -> dict[str, Any]:
    log.info("loading the modem; the first time, it takes a minute to compile")
    warm_up()
    load_engine(plan.config, plan.setup.capabilities)
    gc.freeze()  # a full collection of numba's many objects would stall a slot
    radio = DirectRadio(plan.setup)
    cycle = Cycle(plan.config, radio, plan.setup.seed)
    score = Score(radio.capabilities)
    with live_view(radio.capabilities) if live_view else contextlib.nullcontext() as view:
        radio.station.resume()
        cycle.run([score, view] if view else [score], duration_s=duration_s)
    return score.figures()

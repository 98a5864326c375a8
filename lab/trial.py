"""One simulated run in this process, for sweeps."""

import traceback
from typing import Any

import numpy as np

from cogradio.daemon.config import Plan
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.score import Score
from cogradio.engine.policies import PolicyError
from cogradio.engine.vocabulary import FrameResult, Radio, Report
from cogradio.flowgraphs.direct_radio import DirectRadio
from cogradio.flowgraphs.model.radio import ModelRadio

WINDOW, WINDOW_SLACK = 200, 0.05


class Passes:
    """Whether each frame was acknowledged, by slot."""

    def __init__(self) -> None:
        self.by_slot: dict[int, bool] = {}

    def on_report(self, report: Report) -> None:
        pass

    def on_result(self, result: FrameResult) -> None:
        if result.outcome != "fault":
            self.by_slot[result.slot] = result.outcome == "ack"

    def sliding_psr(self, window: int) -> np.ndarray:
        sums = np.cumsum([0, *(self.by_slot[slot] for slot in sorted(self.by_slot))])
        return (sums[window:] - sums[:-window]) / window


def simulated_radio(plan: Plan) -> Radio:
    return (
        ModelRadio(plan.setup) if plan.setup.profile.driver == "model" else DirectRadio(plan.setup)
    )


def run_trial(plan: Plan, slots: int) -> dict[str, Any]:
    """`run`'s figures and `windows_below`; or `error`, if the policy failed."""
    radio, passes = simulated_radio(plan), Passes()
    try:
        cycle = Cycle(plan.config, radio, plan.setup.seed)
        score = Score(radio.capabilities)
        cycle.run([score, passes], slots)
    except PolicyError as error:
        cause = "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
        return {"error": f"{cause}{error}"}
    below = passes.sliding_psr(WINDOW) < plan.config.link.theta_min - WINDOW_SLACK - 1e-9
    return score.figures() | {"windows_below": float(below.mean()) if len(below) else None}

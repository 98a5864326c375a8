"""One policy's run in this process, for comparisons."""

import traceback
from typing import Any

import numpy as np

from cogradio.daemon.config.plan import Plan
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.telemetry.score import Score
from cogradio.engine.policies import PolicyError
from cogradio.engine.vocabulary import FrameResult, Radio, Report
from cogradio.flowgraphs.radio.direct import DirectRadio
from cogradio.flowgraphs.radio.model import ModelRadio

WINDOW = 200
WINDOW_SLACK = 0.05


class Passes:
    """Whether each frame was acknowledged, by slot and frame id."""

    def __init__(self) -> None:
        self._passed: dict[tuple[int, int], bool] = {}

    def on_report(self, report: Report) -> None:
        pass

    def on_result(self, result: FrameResult) -> None:
        if result.outcome != "fault":
            self._passed[result.slot, result.frame_id] = result.outcome == "ack"

    def sliding_psr(self, window: int) -> np.ndarray:
        sums = np.cumsum([0, *(self._passed[frame] for frame in sorted(self._passed))])
        return (sums[window:] - sums[:-window]) / window


def simulated_radio(plan: Plan) -> Radio:
    is_model = not plan.setup.profile.traits.has_samples
    return ModelRadio(plan.setup) if is_model else DirectRadio(plan.setup)


class Trial:
    """Runs one policy in this process, and collects its figures for a comparison."""

    def __init__(self, plan: Plan, radio: Radio) -> None:
        self._score = Score(radio.capabilities)
        self._passes = Passes()
        self._theta_min = plan.config.link.theta_min

    def run(self, cycle: Cycle, slots: int) -> None:
        cycle.run([self._score, self._passes], slots)

    def figures(self) -> dict[str, Any]:
        """`run`'s, and `windows_below`."""
        below = self._passes.sliding_psr(WINDOW) < self._theta_min - WINDOW_SLACK - 1e-9
        share = float(below.mean()) if len(below) else None
        return self._score.figures() | {"windows_below": share}


def run_trial(plan: Plan, slots: int) -> dict[str, Any]:
    """The figures of a simulated run; or `error`, if the policy failed.

    A run that found no noise floor has a `notice`, which says why.
    """
    radio = simulated_radio(plan)
    try:
        cycle = Cycle(plan.config, radio, plan.setup.seed)
        trial = Trial(plan, radio)
        trial.run(cycle, slots)
    except PolicyError as error:
        cause = "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
        return {"error": f"{cause}{error}"}
    silence = cycle.spectrum and cycle.spectrum.silence
    notice = silence and (silence.reason or silence.closing_notice())
    return trial.figures() | ({"notice": notice} if notice else {})

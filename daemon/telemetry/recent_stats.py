"""The recent past of a running link, for `ctl`. A slot only appends; other threads copy."""

import math
from collections import deque
from typing import Any

from cogradio.daemon.call_queue import CallQueue
from cogradio.engine.vocabulary import Capabilities, FrameResult, Report

_FRAMES = 1000
_REPORTS = 256
_DOUBT = 3.0  # standard errors by which a PSR may fall short through luck
_MOST_FAULTS = 0.05


class RecentStats:
    """As the cycle's observer, it also has the cycle's thread make the queued calls."""

    def __init__(self, calls: CallQueue) -> None:
        self.slots = self.frames = 0
        self.reports: deque[Report] = deque(maxlen=_REPORTS)
        self._outcomes: deque[str] = deque(maxlen=_FRAMES)
        self._judged_from = 0
        self._calls = calls
        self._waiting = calls.waiting

    def on_report(self, report: Report) -> None:
        self.slots += 1
        self.reports.append(report)
        if self._waiting:
            self._calls.run()

    def on_result(self, result: FrameResult) -> None:
        self.frames += 1
        self._outcomes.append(result.outcome)

    def judge_anew(self) -> None:
        """Earlier frames were sent for another θ_min."""
        self._judged_from = self.frames

    def figures(self, radio: Capabilities, theta_min: float) -> dict[str, Any]:
        outcomes = list(self._outcomes.copy())
        reports = self.reports.copy()
        judged = outcomes[max(len(outcomes) - (self.frames - self._judged_from), 0) :]
        (psr, _) = _psr(outcomes)
        (lately, count) = _psr(judged)
        slack = _DOUBT * math.sqrt(theta_min * (1 - theta_min) / max(count, 1))
        results = [result for report in reports for result in report.results]
        snrs_db = [result.measurements.credible_snr_for("") for result in results]
        faults = sum(result.outcome == "fault" for result in results)
        peering = reports[-1].peering if reports else None
        return {
            "slots": self.slots,
            "frames": self.frames,
            "psr": psr,
            "theta_min": theta_min,
            "theta_min_held": None if lately is None else lately >= theta_min - slack,
            "fault_share": faults / max(len(results), _REPORTS),
            "method": radio.methods[results[-1].method].name if results else None,
            "snr_db": next((each for each in reversed(snrs_db) if each is not None), None),
            "linked": peering.linked if peering else None,
            "counters": peering.counters if peering else {},
        }


def problems(figures: dict[str, Any]) -> list[str]:
    if figures["linked"] is False:
        return ["the other node is not heard"]
    found = []
    if figures["theta_min_held"] is False:
        found.append(f"θ_min {figures['theta_min']:g} is not held: PSR is {figures['psr']:.3f}")
    if figures["fault_share"] > _MOST_FAULTS:
        found.append(f"{figures['fault_share']:.0%} of recent slots were the host's faults")
    return found


def _psr(outcomes: list[str]) -> tuple[float | None, int]:
    aired = len(outcomes) - outcomes.count("fault")
    return outcomes.count("ack") / aired if aired else None, aired

"""A scenario's faults in what a simulated radio reports: SNR that is biased or absurd, and results
that come late or out of order."""

import math

import numpy as np
from msgspec import structs

from cogradio.engine.vocabulary import FrameResult, Measurements
from cogradio.flowgraphs.sim.scenario import Scenario


class FaultyReporting:
    """Corrupts SNRs and delays or reorders frame results, as a scenario asks."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self._scenario = scenario
        self._rng = np.random.default_rng([seed, 200])
        self._is_faithful = not (
            scenario.snr_bias_db
            or scenario.absurd_snr
            or scenario.feedback_delay
            or scenario.feedback_jitter
        )
        self._held: list[tuple[int, FrameResult]] = []  # with the slot count at which each is due
        self._slots = 0

    def end_slot(self, results: tuple[FrameResult, ...]) -> tuple[FrameResult, ...]:
        """What is reported now, of these results and of those held back."""
        if self._is_faithful:
            return results
        self._slots += 1
        for result in results:
            jitter = int(self._rng.random() * (self._scenario.feedback_jitter + 1))
            delay = 0 if result.outcome == "fault" else self._scenario.feedback_delay + jitter
            self._held.append((self._slots + delay, self._misreport(result)))
        due = tuple(result for when, result in self._held if when <= self._slots)
        self._held = [held for held in self._held if held[0] > self._slots]
        return due

    def release(self) -> tuple[FrameResult, ...]:
        held = self._held
        self._held = []
        return tuple(result for _, result in held)

    def _misreport(self, result: FrameResult) -> FrameResult:
        true = result.measurements
        error = self._scenario.snr_bias_db
        if true.snr_db is None:
            return result
        if self._rng.random() < self._scenario.absurd_snr:
            error = math.nan if self._rng.random() < 0.5 else 200.0
        effective = {mode: snr_db + error for mode, snr_db in true.effective_snr_db.items()}
        return structs.replace(
            result, measurements=Measurements(true.snr_db + error, true.eigen_spread_db, effective)
        )

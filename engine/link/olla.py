"""Outer-loop link adaptation, as in Sionna, with one loop for each MIMO mode."""

import bisect
import math
from typing import Any

from cogradio.engine.link.curves import curves_of
from cogradio.engine.link.policy import LinkPolicy, Situation, ladders
from cogradio.engine.vocabulary import FrameResult

_MOST_OFFSET_DB = 20.0


class Olla(LinkPolicy):
    """In each mode, the fastest method that meets the target at (last SNR − offset); of those, the
    one with the best predicted return.

    A NACK raises the used mode's offset by a step, and an ACK lowers it by step × target /
    (1 − target). Missing feedback changes nothing.
    """

    uses_counts = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._curves, self._ladders = curves_of(self.methods), ladders(self.methods)
        odds = math.log(1 / self.options.target - 1)
        self._needs: dict[str, list[float]] = {}
        for mode, ladder in self._ladders.items():
            needs = [self._curves[n].threshold_db + odds * self._curves[n].width_db for n in ladder]
            self._needs[mode] = [min(needs[rung:]) for rung in range(len(needs))]
        self._offsets = dict.fromkeys(self._ladders, 0.0)
        self._last: dict[int, tuple[int, dict[str, float]]] = {}  # by channel: slot, SNR by mode

    def choose(self, situation: Situation) -> int:
        _, snrs = self._last.get(situation.channel, (0, {}))
        candidates = []
        for mode, ladder in self._ladders.items():
            snr_db = snrs.get(mode, 0.0) - self._offsets[mode]
            method = ladder[max(bisect.bisect(self._needs[mode], snr_db) - 1, 0)]
            curve = self._curves[method]
            psr = 0.5 + 0.5 * math.tanh((snr_db - curve.threshold_db) / (2 * curve.width_db))
            candidates.append(
                (self.methods[method].rate * psr, snr_db - curve.threshold_db, method)
            )
        return max(candidates)[2]

    def learn(self, result: FrameResult) -> None:
        if result.outcome == "timeout":
            return
        mode, step, target = (
            self.methods[result.method].mode,
            self.options.step_db,
            self.options.target,
        )
        offset = self._offsets[mode] + (
            step if result.outcome == "nack" else -step * target / (1 - target)
        )
        self._offsets[mode] = min(max(offset, -_MOST_OFFSET_DB), _MOST_OFFSET_DB)
        snrs = {
            mode: snr
            for mode in self._ladders
            if (snr := result.measurements.credible_snr_for(mode)) is not None
        }
        if snrs and result.slot >= self._last.get(result.channel, (0, {}))[0]:
            self._last[result.channel] = result.slot, snrs

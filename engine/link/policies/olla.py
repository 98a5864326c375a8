"""Outer-loop link adaptation, as in Sionna, with one loop for each MIMO mode."""

import bisect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from cogradio.engine.link.bursts import SlotOutcome
from cogradio.engine.link.knowledge.curves import curves_of
from cogradio.engine.link.knowledge.offsets import mode_numbers
from cogradio.engine.link.memory import Arrays
from cogradio.engine.link.policy import LinkPolicy, Situation, ladders, renumbered

_MOST_OFFSET_DB = 20.0


class Olla(LinkPolicy):
    """In each mode, the fastest method that meets the target at (last SNR − offset); of those, the
    one with the best predicted return.

    A NACK raises the used mode's offset by a step, and an ACK lowers it by step × target /
    (1 − target). Missing feedback changes nothing.
    """

    uses_counts = False
    overhears = False  # its offsets answer for its own choices
    learned = ("_offsets", "_last")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._curves = curves_of(self.methods)
        self._ladders = ladders(self.methods)
        odds = math.log(1 / self.options.target - 1)
        self._needs: dict[str, list[float]] = {}
        for mode, ladder in self._ladders.items():
            needs = [self._curves[n].threshold_db + odds * self._curves[n].width_db for n in ladder]
            self._needs[mode] = [min(needs[rung:]) for rung in range(len(needs))]
        self._mode_of = mode_numbers(self.methods).tolist()
        self._offsets = np.zeros(len(self._ladders))  # by mode
        self._last: dict[int, tuple[int, dict[str, float]]] = {}  # by channel: slot, SNR by mode

    def choose(self, situation: Situation) -> int:
        _, snrs = self._last.get(situation.channel, (0, {}))
        candidates = []
        allowed = situation.allowed
        offsets = self._offsets.tolist()
        for (mode, ladder), offset in zip(self._ladders.items(), offsets, strict=True):
            snr_db = snrs.get(mode, 0.0) + situation.power_db - offset
            rung = max(bisect.bisect(self._needs[mode], snr_db) - 1, 0)
            if not allowed[method := ladder[rung]]:
                down_then_up = [n for n in ladder[rung::-1] + ladder[rung + 1 :] if allowed[n]]
                if not down_then_up:
                    continue
                method = down_then_up[0]
            curve = self._curves[method]
            margin_db = snr_db - curve.threshold_db
            psr = 0.5 + 0.5 * math.tanh(margin_db / (2 * curve.width_db))
            candidates.append((self.methods[method].rate * psr, margin_db, method))
        situation.reason = "the fastest that meets the target at the last SNR less the offset"
        return max(candidates)[2]

    def digest(self, burst: SlotOutcome) -> None:
        if burst.timed_out:
            return
        mode = self._mode_of[burst.method]
        target = self.options.target
        steps = 1 - burst.passed - burst.passed * target / (1 - target)
        offset = self._offsets.item(mode) + burst.weight * steps * self.options.step_db
        self._offsets[mode] = min(max(offset, -_MOST_OFFSET_DB), _MOST_OFFSET_DB)
        snrs = {
            mode: snr
            for mode in self._ladders
            if (snr := burst.measured.credible_snr_for(mode)) is not None
        }
        if snrs and burst.slot >= self._last.get(burst.channel, (0, {}))[0]:
            self._last[burst.channel] = burst.slot, snrs

    def lasting(self) -> Arrays:
        return {"offsets": self._offsets}

    def renumber(self, moves: Mapping[int, int]) -> None:
        self._last = renumbered(self._last, moves)

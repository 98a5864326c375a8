"""Volos's Robust Training Algorithm: try faster methods only with failures that θ_min can spare.

With [θ_l, θ_u] the interval of a method's success rate:

    offsetting   θ_l > θ_min          known to be good enough
    training     θ_u ≥ θ_min ≥ θ_l    might be

Volos stops when nothing is left to train. Here the best offsetting method then carries the link,
and training resumes when the context changes or old failures have faded.
"""

import math
from collections import deque
from fractions import Fraction
from typing import Any

import numpy as np

from cogradio.engine.link.knowledge.counts import posterior_mean
from cogradio.engine.link.knowledge.intervals import psr_quantiles
from cogradio.engine.link.policy import LinkPolicy, Situation
from cogradio.engine.vocabulary import FrameResult

_FRAMES_PER_DOUBT = 25


def min_training_window(theta_min: float, theta_offset: float) -> int:
    """N_w: the fewest frames in which an offsetting method makes up for one training failure.

    >>> min_training_window(0.9, 0.95)
    19
    """
    if not 0 <= theta_min < theta_offset <= 1:
        raise ValueError(
            f"need 0 ≤ theta_min < theta_offset ≤ 1, not {theta_min} and {theta_offset}"
        )
    # As the decimals that were written: in floats, 0.55 / (0.55 − 0.5) rounds up past 11.
    floor = Fraction(str(theta_min))
    offset = Fraction(str(theta_offset))
    return math.ceil(offset / (offset - floor))


class Rota(LinkPolicy):
    """Tries faster methods only while θ_min can spare a failure (Volos's Robust Training
    Algorithm)."""

    holds_theta_min = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        options = self.options
        self._fast_enough = self.rates >= options.c_min
        self._tail = (1 - options.confidence) / 2
        # A window too short to hold one failure would forbid all training.
        window = max(options.window, 2 * min_training_window(self.theta_min, 1.0))
        self._window: deque[bool] = deque(maxlen=window)
        self._trainee: int | None = None

    def choose(self, situation: Situation) -> int:
        evidence = situation.evidence
        allowed = situation.allowed & self._fast_enough
        allowed = allowed if allowed.any() else situation.allowed
        lower = psr_quantiles(evidence.floor, self._tail)
        # The longer the link stays in a context, the more it takes to rule a method out there:
        # otherwise one unlucky failure would bar a good method for as long as it is remembered.
        doublings = int(math.log2(1 + evidence.own.sum() / _FRAMES_PER_DOUBT))
        upper = psr_quantiles(evidence.ceiling, 1 - self._tail / 2**doublings)
        # One success leaves θ_u at 0.95, which must not rule a method out under a stricter floor.
        possible = allowed & ((upper >= self.theta_min) | (evidence.ceiling[:, 1] < 0.25))
        offsetting = possible & (lower > self.theta_min)

        returns = np.where(offsetting, self.rates * posterior_mean(evidence.floor), 0)
        training = possible & (self.rates * upper > returns.max())
        if offsetting.any():
            safe = int(np.argmax(returns))
            training[safe] = False
        else:
            safe = self._likeliest(possible if possible.any() else allowed, lower)

        at_risk = sum(method != safe for method in situation.unsettled)
        if not (training.any() and self._can_spare(1 + at_risk)):
            situation.reason = (
                "the best that is known to hold θ_min"
                if offsetting.any()
                else "none is known to hold θ_min, and this is the likeliest"
            )
            return safe
        situation.reason = "training: it might hold θ_min, and the window can spare a failure"
        if self._trainee is None or not training[self._trainee]:
            self._trainee = int(self.rng.choice(np.flatnonzero(training)))
        return self._trainee

    def learn(self, result: FrameResult) -> None:
        self._window.append(result.outcome == "ack")
        if result.method == self._trainee and result.outcome != "ack":
            self._trainee = None

    def inherit(self, former: "Rota") -> None:
        self._window.extend(former._window)

    def _can_spare(self, failures: int) -> bool:
        """α_w / (α_w + β_w + 1) ≥ θ_min, counting every frame still at risk as lost."""
        return sum(self._window) >= self.theta_min * (len(self._window) + failures) - 1e-9

    def _likeliest(self, among: np.ndarray, lower: np.ndarray) -> int:
        """With nothing known to be good enough: the highest θ_l, and of equals the slowest."""
        return int(np.argmax(np.where(among, lower - 1e-6 * self.rates, -np.inf)))

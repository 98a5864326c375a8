"""Holding θ_min at the least cost in return."""

import math
from collections import deque

_WINDOW = 200  # frames
_WINDOW_SLACK = 0.035  # how far under θ_min one window may fall before safety comes first
_AIM, _BURST_AIM = 0.98, 0.88  # of the failures that θ_min allows; bursts make them lumpy
_STEP, _FIRST_PRICE = 0.04, 0.03  # both grow as θ_min nears 1
_LEAST_PRICE = 0.02
_MOST_PRICE = 3000.0
_IN_FLIGHT_RISK = 0.3
_BURST_WORTH = 4  # frames, at most: those of one burst tend to fail together


class Guard:
    """Puts a price on failure, in units of the best return at hand.

    The choice that maximises return − price × P(failure) spends failures where they buy most, and
    the price rises or falls until they come at the rate allowed. RoTA's rule stands beside it: no
    exploring unless the window would still hold θ_min were the frame to fail, or has no failure.
    """

    def __init__(self, theta_min: float) -> None:
        self._theta_min = theta_min
        self._allowed = 1 - theta_min
        self._step = min(_STEP / math.sqrt(self._allowed), 0.7)
        self._price = self._first_price = _FIRST_PRICE / self._allowed if theta_min else 0.0
        self._window: deque[float] = deque(maxlen=max(_WINDOW, round(4 / self._allowed)))
        self._failures = 0.0

    def record(self, passed: float, weight: float = 1.0, frames: int = 1) -> None:
        """Take the share of a slot's frames that passed."""
        failed = weight * (1 - passed)
        aim = _AIM if frames == 1 else _BURST_AIM
        for _ in range(frames if frames < _BURST_WORTH else _BURST_WORTH):
            if len(self._window) == self._window.maxlen:
                self._failures -= self._window[0]
            self._window.append(failed)
            self._failures += failed
            if self._theta_min:
                self._price *= math.exp(self._step * (failed - weight * aim * self._allowed))
                if not _LEAST_PRICE < self._price < _MOST_PRICE:
                    self._price = min(max(self._price, _LEAST_PRICE), _MOST_PRICE)

    def price(self, unsettled: int) -> float:
        """Frames whose fate is unknown tend to fail together, so they weigh on the window."""
        frames = len(self._window)
        limit = (self._allowed + _WINDOW_SLACK) * (frames if frames > _WINDOW / 2 else _WINDOW / 2)
        spare = limit - self._failures - (unsettled and min(_IN_FLIGHT_RISK * unsettled, limit / 4))
        if spare >= 3 or not self._theta_min:
            return self._price
        return max(self._price, min(2.0 ** min(3 - spare, 20), _MOST_PRICE))

    def least_psr(self, price: float) -> float:
        """For a choice by a floor and not by a price: θ_min, raised while failures are dear."""
        return 1 - self._allowed * (self._first_price / price if price > self._first_price else 1)

    def can_explore(self) -> bool:
        can_spare_one = self._failures + 1 <= self._allowed * (len(self._window) + 1)
        return can_spare_one or self._failures < 1e-6

"""What the link is for, as the worth of each transmit power and method.

    goodput   PSR × (rate + the price of a failure), at full power
    power     the decibels saved
    energy    delivered bits per unit of energy: rate × PSR / (power + circuit power)
    mix       (1 − w) × the share of the best goodput + w × the share of power saved

The last three count only where θ_min and the rate hold. Elsewhere worth is negative, and ranks as
goodput does.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cogradio.engine.link.settings import LinkSettings

LEAST_POWER_DB = -60.0
POWER_STEP_DB = 0.5
_NEIGHBOURS_DB = np.array([12, 6, 3, 1.5, 1, 0.5, 0, -0.5, -1, -1.5, -3, -8])
_RATE_GAIN = 0.005
_MOST_SURPLUS = 0.25


class Objective:
    """Scores each pair of method and transmit power for goodput, power, energy or a mix."""

    def __init__(self, settings: LinkSettings, rates: np.ndarray) -> None:
        self.name = settings.objective
        self.rates = rates
        self._min_rate = settings.min_rate
        self._power_weight = settings.power_weight
        self._circuit_power = settings.circuit_power
        self.aim = self.name, self._min_rate, self._power_weight, self._circuit_power
        self.adjusts_power = self.name != "goodput"
        self._surplus = 0.0  # asked on top of the rate, while deliveries fall short of it

    def record(self, delivered: float, weight: float) -> None:
        surplus = self._surplus + weight * _RATE_GAIN * (1 - delivered / self._min_rate)
        self._surplus = min(max(surplus, 0.0), _MOST_SURPLUS)

    def merit(self, delivered: np.ndarray, power_db: np.ndarray, unit: float) -> np.ndarray:
        """Of delivering so many bits per use at a power, where `unit` is the most on offer."""
        if self.name == "power":
            return 1e-3 * delivered / unit - power_db
        power = 10 ** (power_db / 10)
        if self.name == "energy":
            return delivered / (power + self._circuit_power)
        weight = self._power_weight if self.adjusts_power else 0.0
        return (1 - weight) * delivered / unit + weight * (1 - power)

    def worth(
        self, psr: np.ndarray, powers_db: np.ndarray, price: float, least_psr: float
    ) -> np.ndarray:
        """[power, method], where the first power is the highest allowed."""
        delivered = psr * self.rates
        unit = delivered[0].max() + 1e-9
        goodput = delivered + psr * price * unit
        if not self.adjusts_power:
            return goodput
        holds = (psr >= max(least_psr, 1e-3)) & (delivered >= self._min_rate * (1 + self._surplus))
        return np.where(holds, self.merit(delivered, powers_db[:, None], unit), -1 / (1 + goodput))


class Fitness(NamedTuple):
    """The objective in one situation. It can be pickled if `chances` can."""

    objective: Objective
    chances: Callable[[np.ndarray], np.ndarray]  # from powers to each method's PSR at each
    allowed: np.ndarray
    most_power_db: float
    may_lower_power: bool
    price: float
    least_psr: float

    def __call__(self, powers_db: np.ndarray) -> np.ndarray:
        """[power, method], where the first power is `most_power_db`."""
        psr = self.chances(powers_db) * self.allowed
        worth = self.objective.worth(psr, powers_db, self.price, self.least_psr)
        return np.where(self.allowed, worth, -2.0)

    def every_power(self) -> np.ndarray:
        least_db = LEAST_POWER_DB if self.may_lower_power else 0.0
        steps = max(int((self.most_power_db - least_db) / POWER_STEP_DB), 0)
        return self.most_power_db - POWER_STEP_DB * np.arange(steps + 1)

    def powers_near(self, power_db: float) -> np.ndarray:
        """The highest, and a few that lie closer together the nearer they are to `power_db`."""
        if not self.may_lower_power:
            return np.array([self.most_power_db])
        power_db = POWER_STEP_DB * round(power_db / POWER_STEP_DB)
        near = np.minimum(np.maximum(power_db + _NEIGHBOURS_DB, LEAST_POWER_DB), self.most_power_db)
        return np.concatenate([[self.most_power_db], near])

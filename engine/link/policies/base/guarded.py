"""What the policies share that predict each method's PSR, and choose by it under θ_min."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cogradio.engine.link.bursts import SlotOutcome
from cogradio.engine.link.constraints.guard import Guard
from cogradio.engine.link.constraints.objective import Fitness
from cogradio.engine.link.constraints.reach import Reach
from cogradio.engine.link.policy import LinkPolicy, Situation, renumbered

_OUTAGE_TIMEOUTS = 3  # in a row, after which the SNR is taken to have fallen out of reach
_NEGLIGIBLE = 0.002
_REASONS = {
    "goodput": "the highest PSR × (rate + the price of a failure)",
    "power": "the least power that holds the rate and θ_min",
    "energy": "the least energy per bit that holds the rate and θ_min",
    "mix": "the best mix of goodput and power that holds θ_min",
}


class Guarded(LinkPolicy):
    """Serves as the base of link policies that predict each method's PSR and hold θ_min."""

    holds_theta_min = True
    chooses_power = True
    uses_counts = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._guard = Guard(self.theta_min)
        self._reach = Reach()
        self._sturdiness = np.lexsort(np.array([self.rates, [each.order for each in self.methods]]))
        self._timeouts: dict[int, int] = defaultdict(int)  # by channel, like the next
        self._powers_db: dict[int, float] = {}

    def renumber(self, moves: Mapping[int, int]) -> None:
        self._timeouts = defaultdict(int, renumbered(self._timeouts, moves))
        self._powers_db = renumbered(self._powers_db, moves)

    def can_hold_theta_min(self, situation: Situation) -> bool:
        return not self._reach.is_lost

    def _last_resort(self, situation: Situation, psr: np.ndarray, best_psr: float) -> int | None:
        """The method for an outage, or for a θ_min that is out of reach; None if all is well."""
        method = None
        if self._timeouts[situation.channel] >= _OUTAGE_TIMEOUTS or best_psr < _NEGLIGIBLE:
            method = self._sturdiness[situation.allowed[self._sturdiness].argmax()]
            best_psr = 0.0
            situation.reason = "the sturdiest, since nothing is getting through"
        elif self._reach.is_lost and best_psr < self.theta_min:
            method = situation.best(psr, "the likeliest to pass, since none can hold θ_min")
        if self._reach.changes(can_hold=best_psr >= self.theta_min):
            self._announce_reach()
        return method

    def _fitness(
        self, situation: Situation, chances: Callable[[np.ndarray], np.ndarray]
    ) -> Fitness:
        price = self._guard.price(len(situation.unsettled))
        may_lower = situation.may_lower_power and self.objective.adjusts_power
        limits = situation.allowed, situation.power_db, may_lower
        return Fitness(self.objective, chances, *limits, price, self._guard.least_psr(price))

    def _search(self, situation: Situation, fitness: Fitness, near_db: float | None = None) -> int:
        """Try every method, at powers near the last one; sets the situation's power."""
        near_db = self._powers_db.get(situation.channel, 0.0) if near_db is None else near_db
        powers_db = fitness.powers_near(near_db)
        worth = fitness(powers_db)
        row = int(worth.max(axis=1).argmax())
        situation.power_db = self._powers_db[situation.channel] = float(powers_db[row])
        if worth[row].max() < 0:
            return situation.best(worth[row], "the most goodput, since none holds the objective")
        return situation.best(worth[row], _REASONS[self.objective.name])

    def _tally(self, burst: SlotOutcome) -> bool:
        """Count it against θ_min. False in an outage or under a jammer, which say nothing about
        methods."""
        if burst.passed or not self._reach.is_lost:
            self._guard.record(burst.passed, burst.weight, burst.frames)
        timeouts = self._timeouts[burst.channel] + (burst.weight == 1) if burst.timed_out else 0
        self._timeouts[burst.channel] = timeouts
        return timeouts <= 1

    def _announce_reach(self) -> None:
        floor = f"θ_min = {self.theta_min:g}"
        if self._reach.is_lost:
            self._guard = Guard(self.theta_min)  # no choice would have avoided these failures
            self.notices.append(f"no method can hold {floor}; using the sturdiest")
        else:
            self.notices.append(f"{floor} is within reach again")

"""`auto`: a Gittins index under a θ_min guard, on knowledge that all methods and SNRs share."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np

from cogradio.engine.link.bursts import SlotOutcome
from cogradio.engine.link.constraints.objective import Fitness
from cogradio.engine.link.knowledge.curves import curves_of, shannon_curves
from cogradio.engine.link.knowledge.forecast import Forecast
from cogradio.engine.link.knowledge.intervals import interval_around
from cogradio.engine.link.knowledge.offsets import mode_names, mode_numbers
from cogradio.engine.link.knowledge.readings import (
    TYPICAL_SPREAD_DB,
    UNKNOWN_DB,
    credible_spread_db,
)
from cogradio.engine.link.knowledge.thresholds import Thresholds, louder
from cogradio.engine.link.memory import Arrays
from cogradio.engine.link.policies.auto.probing import Probing
from cogradio.engine.link.policies.base.guarded import Guarded
from cogradio.engine.link.policy import Situation, renumbered
from cogradio.engine.simd.jit import kernel

# A moving channel crosses thresholds by itself. On a still one only exploring tells, and what it
# tells serves for long: a higher discount.
_EXPLORATION_WEIGHT_MOVING = 0.4
_EXPLORATION_WEIGHT_STILL = 1.7
_STILL_DB = 0.4
_MEASUREMENT_VARIANCE = 0.05
_NACK_OUTLIER_PROBABILITY = 0.012
_TIMEOUT_OUTLIER_PROBABILITY = 0.05
_BLIND_AFTER = 3  # outcomes with no SNR
_BLIND_VARIANCE, _BLIND_DRIFT = 100.0, 0.02  # dB² at first, and dB² a frame
_REFUTED_VARIANCE = 4.0  # dB²
_EXPLORING = "the highest Gittins index × (rate + the price of a failure)"
_CAREFUL = "the highest PSR × (rate + the price of a failure); θ_min can spare no exploring"
_PROBING = "a probe of a faster method, in case the model is wrong"


class Auto(Guarded):
    """Chooses a method by its Gittins index at the forecast SNR, while keeping PSR over θ_min."""

    deliberates: ClassVar[bool] = False  # even where the objective is plain goodput
    learned: ClassVar[tuple[str, ...]] = (
        "_forecasts", "_spare", "_timeouts", "_unmeasured", "_probing",
    )  # fmt: skip

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        published = self.options.curves and all(method.curve for method in self.methods)
        curves = curves_of(self.methods) if self.options.curves else shannon_curves(self.methods)
        modes = self._modes = mode_names(self.methods)
        self._mode_of = mode_numbers(self.methods).tolist()
        self._thresholds = Thresholds(self.methods, curves, published)
        self._published = np.array(published, float)
        self._spare = Forecast(len(modes))  # for the next channel; a recall fills it
        self._forecasts: dict[int, Forecast] = {}  # by channel
        self._blind_forecast = np.array(
            [(UNKNOWN_DB, 0.0)] * len(modes) + [(TYPICAL_SPREAD_DB, 0.0)]
        )
        self._unmeasured: float = 0  # outcomes before the first SNR; minus infinity after it
        self._probing = Probing(self.methods)
        self._verdict = np.zeros((4, len(curves)))  # at the last choice

    @property
    def psr(self) -> np.ndarray:
        """Of each method, as predicted at the last choice."""
        return self._verdict[0]

    def choose(self, situation: Situation) -> int:
        slot = situation.slot
        allowed = situation.allowed
        forecast = self._forecasts.get(situation.channel) or self._adopt(situation.channel)
        stillness = 1 / (1 + (forecast.snr_volatility_db / _STILL_DB) ** 2)
        exploration_weight = (
            _EXPLORATION_WEIGHT_MOVING
            + (_EXPLORATION_WEIGHT_STILL - _EXPLORATION_WEIGHT_MOVING) * stillness
        )
        expected, jump_db, jump_chance = self._expect(forecast, slot)
        capped = louder(expected, situation.power_db) if situation.power_db else expected
        verdict = self._thresholds.assess(capped, jump_db, jump_chance, exploration_weight)
        explore = self._guard.can_explore()
        price = self._guard.price(len(situation.unsettled))
        method, best_psr = _pick(verdict, self.rates, allowed, price, explore)
        self._verdict = situation.workings = verdict
        situation.indices = verdict[3]
        situation.reason = _EXPLORING if explore else _CAREFUL
        if (resort := self._last_resort(situation, verdict[0], best_psr)) is not None:
            return resort
        if self.deliberates or self.objective.adjusts_power:
            outlook = expected, jump_db, jump_chance, exploration_weight * explore
            fitness = self._fitness(situation, partial(self._thresholds.indices, outlook))
            method = self._deliberate(situation, fitness, expected)
            if situation.power_db < fitness.most_power_db:
                quieter = louder(expected, situation.power_db), jump_db, jump_chance
                situation.workings = self._thresholds.assess(*quieter, exploration_weight)
                return method
        probe = self._probing.consider(slot, method, stillness, allowed) if explore else method
        if probe != method:
            situation.reason = _PROBING
            situation.note = None
        return probe

    def digest(self, burst: SlotOutcome) -> None:
        slot = burst.slot
        method = burst.method
        measured = burst.measured
        if burst.weight == 1 and self._probing.refutes_the_model(slot, burst.passed > 0.5):
            self._thresholds.doubt_the_snr(_REFUTED_VARIANCE)
        if not self._tally(burst):
            return
        forecast = self._forecasts.get(burst.channel) or self._adopt(burst.channel)
        mode = self._mode_of[method]
        snrs_db: list[Any] = list(map(measured.credible_snr_for, self._modes))
        if None not in snrs_db:
            spread_db = credible_spread_db(measured)
            forecast.record(slot, [*snrs_db, spread_db])
            snr_db = snrs_db[mode]
            variance = _MEASUREMENT_VARIANCE
            self._unmeasured = -np.inf
        else:
            self._unmeasured += 1
            # The whole radio's offset must stand in for the SNR.
            if self._unmeasured >= _BLIND_AFTER:
                self._thresholds.doubt_the_snr(
                    _BLIND_VARIANCE if self._unmeasured == _BLIND_AFTER else _BLIND_DRIFT
                )
            expected, _, _ = self._expect(forecast, slot)
            (snr_db, variance) = expected[mode]
            spread_db = expected[-1, 0]
        outlier_probability = (
            _TIMEOUT_OUTLIER_PROBABILITY if burst.timed_out else _NACK_OUTLIER_PROBABILITY
        )
        snr_db = float(snr_db + burst.power_db)
        spread_db = float(spread_db)
        self._thresholds.record(
            method, burst.passed, burst.weight, snr_db, variance, spread_db, outlier_probability
        )

    def inherit(self, former: "Auto") -> None:
        super().inherit(former)
        if former._published == self._published:  # offsets from other curves mean nothing
            self._thresholds = former._thresholds

    def lasting(self) -> Arrays:
        forecast = max([self._spare, *self._forecasts.values()], key=lambda each: each.newest)
        return {
            "published": self._published,
            **self._thresholds.posterior._asdict(),
            **forecast.lasting(),
        }

    def recall(self, stored: Mapping[str, np.ndarray], downtime_s: float) -> None:
        super().recall(stored, downtime_s)
        self._thresholds.check()
        self._spare.age(downtime_s)
        fresh = Auto(self.methods, self.theta_min, self.options, self.rng)
        if fresh._published != self._published:
            self._thresholds = fresh._thresholds
            self._published = fresh._published

    def renumber(self, moves: Mapping[int, int]) -> None:
        self._forecasts = renumbered(self._forecasts, moves)
        super().renumber(moves)

    def appraise(self, situation: Situation) -> tuple[np.ndarray, ...]:
        psr, _, variance, _ = situation.workings
        return psr, *interval_around(psr, variance)

    def _deliberate(self, situation: Situation, fitness: Fitness, expected: np.ndarray) -> int:
        """`expected` is the `Forecast`'s prediction, at full power."""
        return self._search(situation, fitness)

    def _adopt(self, channel: int) -> Forecast:
        self._forecasts[channel], self._spare = self._spare, Forecast(len(self._modes))
        return self._forecasts[channel]

    def _expect(self, forecast: Forecast, slot: int) -> tuple[np.ndarray, float, float]:
        is_blind = self._unmeasured >= _BLIND_AFTER
        return (self._blind_forecast, 0.0, 0.0) if is_blind else forecast.predict(slot)


@kernel
def _pick(
    verdict: np.ndarray, rates: np.ndarray, allowed: np.ndarray, price: float, explore: bool
) -> tuple[int, float]:
    """The method worth most (return less the price of failures), and the best PSR on offer.

    Each method's worth goes into the verdict's spare row.
    """
    psr = verdict[0]
    hoped = verdict[1 if explore else 0]
    unit = best_psr = 0.0
    for method in range(len(rates)):
        if allowed[method]:
            unit = max(unit, rates[method] * psr[method])
            best_psr = max(best_psr, psr[method])
    best = 0
    most = -np.inf
    worth = verdict[3]
    for method in range(len(rates)):
        worth[method] = hoped[method] * (rates[method] + price * unit)
        if allowed[method] and worth[method] > most:
            best = method
            most = worth[method]
    return best, best_psr

"""`auto`: a Gittins index under a θ_min guard, on knowledge that all methods and SNRs share."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from cogradio.engine.jit import kernel
from cogradio.engine.link.bursts import Burst
from cogradio.engine.link.curves import curves_of, shannon_curves
from cogradio.engine.link.forecast import UNKNOWN_DB, Forecast
from cogradio.engine.link.guard import Guard
from cogradio.engine.link.intervals import interval_around
from cogradio.engine.link.offsets import mode_names, mode_numbers
from cogradio.engine.link.policy import Arrays, LinkPolicy, Situation, renumbered
from cogradio.engine.link.probing import Probing
from cogradio.engine.link.reach import Reach
from cogradio.engine.link.thresholds import TYPICAL_SPREAD_DB, Thresholds

# A moving channel crosses thresholds by itself. On a still one only exploring tells, and what it
# tells serves for long: a higher discount.
_CURIOSITY_MOVING, _CURIOSITY_STILL, _STILL_DB = 0.4, 1.7, 0.4
_MEASUREMENT_VARIANCE = 0.05
_NACK_MISHAP, _TIMEOUT_MISHAP = 0.012, 0.05
_OUTAGE_TIMEOUTS = 3  # in a row, after which the SNR is taken to have fallen out of reach
_BLIND_AFTER = 3  # outcomes with no SNR
_BLIND_VARIANCE, _BLIND_DRIFT = 100.0, 0.02  # dB² at first, and dB² a frame
_NEGLIGIBLE = 0.002
_REFUTED_VARIANCE = 4.0  # dB²
_EXPLORING = "the highest Gittins index × (rate + the price of a failure)"
_CAREFUL = "the highest PSR × (rate + the price of a failure); θ_min can spare no exploring"
_PROBING = "a probe of a faster method, in case the model is wrong"


class Auto(LinkPolicy):
    holds_theta_min = True
    uses_counts = False
    learned = ("_forecasts", "_spare", "_timeouts", "_unmeasured", "_probing")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        published = self.options.curves and all(method.curve for method in self.methods)
        curves = curves_of(self.methods) if self.options.curves else shannon_curves(self.methods)
        modes = self._modes = mode_names(self.methods)
        self._mode_of = mode_numbers(self.methods).tolist()
        self._thresholds = Thresholds(self.methods, curves, published)
        self._published = np.array(published, float)
        self._spare = Forecast(len(modes))  # for the next channel; a recall fills it
        self._forecasts: dict[int, Forecast] = {}  # by channel, like the next
        self._timeouts: dict[int, int] = defaultdict(int)
        self._guard = Guard(self.theta_min)
        self._sturdiness = np.lexsort((self.rates, [method.order for method in self.methods]))
        self._blind_forecast = np.array(
            [(UNKNOWN_DB, 0.0)] * len(modes) + [(TYPICAL_SPREAD_DB, 0.0)]
        )
        self._unmeasured: float = 0  # outcomes before the first SNR; minus infinity after it
        self._reach, self._probing = Reach(), Probing(self.methods)
        self._verdict = np.zeros((3, len(curves)))  # at the last choice

    @property
    def psr(self) -> np.ndarray:
        """Of each method, as predicted at the last choice."""
        return self._verdict[0]

    def choose(self, situation: Situation) -> int:
        forecast, slot, allowed = (
            self._forecast(situation.channel),
            situation.slot,
            situation.allowed,
        )
        stillness = 1 / (1 + (forecast.restlessness_db / _STILL_DB) ** 2)
        curiosity = _CURIOSITY_MOVING + (_CURIOSITY_STILL - _CURIOSITY_MOVING) * stillness
        undoing = -forecast.jumps.last_db, forecast.jumps.chance_of_return(slot - forecast.newest)
        expected = self._expect(forecast, slot, situation.power_db)
        verdict = self._verdict = self._thresholds.assess(expected, *undoing, curiosity)
        explore, price = self._guard.can_explore(), self._guard.price(len(situation.unsettled))
        method, best_psr, situation.indices = _pick(verdict, self.rates, allowed, price, explore)
        situation.reason = _EXPLORING if explore else _CAREFUL
        if self._timeouts[situation.channel] >= _OUTAGE_TIMEOUTS or best_psr < _NEGLIGIBLE:
            method, best_psr = self._sturdiness[allowed[self._sturdiness].argmax()], 0.0
            situation.reason = "the sturdiest, since nothing is getting through"
        elif self._reach.is_lost and best_psr < self.theta_min:
            method = situation.best(self.psr, "the likeliest to pass, since none can hold θ_min")
        elif explore and (probe := self._probing.consider(slot, method, stillness)) != method:
            method = probe if allowed[probe] else method
            situation.reason = _PROBING if allowed[probe] else situation.reason
        if self._reach.changes(can_hold=best_psr >= self.theta_min):
            self._announce_reach()
        return method

    def digest(self, burst: Burst) -> None:
        slot, channel, method, power_db, _, measured, passed, timed_out, weight = burst
        if passed or not self._reach.is_lost:
            self._guard.record(passed, weight)
        if weight == 1 and self._probing.refutes_the_model(slot, passed > 0.5):
            self._thresholds.doubt_the_snr(_REFUTED_VARIANCE)
        self._timeouts[channel] = self._timeouts[channel] + (weight == 1) if timed_out else 0
        if self._timeouts[channel] > 1:
            return  # an outage or a jammer, which says nothing about methods

        forecast, mode = self._forecast(channel), self._mode_of[method]
        snrs_db = [measured.credible_snr_for(name) for name in self._modes]
        if None not in snrs_db:
            spread_db = measured.eigen_spread_db
            spread_db = (
                spread_db if spread_db is not None and -20 < spread_db < 80 else TYPICAL_SPREAD_DB
            )
            values = [*cast(list[float], snrs_db), spread_db]
            forecast.record(slot, values)
            snr_db, variance, self._unmeasured = values[mode], _MEASUREMENT_VARIANCE, -np.inf
        else:
            self._unmeasured += 1
            # The whole radio's offset must stand in for the SNR.
            if self._unmeasured >= _BLIND_AFTER:
                self._thresholds.doubt_the_snr(
                    _BLIND_VARIANCE if self._unmeasured == _BLIND_AFTER else _BLIND_DRIFT
                )
            expected = self._expect(forecast, slot)
            (snr_db, variance), spread_db = expected[mode], expected[-1, 0]
        mishap = _TIMEOUT_MISHAP if timed_out else _NACK_MISHAP
        self._thresholds.record(
            method, passed, weight, float(snr_db + power_db), variance, float(spread_db), mishap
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

    def recalled(self, downtime_s: float) -> None:
        self._thresholds.check()
        self._spare.age(downtime_s)
        fresh = Auto(self.methods, self.theta_min, self.options, self.rng)
        if fresh._published != self._published:
            self._thresholds, self._published = fresh._thresholds, fresh._published

    def renumber(self, moves: Mapping[int, int]) -> None:
        self._forecasts = renumbered(self._forecasts, moves)
        self._timeouts = defaultdict(int, renumbered(self._timeouts, moves))

    def appraise(self, situation: Situation) -> tuple[np.ndarray, ...]:
        return self.psr, *interval_around(self.psr, self._verdict[2])

    def can_hold_theta_min(self, situation: Situation) -> bool:
        return not self._reach.is_lost

    def _forecast(self, channel: int) -> Forecast:
        if channel not in self._forecasts:
            self._forecasts[channel], self._spare = self._spare, Forecast(len(self._modes))
        return self._forecasts[channel]

    def _expect(self, forecast: Forecast, slot: int, power_db: float = 0.0) -> np.ndarray:
        is_blind = self._unmeasured >= _BLIND_AFTER
        expected = self._blind_forecast if is_blind else forecast.predict(slot)
        if power_db:
            expected = expected.copy()
            expected[:-1, 0] += power_db
        return expected

    def _announce_reach(self) -> None:
        floor = f"θ_min = {self.theta_min:g}"
        if self._reach.is_lost:
            self._guard = Guard(self.theta_min)  # no choice would have avoided these failures
            self.notices.append(f"no method can hold {floor}; using the sturdiest")
        else:
            self.notices.append(f"{floor} is within reach again")


@kernel
def _pick(
    verdict: np.ndarray, rates: np.ndarray, allowed: np.ndarray, price: float, explore: bool
) -> tuple[int, float, np.ndarray]:
    """The method worth most (return less the price of failures), the best PSR, and each worth."""
    psr, hoped = verdict[0], verdict[1 if explore else 0]
    unit = best_psr = 0.0
    for method in range(len(rates)):
        if allowed[method]:
            unit, best_psr = max(unit, rates[method] * psr[method]), max(best_psr, psr[method])
    best, most, worth = 0, -np.inf, np.empty(len(rates))
    for method in range(len(rates)):
        worth[method] = hoped[method] * (rates[method] + price * unit)
        if allowed[method] and worth[method] > most:
            best, most = method, worth[method]
    return best, best_psr, worth

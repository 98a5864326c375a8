"""`auto`: a Gittins index under a θ_min guard, on knowledge that all methods and SNRs share."""

from collections import defaultdict
from typing import Any, cast

import numpy as np

from cogradio.engine.jit import kernel
from cogradio.engine.link.curves import curves_of, shannon_curves
from cogradio.engine.link.forecast import UNKNOWN_DB, Forecast
from cogradio.engine.link.guard import Guard
from cogradio.engine.link.offsets import mode_names, mode_numbers
from cogradio.engine.link.policy import LinkPolicy, Situation
from cogradio.engine.link.probing import Probing
from cogradio.engine.link.reach import Reach
from cogradio.engine.link.thresholds import TYPICAL_SPREAD_DB, Thresholds
from cogradio.engine.vocabulary import FrameResult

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


class Auto(LinkPolicy):
    holds_theta_min = True
    uses_counts = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        published = self.options.curves and all(method.curve for method in self.methods)
        curves = curves_of(self.methods) if self.options.curves else shannon_curves(self.methods)
        modes = self._modes = mode_names(self.methods)
        self._mode_of = mode_numbers(self.methods).tolist()
        self._thresholds = Thresholds(self.methods, curves, published)
        # Both by channel.
        self._forecasts: dict[int, Forecast] = defaultdict(lambda: Forecast(len(modes)))
        self._timeouts: dict[int, int] = defaultdict(int)
        self._guard = Guard(self.theta_min)
        self._sturdiest = min(
            range(len(curves)), key=lambda n: (self.methods[n].order, self.rates[n])
        )
        self._blind_forecast = np.array(
            [(UNKNOWN_DB, 0.0)] * len(modes) + [(TYPICAL_SPREAD_DB, 0.0)]
        )
        self._unmeasured: float = 0  # outcomes before the first SNR; minus infinity after it
        self._reach, self._probing = Reach(), Probing(self.methods)
        self.psr = np.zeros(len(curves))  # of each method, as predicted at the last choice

    def choose(self, situation: Situation) -> int:
        forecast, slot = self._forecasts[situation.channel], situation.slot
        stillness = 1 / (1 + (forecast.restlessness_db / _STILL_DB) ** 2)
        curiosity = _CURIOSITY_MOVING + (_CURIOSITY_STILL - _CURIOSITY_MOVING) * stillness
        undoing = -forecast.jumps.last_db, forecast.jumps.chance_of_return(slot - forecast.newest)
        verdict = self._thresholds.assess(self._expect(forecast, slot), *undoing, curiosity)
        self.psr, explore = verdict[0], self._guard.can_explore()
        method, best_psr = _pick(
            verdict, self.rates, self._guard.price(len(situation.unsettled)), explore
        )
        if self._timeouts[situation.channel] >= _OUTAGE_TIMEOUTS or best_psr < _NEGLIGIBLE:
            method, best_psr = self._sturdiest, 0.0
        elif self._reach.is_lost and best_psr < self.theta_min:
            method = int(self.psr.argmax())
        elif explore:
            method = self._probing.consider(slot, method, stillness)
        if self._reach.changes(can_hold=best_psr >= self.theta_min):
            self._announce_reach()
        return method

    def learn(self, result: FrameResult) -> None:
        success, timed_out = result.outcome == "ack", result.outcome == "timeout"
        if success or not self._reach.is_lost:
            self._guard.record(success)
        if self._probing.refutes_the_model(result.slot, success):
            self._thresholds.doubt_the_snr(_REFUTED_VARIANCE)
        self._timeouts[result.channel] = self._timeouts[result.channel] + 1 if timed_out else 0
        if self._timeouts[result.channel] > 1:
            return  # an outage or a jammer, which says nothing about methods

        forecast, measured = self._forecasts[result.channel], result.measurements
        mode = self._mode_of[result.method]
        snrs_db = [measured.credible_snr_for(name) for name in self._modes]
        if None not in snrs_db:
            spread_db = measured.eigen_spread_db
            spread_db = (
                spread_db if spread_db is not None and -20 < spread_db < 80 else TYPICAL_SPREAD_DB
            )
            values = [*cast(list[float], snrs_db), spread_db]
            forecast.record(result.slot, values)
            snr_db, variance, self._unmeasured = values[mode], _MEASUREMENT_VARIANCE, -np.inf
        else:
            self._unmeasured += 1
            # The whole radio's offset must stand in for the SNR.
            if self._unmeasured >= _BLIND_AFTER:
                self._thresholds.doubt_the_snr(
                    _BLIND_VARIANCE if self._unmeasured == _BLIND_AFTER else _BLIND_DRIFT
                )
            expected = self._expect(forecast, result.slot)
            (snr_db, variance), spread_db = expected[mode], expected[-1, 0]
        mishap = _TIMEOUT_MISHAP if timed_out else _NACK_MISHAP
        self._thresholds.record(
            result.method, success, float(snr_db), variance, float(spread_db), mishap
        )

    def _expect(self, forecast: Forecast, slot: int) -> np.ndarray:
        return self._blind_forecast if self._unmeasured >= _BLIND_AFTER else forecast.predict(slot)

    def _announce_reach(self) -> None:
        floor = f"θ_min = {self.theta_min:g}"
        if self._reach.is_lost:
            self._guard = Guard(self.theta_min)  # no choice would have avoided these failures
            self.notices.append(f"no method can hold {floor}; using the sturdiest")
        else:
            self.notices.append(f"{floor} is within reach again")


@kernel
def _pick(verdict: np.ndarray, rates: np.ndarray, price: float, explore: bool) -> tuple[int, float]:
    """The method with the most return less the price of its failures, and the best PSR on offer."""
    psr, hoped = verdict[0], verdict[1 if explore else 0]
    unit = best_psr = 0.0
    for method in range(len(rates)):
        unit, best_psr = max(unit, rates[method] * psr[method]), max(best_psr, psr[method])
    best, most = 0, -np.inf
    for method in range(len(rates)):
        worth = hoped[method] * (rates[method] + price * unit)
        if worth > most:
            best, most = method, worth
    return best, best_psr

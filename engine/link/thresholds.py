"""Lasting knowledge: the SNR that each method needs on this radio, and whether it works at all.

    PSR = ceiling × Φ((SNR − threshold) / √(width² + blur))

The thresholds' offsets have a joint Gaussian posterior. A ceiling below 1 is for what no SNR cures,
such as a broken MCS. Blur is what a mode's reported SNR leaves out, such as a beam gone stale. Each
MCS's ceiling and each mode's blur has a posterior over a few values.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogradio.engine.jit import Arrays, kernel
from cogradio.engine.link.offsets import (
    TERMS,
    WHOLE_RADIO,
    Offsets,
    design_offsets,
    mode_numbers,
    order_numbers,
)
from cogradio.engine.vocabulary import Curve, Measurements, Method

TYPICAL_SPREAD_DB, _SPREAD_SCALE_DB = 12.0, 6.0
_KNEE_DB = 18.0
_CEILINGS = np.array([1.0, 0.9, 0.7, 0.4, 0.0])
_CEILING_PRIOR = np.array([0.95, 0.01, 0.005, 0.005, 0.03])
_BLURS = np.array([0.05, 0.3, 1.0, 2.5, 6.0])  # dB²
_BLUR_PRIOR = np.array([0.75, 0.2, 0.04, 0.008, 0.002])
_HEALING = 5e-4  # per frame, the share of these two posteriors that returns to the prior
_LOGISTIC_TO_NORMAL = 2.0  # matches the tails, where θ_min has the link work
_CHANGE_DB, _CHANGE_VARIANCE, _CHANGE_LOG_ODDS = 3.0, 4.0, 10.0
_AGEING_PERIOD = 8  # outcomes


def credible_spread_db(measured: Measurements) -> float:
    spread_db = measured.eigen_spread_db
    return spread_db if spread_db is not None and -20 < spread_db < 80 else TYPICAL_SPREAD_DB


class Posterior(NamedTuple):
    offsets: np.ndarray
    covariance: np.ndarray
    ceilings: np.ndarray  # [MCS, value]
    blurs: np.ndarray  # [mode, value]
    change: np.ndarray  # log odds that all thresholds have risen, and that they have fallen


class _Methods(NamedTuple):
    threshold_db: np.ndarray
    variance: np.ndarray  # of the curve's width
    mode: np.ndarray
    order: np.ndarray
    places: np.ndarray
    loads: np.ndarray


class Thresholds:
    def __init__(self, methods: Sequence[Method], curves: Sequence[Curve], published: bool) -> None:
        design = design_offsets(methods, curves, published)
        self._design = tuple(design)
        modes, orders = mode_numbers(methods), order_numbers(methods)
        self._methods = _Methods(
            np.array([curve.threshold_db for curve in curves], float),
            np.array([(_LOGISTIC_TO_NORMAL * curve.width_db) ** 2 for curve in curves]),
            modes,
            orders,
            design.places,
            design.loads,
        )
        self.posterior = Posterior(
            design.means.copy(),
            np.diag(design.variances),
            np.tile(_CEILING_PRIOR, (orders.max() + 1, 1)),
            np.tile(_BLUR_PRIOR, (modes.max() + 1, 1)),
            np.zeros(2),
        )
        self._arrays = tuple(self.posterior), tuple(self._methods)  # plain tuples dispatch faster
        self._outcomes, self._spread_db = 0, TYPICAL_SPREAD_DB

    def assess(
        self, forecast: np.ndarray, jump_db: float, jump_chance: float, curiosity: float
    ) -> np.ndarray:
        """At a `Forecast`'s prediction, rows of PSR, Gittins index and PSR variance, and a spare.

        With `jump_chance`, the SNR is `jump_db` away from that.
        """
        return _assess(forecast, jump_db, jump_chance, curiosity, *self._arrays)

    def indices(
        self, outlook: tuple[np.ndarray, float, float, float], powers_db: np.ndarray
    ) -> np.ndarray:
        """[power, method], where `outlook` is what `assess` takes."""
        forecast, rest = outlook[0], outlook[1:]
        return np.array(
            [_assess(louder(forecast, db), *rest, *self._arrays)[1] for db in powers_db]
        )

    def record(
        self,
        method: int,
        passed: float,
        weight: float,
        snr_db: float,
        variance: float,
        spread_db: float,
        mishap: float,
    ) -> None:
        """`weight` trials, of which a share `passed`. `variance` is the doubt about their SNR, and
        `mishap` the chance of a failure that has nothing to do with the method."""
        frame = snr_db, variance, spread_db, mishap, *self._arrays
        if passed > 0:
            _record(method, True, weight * passed, *frame)
        if passed < 1:
            _record(method, False, weight * (1 - passed), *frame)
        self._outcomes += 1
        if self._outcomes % _AGEING_PERIOD == 0:
            _age(abs(spread_db - self._spread_db), self._arrays[0], self._design)
            self._spread_db = spread_db

    def check(self) -> None:
        """Raise `ValueError` unless the posterior is one."""
        _, covariance, ceilings, blurs, _ = self.posterior
        for beliefs in (ceilings, blurs):
            if (beliefs < 0).any() or not np.allclose(beliefs.sum(axis=1), 1, atol=0.5):
                raise ValueError("its probabilities do not add up")
        if not np.allclose(covariance, covariance.T) or np.linalg.eigvalsh(covariance)[0] < -1e-6:
            raise ValueError("its covariance is not one")

    def doubt_the_snr(self, variance: float) -> None:
        self.posterior.covariance[WHOLE_RADIO, WHOLE_RADIO] += variance


def louder(forecast: np.ndarray, gain_db: float) -> np.ndarray:
    forecast = forecast.copy()
    forecast[:-1, 0] += gain_db
    return forecast


@kernel
def _normal_cdf(z: float) -> float:
    return 0.0 if z < -5 else 1.0 if z > 5 else 0.5 * math.erfc(-z / math.sqrt(2))


@kernel
def _expected(beliefs: np.ndarray, values: np.ndarray) -> np.ndarray:
    means = np.zeros(len(beliefs))
    for row in range(len(beliefs)):
        for n in range(len(values)):
            means[row] += beliefs[row, n] * values[n]
    return means


@kernel
def _scale(term: int, snr_db: float, spread_db: float) -> float:
    """Of a term's load: the last two go with the eigen-spread, and with the SNR."""
    if term == TERMS - 2:
        return min((spread_db - TYPICAL_SPREAD_DB) / _SPREAD_SCALE_DB, 2.0)
    return max(snr_db - _KNEE_DB, 0.0) / 10 if term == TERMS - 1 else 1.0


@kernel
def _assess(
    forecast: np.ndarray,
    jump_db: float,
    jump_chance: float,
    curiosity: float,
    posterior: Arrays,
    methods: Arrays,
) -> np.ndarray:
    offsets, covariance, ceilings, blurs, _ = posterior
    threshold_db, width_variance, modes, orders, places, loads = methods
    verdict, weights = np.zeros((4, len(places))), np.empty(places.shape[1])
    ceiling_of, square_of = _expected(ceilings, _CEILINGS), _expected(ceilings, _CEILINGS**2)
    blur_of = _expected(blurs, _BLURS)
    for method in range(len(places)):
        mode, order = modes[method], orders[method]
        margin, doubt = forecast[mode, 0] - threshold_db[method], 0.0
        for term in range(TERMS):
            weights[term] = loads[method, term] * _scale(term, forecast[mode, 0], forecast[-1, 0])
            place = places[method, term]
            margin -= weights[term] * offsets[place]
            shared = weights[term] * covariance[place, place]
            for other in range(term):
                shared += 2 * weights[other] * covariance[place, places[method, other]]
            doubt += weights[term] * shared
        total = doubt + forecast[mode, 1] + width_variance[method] + blur_of[mode]
        z, jumped = margin / math.sqrt(total), (margin + jump_db) / math.sqrt(total)
        clear = _normal_cdf(z)
        if jump_chance > 1e-4:
            clear += jump_chance * (_normal_cdf(jumped) - clear)
        if clear == 0:
            continue
        ceiling = ceiling_of[order]
        psr = ceiling * clear
        # Take the Beta posterior with this mean and with the variance that trials could remove.
        # Its index is near mean + deviation × √(s / 2), with s ∝ 1 / trials (Brezzi and Lai).
        variance = (
            ceiling**2 * doubt / total * math.exp(-z * z) / (2 * math.pi) if abs(z) < 4 else 0.0
        )
        variance += clear**2 * max(square_of[order] - ceiling**2, 0)
        per_trial = variance / max(psr * (1 - psr), variance, 1e-12)
        verdict[0, method], verdict[2, method] = psr, variance
        verdict[1, method] = min(
            psr + curiosity * math.sqrt(variance * per_trial), max(ceiling, 0.999)
        )
    return verdict


@kernel
def _likelihood(
    success: bool, ceiling: float, margin: float, variance: float, mishap: float
) -> float:
    psr = ceiling * min(max(_normal_cdf(margin / math.sqrt(variance)), 1e-4), 1 - mishap)
    return psr if success else 1 - psr


@kernel
def _record(
    method: int,
    success: bool,
    part: float,
    snr_db: float,
    variance: float,
    spread_db: float,
    mishap: float,
    posterior: Arrays,
    methods: Arrays,
) -> None:
    """Assumed-density filtering: the Gaussian with the moments of the exact posterior.

    The outcome counts as `part` of a trial.
    """
    offsets, covariance, ceilings, blurs, change = posterior
    threshold_db, width_variance, modes, orders, all_places, loads = methods
    mode, order, places = modes[method], orders[method], all_places[method]
    weights, pull = np.empty(len(places)), np.zeros(len(offsets))
    margin, sharp = snr_db - threshold_db[method], variance + width_variance[method]
    for term in range(len(places)):
        weights[term] = loads[method, term] * _scale(term, snr_db, spread_db)
        margin -= weights[term] * offsets[places[term]]
        for n in range(len(pull)):
            pull[n] += weights[term] * covariance[places[term], n]
    for term in range(len(places)):
        sharp += weights[term] * pull[places[term]]
    total, ceiling = sharp + _expected(blurs, _BLURS)[mode], _expected(ceilings, _CEILINGS)[order]
    chance = _likelihood(success, ceiling, margin, total, mishap)

    for n in range(len(_CEILINGS)):
        ratio = _likelihood(success, _CEILINGS[n], margin, total, mishap) / chance
        ceilings[order, n] *= 1 + part * (ratio - 1)
    for n in range(len(_BLURS)):
        ratio = _likelihood(success, ceiling, margin, sharp + _BLURS[n], mishap) / chance
        blurs[mode, n] *= 1 + part * (ratio - 1)
    blurs[mode] /= blurs[mode].sum()

    z = margin / math.sqrt(total)
    slope = (
        (1 if success else -1) * ceiling * math.exp(-z * z / 2) / math.sqrt(2 * math.pi) / chance
    )
    shrink = part * min(slope * (z + slope), 0.9) / total
    for row in range(len(pull)):
        offsets[row] -= part * pull[row] * slope / math.sqrt(total)
        step = pull[row] * shrink
        for n in range(len(pull)):
            covariance[row, n] -= step * pull[n]

    # Page's test: is the recent record likelier with every threshold some decibels away?
    for side, shift_db in enumerate((-_CHANGE_DB, _CHANGE_DB)):
        changed = _likelihood(success, ceiling, margin + shift_db, total + _CHANGE_VARIANCE, mishap)
        change[side] = max(change[side] + part * math.log(changed / chance), 0.0)
        if change[side] > _CHANGE_LOG_ODDS:
            covariance[WHOLE_RADIO, WHOLE_RADIO] += _CHANGE_DB**2 + _CHANGE_VARIANCE
            change[side] = 0
            _heal(ceilings, _CEILING_PRIOR, 0.9 * (shift_db < 0))  # they were blamed for the change


@kernel
def _age(motion_db: float, posterior: Arrays, priors: Arrays) -> None:
    """Everything relaxes towards its prior."""
    offsets, covariance, ceilings, blurs, _ = posterior
    design = Offsets(*priors)
    kept = np.exp(-_AGEING_PERIOD * design.per_frame - min(motion_db, 8.0) * design.per_motion)
    for row in range(len(offsets)):
        offsets[row] += (1 - kept[row]) * (design.means[row] - offsets[row])
        for n in range(len(offsets)):
            covariance[row, n] *= kept[row] * kept[n]
        covariance[row, row] += (1 - kept[row] ** 2) * design.variances[row]
    _heal(ceilings, _CEILING_PRIOR, _AGEING_PERIOD * _HEALING)
    _heal(blurs, _BLUR_PRIOR, _AGEING_PERIOD * _HEALING)


@kernel
def _heal(beliefs: np.ndarray, prior: np.ndarray, share: float) -> None:
    for row in range(len(beliefs)):
        total = beliefs[row].sum()
        for n in range(len(prior)):
            beliefs[row, n] = (1 - share) * beliefs[row, n] / total + share * prior[n]

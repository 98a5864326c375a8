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

from cogradio.engine.link.knowledge.offsets import (
    TERMS,
    WHOLE_RADIO,
    design_offsets,
    mode_numbers,
    order_numbers,
)
from cogradio.engine.link.knowledge.readings import TYPICAL_SPREAD_DB
from cogradio.engine.simd.bundle import Bundle, bundled
from cogradio.engine.simd.jit import kernel
from cogradio.engine.vocabulary import Curve, Method

_SPREAD_SCALE_DB = 6.0
_KNEE_DB = 18.0
_CEILINGS = np.array([1.0, 0.9, 0.7, 0.4, 0.0])
_CEILING_PRIOR = np.array([0.95, 0.01, 0.005, 0.005, 0.03])
_BLURS = np.array([0.05, 0.3, 1.0, 2.5, 6.0])  # dB²
_BLUR_PRIOR = np.array([0.75, 0.2, 0.04, 0.008, 0.002])
_HEALING = 5e-4  # per frame, the share of these two posteriors that returns to the prior
_LOGISTIC_TO_NORMAL = 2.0  # matches the tails, where θ_min has the link work
_CHANGE_DB = 3.0
_CHANGE_VARIANCE = 4.0
_CHANGE_LOG_ODDS = 10.0
_AGEING_PERIOD = 8  # outcomes
_METHOD = [
    ("threshold_db", float),
    ("variance", float),  # of the curve's width
    ("mode", int),
    ("order", int),
    ("places", np.uint64, TERMS),  # unsigned, so that indexing checks for no wrap-around
    ("loads", float, TERMS),
]


class Posterior(NamedTuple):
    """Holds the current distributions of the threshold offsets, PSR ceilings and SNR errors."""

    offsets: np.ndarray
    covariance: np.ndarray
    ceilings: np.ndarray  # [MCS, value]
    blurs: np.ndarray  # [mode, value]
    change: np.ndarray  # log odds that all thresholds have risen, and that they have fallen


class Thresholds:
    """Learns from frame outcomes the SNR that each method needs, and predicts its PSR."""

    def __init__(self, methods: Sequence[Method], curves: Sequence[Curve], published: bool) -> None:
        design = design_offsets(methods, curves, published)
        modes = mode_numbers(methods)
        orders = order_numbers(methods)
        columns = (
            [curve.threshold_db for curve in curves],
            [(_LOGISTIC_TO_NORMAL * curve.width_db) ** 2 for curve in curves],
            modes, orders, design.places, design.loads,
        )  # fmt: skip
        self._methods = np.array(list(zip(*columns, strict=True)), _METHOD)
        self.posterior = Posterior(
            design.means.copy(),
            np.diag(design.variances),
            np.tile(_CEILING_PRIOR, (orders.max() + 1, 1)),
            np.tile(_BLUR_PRIOR, (modes.max() + 1, 1)),
            np.zeros(2),
        )
        self._bundle = bundled(tuple(self.posterior), self._methods, tuple(design)[2:])
        self._outcomes = 0
        self._spread_db = TYPICAL_SPREAD_DB

    def assess(
        self, forecast: np.ndarray, jump_db: float, jump_chance: float, exploration_weight: float
    ) -> np.ndarray:
        """At a `Forecast`'s prediction, rows of PSR, Gittins index and PSR variance, and a spare.

        With `jump_chance`, the SNR is `jump_db` away from that.
        """
        verdict = np.zeros((4, len(self._methods)))  # a kernel is slow to hand over its own
        _assess(self._bundle, forecast, jump_db, jump_chance, exploration_weight, verdict)
        return verdict

    def indices(
        self, outlook: tuple[np.ndarray, float, float, float], powers_db: np.ndarray
    ) -> np.ndarray:
        """[power, method], where `outlook` is what `assess` takes."""
        forecast = outlook[0]
        rest = outlook[1:]
        return np.array([self.assess(louder(forecast, db), *rest)[1] for db in powers_db])

    def record(
        self,
        method: int,
        passed: float,
        weight: float,
        snr_db: float,
        variance: float,
        spread_db: float,
        outlier_probability: float,
    ) -> None:
        """`weight` trials, of which a share `passed`. `variance` is the doubt about their SNR, and
        `outlier_probability` the chance of a failure that is unrelated to the method."""
        bundle = self._bundle
        if passed > 0:
            _record(
                bundle,
                method,
                True,
                weight * passed,
                snr_db,
                variance,
                spread_db,
                outlier_probability,
            )
        if passed < 1:
            weight *= 1 - passed
            _record(bundle, method, False, weight, snr_db, variance, spread_db, outlier_probability)
        self._outcomes += 1
        if self._outcomes % _AGEING_PERIOD == 0:
            _age(bundle, abs(spread_db - self._spread_db))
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
def _expected(beliefs: np.ndarray, row: int, values: np.ndarray, power: int) -> float:
    mean = 0.0
    for n in range(len(values)):
        mean += beliefs[row, n] * (values[n] if power == 1 else values[n] ** 2)
    return mean


@kernel
def _scale(term: int, snr_db: float, spread_db: float) -> float:
    """Of a term's load: the last two go with the eigen-spread, and with the SNR."""
    if term == TERMS - 2:
        return min((spread_db - TYPICAL_SPREAD_DB) / _SPREAD_SCALE_DB, 2.0)
    return max(snr_db - _KNEE_DB, 0.0) / 10 if term == TERMS - 1 else 1.0


@kernel
def _assess(
    bundle: Bundle,
    forecast: np.ndarray,
    jump_db: float,
    jump_chance: float,
    exploration_weight: float,
    verdict: np.ndarray,
) -> None:
    (offsets, covariance, ceilings, blurs, _), methods, _ = bundle.arrays
    weights = np.empty(TERMS)
    for number, method in enumerate(methods):
        snr_db = forecast[method.mode, 0]
        places = method.places
        margin = snr_db - method.threshold_db
        doubt = 0.0
        for term in range(TERMS):
            weights[term] = method.loads[term] * _scale(term, snr_db, forecast[-1, 0])
            margin -= weights[term] * offsets[places[term]]
        for term in range(TERMS):
            shared = weights[term] * covariance[places[term], places[term]] / 2
            for other in range(term):
                shared += weights[other] * covariance[places[term], places[other]]
            doubt += 2 * weights[term] * shared
        blur = _expected(blurs, method.mode, _BLURS, 1)
        total = doubt + forecast[method.mode, 1] + method.variance + blur
        z = margin / math.sqrt(total)
        clear = _normal_cdf(z)
        if jump_chance > 1e-4:
            clear += jump_chance * (_normal_cdf((margin + jump_db) / math.sqrt(total)) - clear)
        if clear == 0:
            continue
        ceiling = _expected(ceilings, method.order, _CEILINGS, 1)
        psr = ceiling * clear
        # Take the Beta posterior with this mean and with the variance that trials could remove.
        # Its index is near mean + deviation × √(s / 2), with s ∝ 1 / trials (Brezzi and Lai).
        variance = clear**2 * max(_expected(ceilings, method.order, _CEILINGS, 2) - ceiling**2, 0)
        if abs(z) < 4:
            variance += ceiling**2 * doubt / total * math.exp(-z * z) / (2 * math.pi)
        per_trial = variance / max(psr * (1 - psr), variance, 1e-12)
        index = psr + exploration_weight * math.sqrt(variance * per_trial)
        verdict[0, number] = psr
        verdict[2, number] = variance
        verdict[1, number] = min(index, max(ceiling, 0.999))


@kernel
def _likelihood(
    success: bool, ceiling: float, margin: float, variance: float, outlier_probability: float
) -> float:
    psr = ceiling * min(
        max(_normal_cdf(margin / math.sqrt(variance)), 1e-4), 1 - outlier_probability
    )
    return psr if success else 1 - psr


@kernel
def _record(
    bundle: Bundle,
    number: int,
    success: bool,
    part: float,
    snr_db: float,
    variance: float,
    spread_db: float,
    outlier_probability: float,
) -> None:
    """Assumed-density filtering: the Gaussian with the moments of the exact posterior.

    The outcome counts as `part` of a trial.
    """
    (offsets, covariance, ceilings, blurs, change), methods, _ = bundle.arrays
    method = methods[number]
    weights = np.empty(TERMS)
    pull = np.zeros(len(offsets))
    mode = method.mode
    order = method.order
    places = method.places
    margin = snr_db - method.threshold_db
    sharp = variance + method.variance
    for term in range(TERMS):
        weights[term] = method.loads[term] * _scale(term, snr_db, spread_db)
        margin -= weights[term] * offsets[places[term]]
        for n in range(len(pull)):
            pull[n] += weights[term] * covariance[places[term], n]
    for term in range(TERMS):
        sharp += weights[term] * pull[places[term]]
    total = sharp + _expected(blurs, mode, _BLURS, 1)
    ceiling = _expected(ceilings, order, _CEILINGS, 1)
    chance = _likelihood(success, ceiling, margin, total, outlier_probability)

    for n in range(len(_CEILINGS)):
        ratio = _likelihood(success, _CEILINGS[n], margin, total, outlier_probability) / chance
        ceilings[order, n] *= 1 + part * (ratio - 1)
    for n in range(len(_BLURS)):
        ratio = (
            _likelihood(success, ceiling, margin, sharp + _BLURS[n], outlier_probability) / chance
        )
        blurs[mode, n] *= 1 + part * (ratio - 1)
    _heal(blurs[mode : mode + 1], _BLUR_PRIOR, 0.0)  # to a sum of 1

    z = margin / math.sqrt(total)
    density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    slope = (1 if success else -1) * ceiling * density / chance
    shrink = part * min(slope * (z + slope), 0.9) / total
    for row in range(len(pull)):
        offsets[row] -= part * pull[row] * slope / math.sqrt(total)
        step = pull[row] * shrink
        for n in range(len(pull)):
            covariance[row, n] -= step * pull[n]

    # Page's test: is the recent record likelier with every threshold some decibels away?
    for side, shift_db in enumerate((-_CHANGE_DB, _CHANGE_DB)):
        changed = _likelihood(
            success, ceiling, margin + shift_db, total + _CHANGE_VARIANCE, outlier_probability
        )
        change[side] = max(change[side] + part * math.log(changed / chance), 0.0)
        if change[side] > _CHANGE_LOG_ODDS:
            covariance[WHOLE_RADIO, WHOLE_RADIO] += _CHANGE_DB**2 + _CHANGE_VARIANCE
            change[side] = 0
            _heal(ceilings, _CEILING_PRIOR, 0.9 * (shift_db < 0))  # they were blamed for the change


@kernel
def _age(bundle: Bundle, motion_db: float) -> None:
    """Everything relaxes towards its prior."""
    (offsets, covariance, ceilings, blurs, _), _, priors = bundle.arrays
    means, variances, per_frame, per_motion = priors
    kept = np.exp(-_AGEING_PERIOD * per_frame - min(motion_db, 8.0) * per_motion)
    for row in range(len(offsets)):
        offsets[row] += (1 - kept[row]) * (means[row] - offsets[row])
        for n in range(len(offsets)):
            covariance[row, n] *= kept[row] * kept[n]
        covariance[row, row] += (1 - kept[row] ** 2) * variances[row]
    _heal(ceilings, _CEILING_PRIOR, _AGEING_PERIOD * _HEALING)
    _heal(blurs, _BLUR_PRIOR, _AGEING_PERIOD * _HEALING)


@kernel
def _heal(beliefs: np.ndarray, prior: np.ndarray, share: float) -> None:
    for row in range(len(beliefs)):
        total = beliefs[row].sum()
        for n in range(len(prior)):
            beliefs[row, n] = (1 - share) * beliefs[row, n] / total + share * prior[n]

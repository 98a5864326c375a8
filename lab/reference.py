"""The best causal rate control that we can build, against which avoidable loss is measured.

It sees only the feedback that has been delivered, but it is told the truth that no policy has: it
is fitted, on a long run of the very channel that it is scored on, to every method's true chance in
every slot. Its inputs are the recent measurements and `auto`'s own estimates, which carry what the
outcomes revealed. It pays nothing for learning or exploring.
"""

import numpy as np
from scipy.special import expit, logit

from cogradio.daemon.config.plan import Plan
from cogradio.engine.link.adaptation import LinkAdaptation
from cogradio.engine.link.knowledge.offsets import mode_names
from cogradio.engine.link.policies.auto.policy import Auto
from cogradio.engine.vocabulary import Choice, Grant
from cogradio.flowgraphs.radio.model import ModelRadio

_LAGS = 10
_AVERAGES = (24, 64)  # slots
_LONGER = 4  # the fit sees so many times the scored slots
_LEAST_SLOTS_PER_FIT = 1000


def reference_fraction(plan: Plan, slots: int) -> float:
    """Its `fraction_of_oracle`, for a model radio on one channel whose config says `auto`."""
    history, ages, beliefs, odds, rates = _observe(plan, _LONGER * slots)
    chances = expit(odds) * (rates > 0)
    predicted = np.empty_like(chances)
    common = [age for age in np.unique(ages) if np.sum(ages == age) >= _LEAST_SLOTS_PER_FIT]
    for group in [*(ages == age for age in common), ~np.isin(ages, common)]:
        fitted_on = group if group.sum() >= _LEAST_SLOTS_PER_FIT else np.ones_like(group)
        margins = history @ np.linalg.lstsq(history[fitted_on], odds[fitted_on], rcond=1e-8)[0]
        for method in range(len(rates)):
            inputs = np.column_stack([margins[:, method], beliefs[:, method], np.ones(len(odds))])
            weights = _logistic_fit(inputs[fitted_on], chances[fitted_on, method])
            predicted[group, method] = expit(inputs[group] @ weights)
    returns = (chances * rates)[:slots]
    chosen = (predicted * rates)[:slots].argmax(axis=1)
    return returns[range(slots), chosen].sum() / returns.max(axis=1).sum()


def _observe(plan: Plan, slots: int) -> tuple[np.ndarray, ...]:
    """For each slot: the known past, its age, auto's log odds, and the true ones."""
    radio = ModelRadio(plan.setup)
    methods = radio.capabilities.methods
    modes = mode_names(methods)
    link = LinkAdaptation(Auto, plan.config.link, methods, np.random.default_rng(0))
    assert isinstance(link.policy, Auto)
    depth = max(_AVERAGES)
    measured = np.full((depth + slots, len(modes) + 2), np.nan)
    measured[depth - 1] = 0
    newest = depth - 1
    history = []
    ages = []
    beliefs = []
    odds = []
    for slot in range(slots):
        recent = measured[newest - depth + 1 : newest + 1]
        known = np.flatnonzero(~np.isnan(recent[:, 0]))
        recent = np.array([np.interp(range(depth), known, column[known]) for column in recent.T])
        averages = np.concatenate([recent[:, -n:].mean(axis=1) for n in _AVERAGES])
        history.append([*recent[:, -_LAGS:].flat, *averages, 1])
        ages.append(depth + slot - newest)
        (method,) = link.decide(slot, 0.0, [0])
        beliefs.append(link.policy.psr)
        radio.submit(Grant(slot, np.inf, (Choice(0, method),)))
        report = radio.next_report()
        odds.append(radio.odds)
        link.note_use(slot, report.used)
        for result in report.results:
            link.learn(result)
            told = result.measurements
            snrs = [told.credible_snr_for(mode) for mode in ("", *modes)]
            if None not in snrs:
                measured[depth + result.slot] = *snrs, told.eigen_spread_db or 0
                newest = max(newest, depth + result.slot)
    rates = np.array([method.rate for method in methods]) * ~radio.world.is_broken
    believed_odds = logit(np.clip(beliefs, 1e-3, 1 - 1e-3))
    return np.array(history), np.array(ages), believed_odds, np.array(odds), rates


def _logistic_fit(inputs: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Newton's method, with a slight ridge for methods that always or never work."""
    weights = np.zeros(inputs.shape[1])
    ridge = 0.1 * np.eye(inputs.shape[1])
    for _ in range(14):
        predicted = expit(inputs @ weights)
        curvature = (inputs.T * (predicted * (1 - predicted))) @ inputs + ridge
        weights += np.linalg.solve(curvature, inputs.T @ (chances - predicted) - ridge @ weights)
    return weights

"""The ways in which a radio's thresholds may differ from its published curves.

A method's threshold is the published one plus a sum of unknown offsets, each shared by many
methods, so that one outcome says something about all of them. The figures here are `auto`'s priors.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogradio.engine.vocabulary import Curve, Method

WHOLE_RADIO = 0  # the place of the offset that every method shares
TERMS = 10  # in each threshold; a constant, so that the loop over them is unrolled
_KNOTS = 6  # along the order of sturdiness
_UNPUBLISHED = 3.0  # how much less is known of a radio that has no curves


class Offsets(NamedTuple):
    """Gives the priors of the shared terms that shift SNR thresholds from the published ones."""

    places: np.ndarray  # [method, term]: which offset the term takes
    loads: np.ndarray  # [method, term]: its weight; the last two are scaled by spread and SNR
    means: np.ndarray
    variances: np.ndarray  # dB²
    per_frame: np.ndarray  # the rate at which an offset is forgotten with time
    per_motion: np.ndarray  # and for each decibel that the eigen-spread moves


class _Kind(NamedTuple):
    terms: list[tuple[np.ndarray, np.ndarray]]  # for each method: which of the kind, and its weight
    deviation_db: float
    frames: float = 20_000
    motion_db: float = math.inf
    mean_db: float = 0.0


def design_offsets(methods: Sequence[Method], curves: Sequence[Curve], published: bool) -> Offsets:
    modes = mode_numbers(methods)
    orders = order_numbers(methods)
    everyone = np.zeros(len(methods), int)
    ones = np.ones(len(methods))
    selectivity = np.array([curve.selectivity_db for curve in curves])
    knot, between = np.divmod(orders / max(orders.max(), 1) * (_KNOTS - 1.001), 1)
    neighbourhood = [(knot.astype(int), 1 - between), (knot.astype(int) + 1, between)]
    doubt = 1.0 if published else _UNPUBLISHED
    kinds = (
        _Kind([(everyone, ones)], 3.0, frames=100_000),  # an SNR estimate that is biased
        _Kind([(everyone, ones)], 0.05, frames=100),  # and that drifts
        _Kind([(modes, ones)], 0.3 * doubt),
        _Kind(neighbourhood, 0.3 * doubt),
        _Kind([(orders, ones)], 0.2 * doubt),
        # Multipath costs weak codes more than an effective SNR shows: as this place has it,
        _Kind([(modes, selectivity)], 0.4, frames=2000),
        # as it is just now,
        _Kind([(modes, selectivity)], 0.6, frames=500, motion_db=3.0),
        # and as it goes with the eigen-spread.
        _Kind([(modes, selectivity)], 0.25, mean_db=0.5),
        # Under distortion, SNR beyond some level buys less and less.
        _Kind([(everyone, ones)], 1.8),
    )
    places = []
    loads = []
    priors = list[tuple[float, ...]]()
    for terms, deviation_db, frames, motion_db, mean_db in kinds:
        places += [len(priors) + which for which, _ in terms]
        loads += [weight for _, weight in terms]
        count = 1 + max(which.max() for which, _ in terms)
        priors += [(mean_db, deviation_db**2, 1 / frames, 1 / motion_db)] * count
    assert len(places) == TERMS
    return Offsets(np.column_stack(places), np.column_stack(loads), *np.array(priors).T.copy())


def mode_names(methods: Sequence[Method]) -> list[str]:
    return list(dict.fromkeys(method.mode for method in methods))


def mode_numbers(methods: Sequence[Method]) -> np.ndarray:
    """Each method's mode, by its place in `mode_names`."""
    names = mode_names(methods)
    return np.array([names.index(method.mode) for method in methods])


def order_numbers(methods: Sequence[Method]) -> np.ndarray:
    """Methods of one order in different modes are taken to share an MCS."""
    return np.unique([method.order for method in methods], return_inverse=True)[1]

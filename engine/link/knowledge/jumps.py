"""Volatile knowledge: sudden changes in SNR, as when an interferer comes and goes.

A jump moves every mode alike, by far more than the forecast usually errs. Taking jumps out keeps
them from spoiling the forecast. How often one is undone says how likely the last one is to be: at
once for a short burst, and hardly ever for a step.
"""

from typing import Any

import numpy as np

from cogradio.engine.simd.jit import kernel

_LEAST_JUMP_DB = 2.0
_JUMP_IN_MEDIANS = 8.0  # of the forecast's error: over five standard deviations
_RETENTION = 0.998  # per measurement

Jumps = Any  # a record of these fields
_FIELDS = [
    ("level_db", float),  # the sum of all jumps
    ("last_db", float),
    ("median_error_db", float),
    ("slots", float, 2),  # spent after a jump down, and after a jump up
    ("returns", float, 2),  # jumps back from each
]


def no_jumps() -> np.ndarray:
    """An array of one `Jumps`."""
    return np.array([(0, 0, 0.3, 0, 0)], _FIELDS)


@kernel
def is_jump(jumps: Jumps, errors_db: np.ndarray) -> bool:
    least = max(_LEAST_JUMP_DB, _JUMP_IN_MEDIANS * jumps.median_error_db)
    ups = downs = 0
    for error_db in errors_db:
        ups = ups + (error_db > least)
        downs = downs + (error_db < -least)
    return max(ups, downs) == len(errors_db)


@kernel
def record_errors(jumps: Jumps, slots: int, errors_db: np.ndarray) -> None:
    """Take the forecast's errors on a measurement that came so many slots after the last."""
    error = errors_db.sum() / len(errors_db)
    side = int(jumps.last_db > 0)
    jumps.slots[side] = _RETENTION * jumps.slots[side] + slots
    jumps.returns[side] *= _RETENTION
    if is_jump(jumps, errors_db):
        jumps.returns[side] += error * jumps.last_db < 0
        jumps.level_db += error
        jumps.last_db = error
    step = 1.04 if abs(error) > jumps.median_error_db else 1 / 1.04
    jumps.median_error_db = max(jumps.median_error_db * step, 0.05)


@kernel
def chance_of_return(jumps: Jumps, slots: int) -> float:
    """That the last jump stands undone so many slots on, as a two-state Markov chain."""
    side = int(jumps.last_db > 0)
    back = min(jumps.returns[side] / (jumps.slots[side] + 3), 0.95)
    again = min(jumps.returns[1 - side] / (jumps.slots[1 - side] + 3), 0.95)
    return back / (back + again) * (1 - (1 - back - again) ** slots) if back else 0.0

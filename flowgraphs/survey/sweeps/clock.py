"""From the local times that a sweep file gives to the time that has passed."""

import logging
from typing import NamedTuple

import numpy as np

log = logging.getLogger(__name__)

_PAUSE = 4  # usual steps; after a longer one, the file goes on with another run
_HOUR_S = 3600


class SweepTimes(NamedTuple):
    """When each sweep starts and ends, from 0. Nothing is known of a pause between two."""

    starts_s: np.ndarray
    ends_s: np.ndarray


def sweep_times(stamps_s: np.ndarray) -> SweepTimes:
    steps = np.diff(stamps_s)
    usual = float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0
    # Neither tool names its time zone, so daylight saving shows only as a step that is an hour off.
    tolerance = np.clip(usual / 2, 1, _HOUR_S / 4)
    for direction, shift in (("forward", _HOUR_S), ("back", -_HOUR_S)):
        shifted = abs(steps - shift - usual) <= tolerance
        if shifted.any():
            steps[shifted] -= shift
            log.warning(
                f"the clock goes {direction} an hour after sweep {shifted.argmax() + 1:,};"
                " this is taken for daylight saving, and left out of the times"
            )
    steps[steps < 0] = usual  # the clock was set back
    pauses = steps > _PAUSE * usual
    if (steps == 0).any():  # several sweeps share a time
        usual = (steps[~pauses].sum() + usual * (1 + pauses.sum())) / len(stamps_s)
        steps[~pauses] = usual
    starts = np.r_[0, np.cumsum(steps)]
    ends = np.where(pauses, starts[:-1] + usual, starts[1:])
    return SweepTimes(starts, np.r_[ends, starts[-1] + usual])

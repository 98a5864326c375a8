"""An upper bound on what any policy finds, from Whittle's relaxation.

If K of N channels need be sensed only on average, the channels decouple, and the best reward is

    min over m of Σ J_i(m) − m (N − K),

where J_i(m) is channel i's best average reward when each slot of rest earns the subsidy m.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar

from cogradio.engine.spectrum.whittle_index import stationary

# Every gap up to about 200 slots, and then steps of 0.5%, over which J is flat.
_GAPS = np.unique(np.geomspace(1, 1e9, 4000).round())


def upper_bound(
    channels: Sequence[tuple[float, float]], sensed: int, worth: Sequence[float] | None = None
) -> float:
    """Reward per slot, when each idle one of the `sensed` channels (p01, p11) earns its worth.

    >>> round(upper_bound([(0.2, 0.8)] * 8, 1), 4)
    0.7143
    """
    if not 1 <= sensed <= len(channels):
        raise ValueError(f"cannot sense {sensed} of {len(channels)} channels")
    worth = [1.0] * len(channels) if worth is None else worth
    schedules = [_schedules(p01, p11) for p01, p11 in channels]

    def relaxed(subsidy: float) -> float:
        gains = (
            max(0.0, (looks * (weight * idle - subsidy)).max())  # over never looking
            for (looks, idle), weight in zip(schedules, worth, strict=True)
        )
        return sum(gains) + subsidy * sensed

    found = minimize_scalar(
        relaxed, bounds=(0, max(worth)), method="bounded", options={"xatol": 1e-10}
    )
    return float(found.fun)


def _schedules(p01: float, p11: float) -> tuple[np.ndarray, np.ndarray]:
    """Looks per slot, and the share of them that find the channel idle, for each pair of gaps.

    A look resets the belief, so a policy is a gap after a busy reading and one after an idle
    reading. The second is best at 1, or at 2 where states alternate.
    """
    if not (0 <= p01 <= 1 and 0 <= p11 <= 1 and p11 - p01 < 1):
        raise ValueError(f"p01 = {p01} and p11 = {p11} are not a channel that changes")
    limit = stationary(p01, p11)
    memory = p11 - p01
    after_busy = _GAPS
    after_idle = np.array([[1], [2]])
    frees = limit * (1 - memory**after_busy)
    fills = (1 - limit) * (1 - memory**after_idle)
    idle = frees / np.maximum(frees + fills, 1e-300)
    return 1 / (idle * after_idle + (1 - idle) * after_busy), idle

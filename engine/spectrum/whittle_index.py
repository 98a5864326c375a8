"""Whittle's index of a Gilbert-Elliott channel, in Liu and Zhao's closed form (average reward).

State 1 is idle: p01 = P(busy → idle), p11 = P(idle → idle), and the belief ω = P(idle).
"""

import math

_ROUNDING = 1e-6  # a belief so near to ω_o has reached it


def stationary(p01: float, p11: float) -> float:
    """ω_o. A channel that never changes is taken to be as likely idle as busy."""
    return p01 / (1 + p01 - p11) if 1 + p01 - p11 > 0 else 0.5


def predict(omega: float, p01: float, p11: float, slots: int = 1) -> float:
    """Tᵏ(ω): the belief after `slots` without a look."""
    limit = stationary(p01, p11)
    return limit + (omega - limit) * (p11 - p01) ** slots


def whittle_index(omega: float, p01: float, p11: float) -> float:
    """The subsidy at which resting this channel is as good as sensing it.

    >>> round(whittle_index(0.35, 0.2, 0.8), 5)
    0.44915
    """
    if not (0 <= omega <= 1 and 0 <= p01 <= 1 and 0 <= p11 <= 1):
        raise ValueError(f"omega, p01 and p11 are probabilities, not {omega}, {p01} and {p11}")
    return closed_form(omega, p01, p11)


def closed_form(omega: float, p01: float, p11: float) -> float:
    """The same, unchecked, so that it can be compiled too."""
    if not min(p01, p11) < omega < max(p01, p11):
        return omega
    limit = stationary(p01, p11)
    following = predict(omega, p01, p11)

    if p11 > p01:
        if omega >= limit - _ROUNDING or p11 - p01 == 1:
            return omega / (1 - p11 + omega)
        # L is the largest k with Tᵏ(p01) ≤ ω.
        waits = math.floor(math.log((limit - omega) / (limit - p01)) / math.log(p11 - p01))
        crossing = predict(p01, p01, p11, waits + 1)
        drift = omega - following
        return (drift * (waits + 2) + crossing) / (1 - p11 + drift * (waits + 1) + crossing)

    rebound = predict(p11, p01, p11)
    if omega >= limit:
        return p01 / (1 + p01 - max(omega, rebound))
    return (omega + p01 - following) / (1 + p01 - rebound + following - omega)

"""Why the latest method was chosen, for an operator."""

import numpy as np
from msgspec import Struct

from cogradio.engine.link.policy import LinkPolicy, Situation

_LEADERS = 5


class Candidate(Struct, frozen=True):
    """Shows one method's rate, estimated PSR and ranking index in an explanation."""

    method: str
    rate: float
    psr: float
    psr_low: float  # a 90% interval
    psr_high: float
    index: float  # what the policy ranks by; rate × PSR for one that ranks by nothing


class Explanation(Struct, frozen=True):
    """Tells an operator which method and power were chosen, why, and over which others."""

    slot: int
    channel: int
    policy: str
    theta_min: float
    snr_db: float | None  # the newest, at full power
    choice: str
    power_db: float
    reason: str
    rules: tuple[str, ...]  # those that applied
    candidates: tuple[Candidate, ...]  # the choice, then the best of the others that were allowed


def leading(policy: LinkPolicy, situation: Situation, choice: int) -> tuple[Candidate, ...]:
    psr, low, high = policy.appraise(situation)
    indices = policy.rates * psr if situation.indices is None else situation.indices
    ranking = np.argsort(-indices, kind="stable")
    others = [n for n in ranking if situation.allowed[n] and n != choice]
    columns = policy.rates, psr, np.minimum(low, psr), np.maximum(high, psr), indices
    return tuple(
        Candidate(policy.methods[n].name, *(float(column[n]) for column in columns))
        for n in [choice, *others][:_LEADERS]
    )

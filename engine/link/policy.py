"""The interface of a link policy."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
from msgspec import Struct

from cogradio.engine.link.background import Worker
from cogradio.engine.link.bursts import SlotOutcome
from cogradio.engine.link.constraints.objective import Objective
from cogradio.engine.link.knowledge.counts import Evidence, LinkKnowledge, estimated_psr
from cogradio.engine.link.knowledge.intervals import TAIL, psr_quantiles
from cogradio.engine.link.memory import Arrays, fill
from cogradio.engine.link.settings import LinkSettings
from cogradio.engine.policies import NoOptions
from cogradio.engine.vocabulary import FrameResult, Measurements, Method

Value = TypeVar("Value")


class Situation(Struct, dict=True, eq=False):
    """What a policy may look at to choose one slot's method, and where it may say why."""

    slot: int
    time_s: float
    channel: int
    at_full_power: Measurements  # the newest on this channel; none after a timeout
    measurements: Measurements  # the same, as at `power_db`
    unsettled: Sequence[int]  # the methods of slots that have no outcome yet
    knowledge: LinkKnowledge
    allowed: np.ndarray  # by method; any other choice is replaced by the nearest of these
    power_db: float  # the most that is allowed
    may_lower_power: bool  # a grant has one power, which its first channel sets
    reason: str = ""  # in words
    indices: np.ndarray | None = None  # what the methods were ranked by
    workings: Any = None  # whatever `appraise` will need
    note: Any = None  # comes back with the slot's `SlotOutcome`

    @cached_property
    def evidence(self) -> Evidence:
        return self.knowledge.evidence(self.measurements)

    def best(self, indices: np.ndarray, reason: str = "the highest index") -> int:
        """The allowed method with the highest index."""
        self.indices = indices
        self.reason = reason
        return int(np.where(self.allowed, indices, -np.inf).argmax())


class LinkPolicy(ABC):
    """Chooses among methods. The counts of what has worked are kept elsewhere, and handed in."""

    Options: ClassVar[type[Struct]] = NoOptions  # the type of `link.options`
    holds_theta_min: ClassVar[bool] = False
    uses_counts: ClassVar[bool] = True  # reads `Situation.evidence`, so `link.priors` reach it
    chooses_power: ClassVar[bool] = False  # lowers `Situation.power_db` to suit `objective`
    overhears: ClassVar[bool] = True  # can learn from the outcomes of another policy's choices
    learned: ClassVar[tuple[str, ...]] = ()  # attributes that outlive a change of θ_min or options

    def __init__(
        self, methods: Sequence[Method], theta_min: float, options: Any, rng: np.random.Generator
    ) -> None:
        self.methods = methods
        self.rates = np.array([method.rate for method in methods])
        self.theta_min = theta_min
        self.options = options
        self.rng = rng
        self.objective = Objective(LinkSettings(), self.rates)
        self.notices: list[str] = []  # for the operator; the daemon logs and clears them
        self.source = b""  # a digest of any file that it was made from

    def equip(self, objective: Objective, worker: Worker | None) -> None:
        """Called once, before its first choice."""
        self.objective = objective

    @abstractmethod
    def choose(self, situation: Situation) -> int:
        """The next frame's method, by its place in `methods`. The frame may yet go unsent."""

    def learn(self, result: FrameResult) -> None:  # noqa: B027
        """Take note of an outcome. Outcomes come in any order, and faults never do.

        A plug-in hears only of the frames that this instance chose.
        """

    def digest(self, burst: SlotOutcome) -> None:  # noqa: B027
        """The same outcomes, with a slot's taken together."""

    def inherit(self, former: Any) -> None:
        """Take over from the instance that had other settings."""
        vars(self).update({key: vars(former)[key] for key in self.learned if key in vars(former)})

    def lasting(self) -> Arrays:
        """Its own arrays of what should survive a restart. A recall fills those of a new instance,
        so no option may change their shapes."""
        return {}

    def recall(self, stored: Mapping[str, np.ndarray], downtime_s: float) -> None:
        """Extend this to age what is volatile, and to raise `ValueError` on nonsense."""
        fill(self.lasting(), stored)

    def renumber(self, moves: Mapping[int, int]) -> None:  # noqa: B027
        """Channels have moved, from key to value; those left out are gone."""

    def justify(self, situation: Situation, method: int) -> str:
        """For an explanation; override it where the words take time to find."""
        return situation.reason or "the policy's own choice"

    def appraise(self, situation: Situation) -> tuple[np.ndarray, ...]:
        """For an explanation: each method's PSR, and the two ends of its interval."""
        evidence = situation.evidence
        low, high = psr_quantiles(evidence.floor, TAIL), psr_quantiles(evidence.ceiling, 1 - TAIL)
        return estimated_psr(evidence), low, high

    def can_hold_theta_min(self, situation: Situation) -> bool:
        """Whether any allowed method might."""
        ceiling = situation.evidence.ceiling[situation.allowed]
        is_unrefuted = ceiling[:, 1] < 0.25
        return bool((is_unrefuted | (psr_quantiles(ceiling, 1 - TAIL) >= self.theta_min)).any())


def renumbered(by_channel: Mapping[int, Value], moves: Mapping[int, int]) -> dict[int, Value]:
    return {new: by_channel[old] for old, new in moves.items() if old in by_channel}


def ladders(methods: Sequence[Method]) -> dict[str, list[int]]:
    """Each mode's methods, from the sturdiest up."""
    by_mode: dict[str, list[int]] = {method.mode: [] for method in methods}
    for number in sorted(range(len(methods)), key=lambda number: methods[number].order):
        by_mode[methods[number].mode].append(number)
    return by_mode

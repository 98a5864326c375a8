"""`meta`: several policies, and for each kind of channel the one that has done best there.

Every member learns from every slot. The first leads until another is shown to be better, and while
θ_min can spare a failure, a few slots go to the member that is likeliest to be.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from cogradio.engine.link.background import Worker
from cogradio.engine.link.bursts import SlotOutcome
from cogradio.engine.link.constraints.guard import Guard
from cogradio.engine.link.constraints.objective import Objective
from cogradio.engine.link.knowledge.features import Features
from cogradio.engine.link.memory import Arrays, fill, prefixed, under
from cogradio.engine.link.policy import LinkPolicy, Situation, renumbered
from cogradio.engine.link.settings import LINK_POLICIES
from cogradio.engine.vocabulary import FrameResult

_SNR_EDGES_DB = (8.0, 16.0, 24.0)
_MOTION_EDGES_DB = (0.3, 1.5)  # the mean change in SNR from one report to the next
_MEMORY = 2000  # slots in one kind of channel
_LEAST_SLOTS, _SURENESS = 20, 2.0  # to judge a member by; standard errors


class _Turn(NamedTuple):
    member: str
    condition: tuple[int, int]
    unit: float  # the rate that the published curves promised
    note: Any  # the member's own


class Meta(LinkPolicy):
    """Runs several link policies, and follows the best for the SNR and its rate of change."""

    holds_theta_min = True
    chooses_power = True
    learned = ("_motion",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._members: dict[str, LinkPolicy] = {}
        for name in self.options.members:
            kind = LINK_POLICIES[name].load()
            options = LINK_POLICIES[name].options
            self._members[name] = kind(self.methods, self.theta_min, options(), self.rng)
        # For each condition: the slots, and the sums of their rewards and of the squares.
        shape = len(_SNR_EDGES_DB) + 1, len(_MOTION_EDGES_DB) + 1, 3
        self.records = {name: np.zeros(shape) for name in self._members}
        self._features = Features(self.methods)
        self._guard = Guard(self.theta_min)
        self._motion: dict[int, tuple[float, float]] = {}  # by channel: the last SNR, and motion
        self._first = next(iter(self._members.values()))
        self._resting: Arrays = {}  # the memory of former members

    def equip(self, objective: Objective, worker: Worker | None) -> None:
        super().equip(objective, worker)
        for member in self._members.values():
            member.equip(objective, worker)

    def choose(self, situation: Situation) -> int:
        snrs_db, _ = self._features.sight(situation.measurements) or self._features.blind
        snr_db = float(snrs_db.mean())
        last_db, motion_db = self._motion.get(situation.channel, (snr_db, 0.0))
        motion_db += (abs(snr_db - last_db) - motion_db) / 50
        self._motion[situation.channel] = snr_db, motion_db
        condition = (
            sum(snr_db > edge for edge in _SNR_EDGES_DB),
            sum(motion_db > edge for edge in _MOTION_EDGES_DB),
        )
        name, role = self._appoint(condition)
        member = self._members[name]
        method = member.choose(situation)
        unit = self.rates[snrs_db > self._features.thresholds_db].max(initial=self.rates.min())
        situation.note = _Turn(name, condition, unit, situation.note)
        situation.reason = f"{name} {role}: {situation.reason}"
        if member is self._first:
            self.notices += member.notices
        member.notices.clear()
        return method

    def learn(self, result: FrameResult) -> None:
        for member in self._members.values():
            member.learn(result)

    def digest(self, burst: SlotOutcome) -> None:
        turn = burst.note if isinstance(burst.note, _Turn) else None
        for name, member in self._members.items():
            if turn and name == turn.member:
                member.digest(structs.replace(burst, note=turn.note))
            else:
                weight = burst.weight * member.overhears
                member.digest(structs.replace(burst, note=None, weight=weight))
        self._guard.record(burst.passed, burst.weight, burst.frames)
        if turn is None or turn.member not in self.records:
            return
        rate = self.rates[burst.method]
        merit = self.objective.merit(rate, np.array(burst.power_db), turn.unit)
        reward = merit * (burst.passed - self._guard.price(0) * (1 - burst.passed))
        for record in self.records.values():
            record[turn.condition] *= 1 - burst.weight / _MEMORY
        self.records[turn.member][turn.condition] += burst.weight * reward ** np.arange(3)

    def inherit(self, former: "Meta") -> None:
        super().inherit(former)
        self._resting = former.lasting()
        for name, member in self._members.items():
            if name in former._members:
                member.inherit(former._members[name])
                if former.objective.aim == self.objective.aim:
                    self.records[name] = former.records[name]
            elif own := under(f"{name}.", self._resting):
                self._wake(name, own, np.inf)

    def lasting(self) -> Arrays:
        arrays = dict(self._resting)
        for name, member in self._members.items():
            arrays |= prefixed(f"{name}.", member.lasting() | {"record": self.records[name]})
        return arrays

    def recall(self, stored: Mapping[str, np.ndarray], downtime_s: float) -> None:
        self._resting = dict(stored)
        for name in self._members:
            if own := under(f"{name}.", stored):
                self._wake(name, own, downtime_s)

    def renumber(self, moves: Mapping[int, int]) -> None:
        self._motion = renumbered(self._motion, moves)
        for member in self._members.values():
            member.renumber(moves)

    def appraise(self, situation: Situation) -> tuple[np.ndarray, ...]:
        return self._members[situation.note.member].appraise(situation)

    def can_hold_theta_min(self, situation: Situation) -> bool:
        return self._first.can_hold_theta_min(situation)

    def _appoint(self, condition: tuple[int, int]) -> tuple[str, str]:
        can_explore = self._guard.can_explore()
        standings = {}
        for name, member in self._members.items():
            is_able = member.chooses_power or not self.objective.adjusts_power
            if is_able and (can_explore or member.holds_theta_min):
                standings[name] = _standing(*self.records[name][condition].tolist())
        first, *others = standings
        leader = max(others, key=lambda name: standings[name][0], default=first)
        if standings[leader][0] <= standings[first][1]:
            leader = first
        rivals = [name for name in standings if name != leader]
        rivals = [name for name in rivals if standings[name][2] > standings[leader][0]]
        if rivals and can_explore and self.rng.random() < self.options.explore:
            return rivals[self.rng.integers(len(rivals))], "is on trial"
        return leader, "leads on such a channel"

    def _wake(self, name: str, own: Arrays, downtime_s: float) -> None:
        fill({"record": self.records[name]}, {"record": own.pop("record")})
        self._members[name].recall(own, downtime_s)


def _standing(slots: float, total: float, squares: float) -> tuple[float, float, float]:
    """A mean reward, between the least and the most that it may be."""
    if slots < _LEAST_SLOTS:
        return -np.inf, np.inf, np.inf
    mean = total / slots
    error = _SURENESS * (max(squares / slots - mean**2, 0.0) / slots + (mean / slots) ** 2) ** 0.5
    return mean - error, mean, mean + error

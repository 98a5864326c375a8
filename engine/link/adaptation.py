"""A link's knowledge, rules and policy, joined to the frames that are in flight."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from msgspec import structs

from cogradio.engine.link.background import Worker
from cogradio.engine.link.bursts import UNMEASURED, Decision, Flight, shifted
from cogradio.engine.link.constraints.enforcer import RuleEnforcer
from cogradio.engine.link.explanation import Explanation, leading
from cogradio.engine.link.knowledge.counts import LinkKnowledge
from cogradio.engine.link.memory import Arrays
from cogradio.engine.link.policy import LinkPolicy, Situation, renumbered
from cogradio.engine.link.registry import PolicyRegistry
from cogradio.engine.link.settings import LINK_POLICIES, LinkSettings
from cogradio.engine.policies import PolicyError, blamed
from cogradio.engine.vocabulary import Capabilities, Choice, FrameResult, Measurements, Method

_WHOLE_NUMBERS = (int, np.integer)
_NUMBERS = (float, np.floating, *_WHOLE_NUMBERS)
_NOTHING_YET = (-1, UNMEASURED)
_GONE = -1  # the number of a channel that left the list with frames in flight
_LARGEST = 1e12  # beyond any number that is learned


class LinkAdaptation:
    """Has the policy choose within the rules, and credits each outcome to its decision."""

    def __init__(
        self,
        kind: type[LinkPolicy],
        settings: LinkSettings,
        methods: Sequence[Method],
        rng: np.random.Generator,
        radio: Capabilities | None = None,
        worker: Worker | None = None,
    ) -> None:
        """Without `radio`, it is taken to be a simulated one whose channels no rule names.

        Without a `worker`, a policy's slow work is done in the caller's thread.
        """
        self._methods = methods
        self._registry = PolicyRegistry(methods, rng, worker)
        self.notices = self._registry.notices  # for the operator; the daemon logs and clears them
        rules = settings.rulebook(methods)
        self.settings = settings
        self._enforcer = RuleEnforcer(rules, radio, self._snr_on)
        self.notices += self._enforcer.doubts()
        self.policy = self._registry.prepare(kind, settings)()
        self.knowledge = LinkKnowledge(methods, settings)
        self.power_db = 0.0  # for the grant that was decided last
        self._latest: dict[int, tuple[int, Measurements]] = {}  # by channel, with their slot
        self._flight = Flight()
        self._gathered: dict[Decision, list[FrameResult]] = {}  # results not yet digested
        self._has_bursts = radio is not None and radio.has_peer
        self._last: tuple[Situation, LinkPolicy, str, tuple[str, ...], int, int] | None = None

    def decide(self, slot: int, time_s: float, channels: Sequence[int]) -> list[int]:
        """A method for each channel that the slot might use; `power_db` serves for them all."""
        if self._registry.failure:
            raise self._registry.failure
        if self._gathered:
            gathered = self._gathered
            self._gathered = {}
            for decision, results in gathered.items():
                self._digest(decision, results)
        if self._last and slot < self._last[0].slot:  # a radio that counts from 0 again
            self._move({})
            self._flight = Flight()
        unsettled = [*self._flight.unsettled.values()]
        methods = []
        enforcer = self._enforcer
        decisions: list[Decision] = []
        constant = enforcer.rules.constant
        power_db = constant.most_power_db if constant else enforcer.most_power_db(channels)
        for channel in channels:
            allowed, _, rules = constant or enforcer.permit(channel, power_db)
            _, context = self._latest.get(channel, _NOTHING_YET)
            heard = shifted(context, power_db) if power_db else context
            situation = Situation(
                slot, time_s, channel, context, heard, unsettled, self.knowledge, allowed,
                power_db, not decisions,
            )  # fmt: skip
            method = wanted = self._choose(situation)
            if not allowed[wanted]:
                method = enforcer.rules.stand_in(wanted, allowed)
            if not decisions:
                if not constant:
                    rules = enforcer.review(situation, method, power_db)
                power_db = self.power_db = float(situation.power_db)
                self._last = situation, self.policy, self.settings.policy, rules, wanted, method
            decisions.append(
                Decision(channel, channel, method, power_db, context, self.policy, situation.note)
            )
            methods.append(method)
        self._flight.enter(slot, decisions)
        return methods

    def power_in(self, slot: int) -> float:
        """That of a recent slot's grant."""
        decisions = self._flight.decisions.get(slot)
        return decisions[0].power_db if decisions else 0.0

    def note_use(self, slot: int, used: Choice | None) -> None:
        """Forget the decisions that the radio did not act on."""
        decisions = self._flight.decisions.get(slot)
        if used is None or decisions is None:
            self._flight.drop(slot)
            return
        if len(decisions) > 1 or decisions[0].asked != used.channel:
            _, context = self._latest.get(used.channel, _NOTHING_YET)
            power_db = decisions[0].power_db
            policy = decisions[0].policy
            unasked = Decision(used.channel, used.channel, used.method, power_db, context, policy)
            decisions[:] = [each for each in decisions if each.asked == used.channel] or [unasked]
            if slot in self._flight.unsettled:
                self._flight.unsettled[slot] = used.method

    def learn(self, result: FrameResult) -> None:
        """A slot may have any number of results, and they may come at any time."""
        decision = self._flight.settle(result.slot)
        if decision is None or result.outcome == "fault":
            return
        if result.channel != decision.channel:
            result = structs.replace(result, channel=decision.channel)
        # Credit the context that the choice was made in: how stale it was is part of the risk.
        context = decision.context
        power_db = decision.power_db
        context = shifted(context, power_db) if power_db else context
        self.knowledge.record(result.method, context, result.outcome == "ack")
        if type(self.policy).learn is not LinkPolicy.learn and self._is_heard(decision):
            blamed(self.settings.policy, self.policy.learn, result)
        self._has_bursts |= decision.frames > 0
        decision.frames += 1
        if self._has_bursts or self._gathered or result.measurements == UNMEASURED:
            self._gathered.setdefault(decision, []).append(result)  # more may follow at once
        else:
            self._digest(decision, [result])

    def retune(self, kind: type[LinkPolicy], settings: LinkSettings) -> Callable[[], None]:
        """Check and prepare new settings. This changes nothing, and may run in another thread.

        The call that it returns applies them, between two slots; it is quick and cannot fail.
        """
        rules = settings.rulebook(self._methods)
        enrol = self._registry.prepare(kind, settings)
        self._enforcer.check(rules)
        knowledge = LinkKnowledge(self._methods, settings)
        if kind is not type(self.policy) or settings.options != self.settings.options:
            warm_up_policy(kind, settings, self._methods)

        def apply() -> None:
            knowledge.adopt(self.knowledge.counts)
            self.settings = settings
            self._enforcer.rules = rules
            self.knowledge = knowledge
            self.policy = enrol()
            self.notices += self._enforcer.doubts()

        return apply

    def discard_policy(self) -> None:
        """After the policy has failed, and before a `retune` to another. What it learned goes."""
        self._registry.discard(self.policy)
        self._last = None

    def renumber(
        self, old_channel_of_each_new: Sequence[int | None], channels_hz: Sequence[float] = ()
    ) -> None:
        """Follow a change in the list of channels; None marks a new one. Grants that were decided
        before are still reported with the numbers that they had. Rules on channels need
        `channels_hz`, the new list."""
        moves = {old: new for new, old in enumerate(old_channel_of_each_new) if old is not None}
        self._move(moves)
        self._enforcer.renumber(moves, channels_hz)
        self.notices += self._enforcer.doubts()

    def explain(self) -> Explanation | None:
        """The latest decision, for its first channel; None before there is one."""
        if self._last is None:
            return None
        situation, policy, name, rules, wanted, method = self._last
        reason = blamed(name, policy.justify, situation, wanted)
        if wanted != method:
            reason = f"the nearest to {self._methods[wanted].name}, which is not allowed"
        return Explanation(
            situation.slot,
            situation.channel,
            name,
            policy.theta_min,
            situation.at_full_power.credible_snr_for(""),
            self._methods[method].name,
            self.power_db,
            reason,
            rules,
            blamed(name, leading, policy, situation, method),
        )

    def is_within_reach(self) -> bool:
        """False once it is known that no allowed method can hold θ_min."""
        return self._last is None or blamed(
            self.settings.policy, self.policy.can_hold_theta_min, self._last[0]
        )

    def memory(self) -> Arrays:
        """Copies of all that is worth keeping over a restart."""
        own = {"rates": self.policy.rates.copy(), "counts": self.knowledge.counts.copy()}
        return own | self._registry.memory()

    def recall(self, arrays: Mapping[str, np.ndarray], downtime_s: float) -> None:
        """Take up a `memory`. If any of it does not fit: `ValueError`, and nothing changes."""
        stored = {key: np.asarray(array) for key, array in arrays.items()}
        for key, array in stored.items():
            if array.dtype.kind not in "biuf" or not (abs(array.astype(float)) < _LARGEST).all():
                raise ValueError(f"{key!r} holds something that is not a plausible number")
        if not downtime_s >= 0:
            raise ValueError(f"a downtime cannot be {downtime_s} s")
        if not np.array_equal(stored.pop("rates", ()), self.policy.rates):
            raise ValueError("it is not the memory of a link with this radio's methods")
        knowledge = LinkKnowledge(self._methods, self.settings)
        knowledge.adopt(stored.pop("counts", np.empty(0)))
        self.policy = self._registry.recall(self.settings, stored, downtime_s)
        self.knowledge = knowledge

    def _move(self, moves: Mapping[int, int]) -> None:
        self._latest = renumbered(self._latest, moves)
        for decisions in self._flight.decisions.values():
            for decision in decisions:
                decision.channel = moves.get(decision.channel, _GONE)
        self._registry.call_each(lambda policy: policy.renumber(moves))

    def _snr_on(self, channel: int) -> float | None:
        return self._latest.get(channel, _NOTHING_YET)[1].credible_snr_for("")

    def _choose(self, situation: Situation) -> int:
        most_power_db = situation.power_db
        method = blamed(self.settings.policy, self.policy.choose, situation)
        if not (isinstance(method, _WHOLE_NUMBERS) and 0 <= method < len(self._methods)):
            raise PolicyError(
                f"policy {self.settings.policy} chose {method!r}, not a method's number from 0 to"
                f" {len(self._methods) - 1}"
            )
        power_db = situation.power_db
        if not (isinstance(power_db, _NUMBERS) and -100 <= power_db <= most_power_db):
            raise PolicyError(
                f"policy {self.settings.policy} chose a power of {power_db!r} dB,"
                f" not one from -100 to {most_power_db:g}"
            )
        return int(method)

    def _is_heard(self, decision: Decision) -> bool:
        """A plug-in may count on one outcome for each of its choices, and on no others."""
        return decision.policy is self.policy or self.settings.policy in LINK_POLICIES

    def _digest(self, decision: Decision, results: list[FrameResult]) -> None:
        burst = decision.burst(results)
        if self._is_heard(decision):
            blamed(self.settings.policy, self.policy.digest, burst)
        if self.settings.min_rate:
            delivered = self._methods[burst.method].rate * burst.passed
            self.policy.objective.record(delivered, burst.weight)
        newest, _ = self._latest.get(burst.channel, _NOTHING_YET)
        is_measured = burst.measured is not UNMEASURED
        if (is_measured and burst.slot >= newest) or (burst.timed_out and burst.slot > newest):
            self._latest[burst.channel] = burst.slot, burst.measured


def warm_up_policy(
    kind: type[LinkPolicy], settings: LinkSettings, methods: Sequence[Method]
) -> None:
    """Load a policy's kernels, by a few decisions of a copy that is thrown away."""
    link = LinkAdaptation(
        kind, structs.replace(settings, priors=()), methods, np.random.default_rng(0)
    )
    for slot in range(10):
        (method,) = link.decide(slot, 0.0, [0])
        link.learn(FrameResult(slot, 0.0, slot, 0, method, 0, "ack", Measurements(10.0)))
    link.explain()
    link.memory()
    link.decide(10, 0.0, [0])  # which raises a failure in `memory`

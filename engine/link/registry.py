"""Every policy that has had the link, in this run or an earlier one, with what it learned."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.engine.link.background import Worker
from cogradio.engine.link.constraints.objective import Objective
from cogradio.engine.link.memory import Arrays
from cogradio.engine.link.policy import LinkPolicy
from cogradio.engine.link.settings import LinkSettings, check_against
from cogradio.engine.policies import PolicyError, Result, blamed
from cogradio.engine.vocabulary import Method


class PolicyRegistry:
    """Creates link policies, and keeps what each has learned across switches and restarts."""

    def __init__(
        self, methods: Sequence[Method], rng: np.random.Generator, worker: Worker | None
    ) -> None:
        self._methods = methods
        self._rng = rng
        self._worker = worker
        self.policies: dict[str, LinkPolicy] = {}
        self._stored: dict[str, Arrays] = {}  # of policies that have not run since the recall
        self.notices: list[str] = []
        self._active: LinkPolicy | None = None
        self.failure: PolicyError | None = None  # of the active policy, outside its decisions

    def prepare(self, kind: type[LinkPolicy], settings: LinkSettings) -> Callable[[], LinkPolicy]:
        """All that is slow or can fail. The call that it returns enrols the policy."""
        name = _name(settings)
        fresh = self._make(kind, settings)
        notices = []
        if name in self._stored:
            try:
                _restore(name, fresh, self._stored[name], math.inf)
            except ValueError as error:
                fresh = self._make(kind, settings)
                notices = [f"{error}; it starts cold"]

        def enrol() -> LinkPolicy:
            policy = fresh
            former = self.policies.get(name)
            if former is not None and _serves_as(former, fresh):
                policy = former
                former.theta_min = fresh.theta_min
            elif former is not None:
                if fresh.source and fresh.source != former.source:
                    notices.append(f"{name} has read its model anew")
                try:
                    blamed(name, fresh.inherit, former)
                except PolicyError as error:
                    notices.append(f"{error}; it starts cold")
            self._stored.pop(name, None)
            self.notices += notices
            return self._enrol(name, policy)

        return enrol

    def discard(self, policy: LinkPolicy) -> None:
        self.policies = {name: each for name, each in self.policies.items() if each is not policy}

    def call_each(self, call: Callable[[LinkPolicy], Result]) -> dict[str, Result]:
        """A policy that fails is discarded, so that a change or a save is never left half-done."""
        results = {}
        for name, policy in list(self.policies.items()):
            try:
                results[name] = blamed(name, call, policy)
            except PolicyError as error:
                self.discard(policy)
                if policy is self._active:
                    self.failure = error
                else:
                    self.notices.append(f"{error}; what it had learned is dropped")
        return results

    def memory(self) -> Arrays:
        lasting = self.call_each(lambda policy: dict(policy.lasting()))
        return {
            f"{name}.{key}": np.array(array)
            for name, arrays in (self._stored | lasting).items()
            for key, array in arrays.items()
        }

    def recall(
        self, settings: LinkSettings, arrays: Mapping[str, np.ndarray], downtime_s: float
    ) -> LinkPolicy:
        """Returns the policy that `settings` names, as it was when `arrays` were taken."""
        stored: dict[str, Arrays] = {}
        for path, array in arrays.items():
            owner, dot, key = path.partition(".")
            if not dot:
                raise ValueError(f"{path!r} is no part of a link's memory")
            stored.setdefault(owner, {})[key] = array.copy()
        name = _name(settings)
        policy = self.policies[name]
        if name in stored:
            policy = self._make(type(policy), settings)
            _restore(name, policy, stored.pop(name), downtime_s)
        self._stored |= stored
        self.policies = {key: each for key, each in self.policies.items() if key not in stored}
        return self._enrol(name, policy)

    def _make(self, kind: type[LinkPolicy], settings: LinkSettings) -> LinkPolicy:
        fixed = check_against(settings, self._methods)
        options: Any = settings.options if fixed is None else fixed
        policy = blamed(
            settings.policy, kind, self._methods, settings.theta_min, options, self._rng
        )
        if not hasattr(policy, "notices"):
            raise PolicyError(f"policy {settings.policy} must call super().__init__(*arguments)")
        if settings.objective != "goodput" and not policy.chooses_power:
            raise InputError(f"link.objective: {settings.policy} cannot choose power")
        blamed(settings.policy, policy.equip, Objective(settings, policy.rates), self._worker)
        return policy

    def _enrol(self, name: str, policy: LinkPolicy) -> LinkPolicy:
        self._active = policy
        self.failure = None
        if policy.notices is not self.notices:
            self.notices += policy.notices
        self.policies[name], policy.notices = policy, self.notices
        return policy


def _name(settings: LinkSettings) -> str:
    """A plug-in keeps its memory when its folder moves."""
    return re.sub(r"[^\w-]", "_", settings.policy.rpartition("/")[2])


def _serves_as(former: LinkPolicy, fresh: LinkPolicy) -> bool:
    return (
        type(former) is type(fresh)
        and former.options == fresh.options
        and former.source == fresh.source
        and former.objective.aim == fresh.objective.aim
        and (former.theta_min == fresh.theta_min or not fresh.holds_theta_min)
    )


def _restore(name: str, policy: LinkPolicy, stored: Arrays, downtime_s: float) -> None:
    try:
        policy.recall(stored, downtime_s)
    except Exception as error:
        raise ValueError(f"the memory of {name} does not fit: {error}") from error

"""Exact values for a few channels: by dynamic programming, and from the queue's Markov chain."""

import itertools
import math
from collections.abc import Callable, Iterable
from functools import cache, reduce

import numpy as np

from cogradio.engine.spectrum.knowledge.occupancy import SpectrumKnowledge
from cogradio.engine.spectrum.whittle_index import predict, stationary
from cogradio.lab.reproduce.zhao_model import Channels, make_policy, told

# Of each channel: p01, p11, the slots since its last reading (0 for none), and that reading.
# Sorted, so that identical channels share their states.
State = tuple[tuple[float, float, int, bool], ...]
Choices = Callable[[State], Iterable[Iterable[int]]]


def optimal_value(channels: Channels, sensed: int, slots: int) -> float:
    """The most idle readings per slot that any policy can expect, from the stationary beliefs."""
    every = list(itertools.combinations(range(len(channels)), sensed))
    return _value(channels, slots, lambda _: every)


def policy_value(name: str, channels: Channels, sensed: int, slots: int) -> float:
    """The same for `whittle` or `myopic`, which when told p01 and p11 use last readings alone."""

    @cache
    def choice(state: State) -> list[list[int]]:
        knowledge = SpectrumKnowledge(len(state))
        for channel, (_, _, age, idle) in enumerate(state):
            if age:
                knowledge.record(slots - age, channel, idle)
        policy = make_policy(name, len(state), told([each[:2] for each in state]))
        return [list(policy.rank(slots, knowledge)[:sensed])]

    return _value(channels, slots, choice)


def queue_value(p01: float, p11: float, channels: int, sensed: int) -> float:
    """Zhao's queue in the long run: the true states, in the queue's order, are a Markov chain."""
    states = list(itertools.product((0, 1), repeat=channels))
    step = reduce(np.kron, [np.array([[1 - p01, p01], [1 - p11, p11]])] * channels)
    reordered = []
    for state in states:
        idle = sum(state[:sensed])
        queue = (1,) * idle + state[sensed:] + (0,) * (sensed - idle)
        reordered.append(states.index(queue if p11 >= p01 else queue[::-1]))
    # π (I − P + 1) = 1 holds for the stationary π alone.
    shares = np.linalg.solve((np.eye(len(states)) - step[reordered] + 1).T, np.ones(len(states)))
    return float(shares @ [sum(state[:sensed]) for state in states])


def _value(channels: Channels, slots: int, choices: Choices) -> float:
    @cache
    def best(state: State, left: int) -> float:
        beliefs = [
            predict(idle, p01, p11, age) if age else stationary(p01, p11)
            for p01, p11, age, idle in state
        ]
        aged = [(p01, p11, age and age + 1, idle) for p01, p11, age, idle in state]

        def expected(chosen: list[int]) -> float:
            total = sum(beliefs[n] for n in chosen)
            after = aged.copy()
            if left == 1:
                return total
            outcomes = [((n, True, beliefs[n]), (n, False, 1 - beliefs[n])) for n in chosen]
            for readings in itertools.product(*outcomes):
                for n, idle, _ in readings:
                    after[n] = (*state[n][:2], 1, idle)
                chance = math.prod(reading[2] for reading in readings)
                total += chance * best(tuple(sorted(after)), left - 1)
            return total

        return max(expected(list(chosen)) for chosen in choices(state))

    return best(tuple(sorted((p01, p11, 0, False) for p01, p11 in channels)), slots) / slots

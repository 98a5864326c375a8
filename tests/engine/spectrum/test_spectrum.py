import numpy as np
import pytest

from cogradio.engine import whittle_index
from cogradio.engine.primaries import Occupancy, PrimaryUser
from cogradio.engine.spectrum.knowledge.occupancy import SpectrumKnowledge
from cogradio.engine.spectrum.policies.memoryless import Thompson
from cogradio.engine.spectrum.policies.round_robin import RoundRobin
from cogradio.engine.spectrum.policies.whittle import Whittle
from cogradio.engine.spectrum.settings import RoundRobinOptions, WhittleOptions


def solved_index(omega, p01, p11, depth=150, discount=0.99999):
    """Bisect for the subsidy at which sensing and resting tie, solving each by policy iteration."""
    beliefs = np.empty((3, depth))
    beliefs[:, 0] = p01, p11, omega
    for k in range(1, depth):
        beliefs[:, k] = beliefs[:, k - 1] * p11 + (1 - beliefs[:, k - 1]) * p01
    beliefs, states = beliefs.ravel(), np.arange(3 * depth)
    sense, rest = np.zeros((2, 3 * depth, 3 * depth))
    sense[:, 0], sense[:, depth] = 1 - beliefs, beliefs
    rest[states, np.where(states % depth == depth - 1, states, states + 1)] = 1
    low, high, active = 0.0, 1.0, np.ones(3 * depth, bool)
    for _ in range(14):
        subsidy = (low + high) / 2
        for _ in range(50):
            moves = np.where(active[:, None], sense, rest)
            value = np.linalg.solve(
                np.eye(3 * depth) - discount * moves, np.where(active, beliefs, subsidy)
            )
            active, before = (
                beliefs + discount * sense @ value > subsidy + discount * rest @ value,
                active,
            )
            if (active == before).all():
                break
        low, high = (subsidy, high) if active[2 * depth] else (low, subsidy)
    return subsidy


@pytest.mark.parametrize(
    ("p01", "p11"), [(0.2, 0.8), (0.05, 0.9), (0.8, 0.3), (0.9, 0.1), (0.4, 0.4)]
)
def test_whittle_index_solves_the_subsidy_problem(p01, p11):
    for omega in np.linspace(0.03, 0.97, 12):
        assert whittle_index(omega, p01, p11) == pytest.approx(
            solved_index(omega, p01, p11, 50), abs=5e-4
        )


def test_whittle_index_rises_with_belief_for_any_channel():
    rng = np.random.default_rng(0)
    for p01, p11 in [*rng.random((50, 2)), (0, 1), (1, 0), (0, 0.5), (0.5, 1), (1, 1)]:
        indices = np.array([whittle_index(omega, p01, p11) for omega in np.linspace(0, 1, 101)])
        assert (np.diff(indices) > -1e-9).all()
        assert indices.min() >= 0
        assert indices.max() <= 1


@pytest.mark.parametrize(("p01", "p11"), [(0.1, 0.85), (0.8, 0.25)])
def test_transitions_are_learned_from_readings_with_gaps(p01, p11):
    rng = np.random.default_rng(0)
    occupancy, knowledge = Occupancy([PrimaryUser(p01, p11)], rng), SpectrumKnowledge(1)
    for slot in range(5000):
        if rng.random() < 0.5:
            knowledge.record(slot, 0, not occupancy.busy[0])
        occupancy.step()
    _, *learned = knowledge.hypotheses(5000)[0].mean(axis=0)
    assert learned == pytest.approx([p01, p11], abs=0.06)


def test_beliefs_allow_for_sensing_errors():
    """Against the forward algorithm told the true parameters, on readings that err one time in
    five."""
    rng, p01, p11, omega = np.random.default_rng(1), 0.05, 0.9, 1 / 3
    occupancy, knowledge = Occupancy([PrimaryUser(p01, p11)], rng), SpectrumKnowledge(1)
    gaps = []
    for slot in range(6000):
        evidence = 0.2 if occupancy.busy[0] != (rng.random() < 0.2) else 0.8
        knowledge.record(slot, 0, evidence)
        omega = omega * evidence / (omega * evidence + (1 - omega) * (1 - evidence))
        gaps.append(knowledge.idle[0] - omega)
        omega = omega * p11 + (1 - omega) * p01
        occupancy.step()
    assert np.mean(np.abs(gaps[3000:])) < 0.02


def play(kind, options, users, slots, sensed=1, lag=0):
    """Whether each sensed channel was idle, with perfect sensing that is learned `lag` slots
    late."""
    occupancy = Occupancy(users, np.random.default_rng(0))
    knowledge, policy = (
        SpectrumKnowledge(len(users)),
        kind(len(users), options, np.random.default_rng(0)),
    )
    seen = []
    for slot in range(slots):
        seen.append([(n, not occupancy.busy[n]) for n in policy.rank(slot, knowledge)[:sensed]])
        for channel, idle in seen[slot - lag] if slot >= lag else ():
            knowledge.record(slot - lag, channel, idle)
        occupancy.step()
    return np.array(seen)[..., 1]


@pytest.mark.parametrize(("p01", "p11"), [(0.2, 0.8), (0.8, 0.3)])
@pytest.mark.parametrize(("sensed", "lag"), [(1, 0), (2, 0), (1, 1)])
def test_the_queue_does_as_well_as_whittle_told_the_parameters(p01, p11, sensed, lag):
    game = [PrimaryUser(p01, p11)] * 5, 4000, sensed, lag
    told = play(Whittle, WhittleOptions(p01, p11), *game).mean()
    assert play(RoundRobin, RoundRobinOptions(), *game).mean() == pytest.approx(told, abs=0.02)


def test_learning_comes_close_to_being_told():
    p01, p11 = (0.1, 0.85, 0.3, 0.6, 0.05), (0.85, 0.2, 0.5, 0.55, 0.7)
    users = list(map(PrimaryUser, p01, p11))
    told = play(Whittle, WhittleOptions(p01, p11), users, 8000).mean()
    assert play(Whittle, WhittleOptions(), users, 8000).mean() >= 0.97 * told
    assert play(Thompson, None, users, 8000).mean() <= 0.9 * told

import numpy as np
import pytest

from cogradio.engine import whittle_index
from cogradio.engine.primaries import Occupancy, PrimaryUser
from cogradio.engine.spectrum.knowledge import SpectrumKnowledge
from cogradio.engine.spectrum.sensing import plan_sensing
from cogradio.engine.spectrum.settings import SpectrumSettings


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
    draws = [knowledge.draw_transitions(0, rng) for _ in range(20)]
    assert np.mean(draws, axis=0) == pytest.approx([p01, p11], abs=0.05)


def test_the_detector_design_meets_both_error_rates_on_gaussian_samples():
    samples, margin_db = plan_sensing(SpectrumSettings(), antennas=2)
    noise = np.random.default_rng(0).exponential(size=(40_000, 2 * samples)).mean(axis=1)
    threshold = 10 ** (margin_db / 10)
    assert np.mean(noise > threshold) == pytest.approx(0.1, abs=0.008)
    assert np.mean(noise * (1 + 10**-0.5) < threshold) == pytest.approx(0.05, abs=0.004)

import doctest
import itertools

import numpy as np
import pytest
from scipy.optimize import linprog
from support import cogradio_json

from cogradio.engine.spectrum import bound
from cogradio.engine.spectrum.bound import upper_bound
from cogradio.engine.spectrum.whittle_index import predict, stationary
from cogradio.lab.reproduce.exact import optimal_value, policy_value, queue_value
from cogradio.lab.reproduce.zhao import UNLIKE, ZhaoExperiments

QUICK = ZhaoExperiments(seeds=1, slots=4000, horizon=5)
NOISE = 0.04


def relaxation_by_linear_program(channels, sensed, worth, ages=80):
    """Over how often each channel is in each (last reading, age), and rests or is sensed there."""
    cells = list(itertools.product(range(len(channels)), (0, 1), range(1, ages + 1)))
    row = {cell: n for n, cell in enumerate(cells)}
    flows, rewards = np.repeat(np.eye(len(cells)), 2, axis=1), np.zeros(2 * len(cells))
    for (channel, last, age), n in row.items():
        omega = predict(last, *channels[channel], age)
        flows[row[channel, last, min(age + 1, ages)], 2 * n] -= 1
        flows[row[channel, 1, 1], 2 * n + 1] -= omega
        flows[row[channel, 0, 1], 2 * n + 1] -= 1 - omega
        rewards[2 * n + 1] = omega * worth[channel]
    wholes = np.repeat(np.eye(len(channels)), 4 * ages, axis=1)
    constraints = np.vstack([flows, wholes, np.tile([0, 1], len(cells))])
    totals = [0] * len(cells) + [1] * len(channels) + [sensed]
    return -linprog(-rewards, A_eq=constraints, b_eq=totals).fun


@pytest.mark.parametrize("seed", range(8))
def test_the_bound_solves_the_relaxed_problem(seed):
    rng = np.random.default_rng(seed)
    problem = rng.uniform(0.05, 0.95, (4, 2)).tolist(), 1 + seed % 4, rng.uniform(0.3, 2, 4)
    assert upper_bound(*problem) == pytest.approx(relaxation_by_linear_program(*problem), abs=1e-5)


def test_the_bound_for_eight_identical_channels_is_all_but_reached():
    # At a subsidy of 5/7, the index of ω_o, never looking is best; so the bound is at most that.
    channels = [(0.2, 0.8)] * 8
    found = upper_bound(channels, 1)
    assert found == pytest.approx(relaxation_by_linear_program(channels, 1, [1] * 8), abs=1e-6)
    assert 0.712 < queue_value(0.2, 0.8, 8, 1) < found <= 5 / 7 < 0.717
    assert doctest.testmod(bound) == (0, 1)


def test_the_bound_at_the_edges():
    channels = [(0.0, 0.5), (0.5, 1.0), (1.0, 0.0), (0.3, 0.3), (1e-5, 1 - 1e-5)]
    assert upper_bound(channels, 1) == pytest.approx(1)
    assert upper_bound(channels, 5) == pytest.approx(sum(stationary(*c) for c in channels))
    for impossible in (channels, 6), ([(0, 1)], 1):
        with pytest.raises(ValueError):
            upper_bound(*impossible)


def test_exact_values_worked_by_hand():
    # Two channels: 1/2 at first, then 0.8 after an idle reading and 1/2 after a busy one.
    assert optimal_value([(0.2, 0.8)] * 2, 1, 2) == pytest.approx((0.5 + 0.65) / 2)
    assert queue_value(0.2, 0.8, 2, 1) == pytest.approx(0.65)
    assert policy_value("myopic", UNLIKE[:2], 1, 6) == pytest.approx(0.6)  # it never explores
    assert optimal_value(UNLIKE[:2], 1, 6) > 0.62


def test_whittle_is_near_the_bound_and_above_its_peers():
    rows = ZhaoExperiments(seeds=1, slots=8000).bound()[0].rows
    assert all(row["whittle"] == pytest.approx(row["upper bound"], abs=2 * NOISE) for row in rows)
    for row in rows[:2]:
        assert row["whittle"] > max(row["myopic"], row["thompson"], row["random"]) + NOISE


def test_round_robin_and_whittle_both_give_the_queues_exact_throughput():
    for row in QUICK.round_robin()[0].rows:
        assert [row["round-robin"], row["whittle"]] == pytest.approx([row["exact"]] * 2, abs=NOISE)


def test_whittle_keeps_its_guarantees():
    for table in QUICK.factor():
        assert all(row["guarantee"] - 1e-9 <= row["whittle"] <= 1 + 1e-9 for row in table.rows)
    rows = QUICK.optimality()[0].rows
    gaps = {"yes": [], "no": []}
    for row in rows:
        gaps[row["proved equal"]].append(row["optimal"] - row["whittle"])
    assert gaps["yes"] == pytest.approx([0] * 9, abs=1e-9)
    assert min(gaps["no"]) > -1e-9 and max(gaps["no"]) > 1e-3


def test_throughput_rises_with_channels_to_its_limit():
    rows = QUICK.channels()[0].rows
    exact = [row["exact"] for row in rows]
    assert exact == sorted(exact) and exact[-1] == pytest.approx(5 / 7, abs=1e-3)
    assert rows[-1]["limit"] == pytest.approx(5 / 7)
    assert [row["whittle"] for row in rows] == pytest.approx(exact, abs=NOISE)


def test_a_change_is_tracked():
    rows = QUICK.tracking()[0].rows
    for part, limit in (rows[3:10], 1 / 3), (rows[13:], 8 / 9):
        for name in "limit", "round-robin", "whittle, learning":
            assert np.mean([row[name] for row in part]) == pytest.approx(limit, abs=NOISE)


def test_throughput_peaks_where_misses_equal_the_collision_limit():
    throughput, access = (table.rows for table in QUICK.separation())
    for column in "whittle", "upper bound":
        assert max(throughput, key=lambda row: row[column])["miss probability δ"] == 0.1
    assert all(row["whittle"] < row["upper bound"] for row in throughput)
    assert [row["if busy"] for row in access] == pytest.approx([0.1] * len(access), abs=0.025)


def test_the_command_draws_the_index(tmp_path):
    positive, _ = cogradio_json("reproduce", "index", "--plots", tmp_path)
    by_belief = {row["belief ω"]: row["whittle"] for row in positive["rows"]}
    assert by_belief[0.35] == pytest.approx(0.44915, abs=1e-5)
    assert (tmp_path / "index-negative.svg").stat().st_size > 1000

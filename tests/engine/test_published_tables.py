"""Against the tables that Volos prints (the first is Gittins's own)."""

import pytest
from scipy.stats import beta as beta_distribution

from cogradio.engine import gittins_index, min_training_window, psr_interval
from cogradio.engine.link.policies.gittins.index import TABLE_EDGE, normal_indices, table_index
from cogradio.lab.reproduce.published import GITTINS_INDICES, WINDOW_LENGTHS


def test_all_200_gittins_cells():
    assert len(GITTINS_INDICES) == 200
    assert {cell: gittins_index(*cell, 0.7) for cell in GITTINS_INDICES} == pytest.approx(
        GITTINS_INDICES, abs=6e-5
    )


@pytest.mark.parametrize("discount", [0.7, 0.9, 0.99])
def test_the_normal_index_is_the_bernoulli_ones_limit(discount):
    """With many trials at p = 1/2, a Beta posterior is normal; its steps are still coin flips."""
    bernoulli = (gittins_index(60, 60, discount) - 0.5) / 0.5
    assert normal_indices(discount)[121] == pytest.approx(bernoulli, rel=0.12)


@pytest.mark.parametrize(
    ("discount", "index"), [(0, 0.5), (0.5, 0.5590), (0.9, 0.7029), (0.99, 0.8699)]
)
def test_an_untried_method_at_other_discounts(discount, index):
    assert gittins_index(1, 1, discount) == pytest.approx(index, abs=6e-5)


@pytest.mark.parametrize("discount", [0.7, 0.9, 0.99])
@pytest.mark.parametrize("alpha", [10, 100, 190])
def test_the_approximation_past_the_tables_edge_is_close(alpha, discount):
    beta = TABLE_EDGE + 1 - alpha
    assert table_index(alpha, beta, discount) == pytest.approx(
        gittins_index(alpha, beta, discount), abs=0.006
    )


def test_all_55_window_lengths():
    assert len(WINDOW_LENGTHS) == 55
    assert {cell: min_training_window(*cell) for cell in WINDOW_LENGTHS} == WINDOW_LENGTHS


@pytest.mark.parametrize(("successes", "trials"), [(0, 0), (0, 7), (28, 28), (450, 500)])
def test_psr_interval_is_the_beta_posteriors(successes, trials):
    expected = beta_distribution(successes + 1, trials - successes + 1).interval(0.95)
    assert psr_interval(successes, trials, 0.95) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (gittins_index, (0, 1, 0.7)),
        (gittins_index, (1, 1, 1)),
        (min_training_window, (0.9, 0.9)),
        (psr_interval, (3, 2, 0.9)),
        (psr_interval, (1, 2, 90)),
    ],
)
def test_meaningless_arguments_are_refused(function, arguments):
    with pytest.raises(ValueError, match=r"not|fit"):
        function(*arguments)

"""Against the tables that Volos prints (the first is Gittins's own)."""

import numpy as np
import pytest
from scipy.stats import beta as beta_distribution

from cogradio.engine import gittins_index, min_training_window, psr_interval
from cogradio.engine.link.gittins_index import TABLE_EDGE, table_index

# Discount 0.7: α from 1 to 10 across, β from 1 to 20 down.
GITTINS = """
.6046 .7358 .7985 .8359 .8612 .8794 .8932 .9041 .9129 .9202
.4118 .5650 .6520 .7088 .7489 .7790 .8024 .8213 .8367 .8496
.3075 .4546 .5472 .6121 .6599 .6970 .7265 .7506 .7708 .7878
.2434 .3789 .4701 .5370 .5887 .6296 .6627 .6904 .7137 .7337
.2005 .3237 .4116 .4779 .5305 .5734 .6088 .6386 .6640 .6861
.1699 .2822 .3654 .4304 .4825 .5259 .5626 .5938 .6207 .6441
.1471 .2497 .3282 .3911 .4426 .4856 .5225 .5545 .5824 .6068
.1295 .2238 .2978 .3581 .4085 .4511 .4878 .5199 .5483 .5734
.1155 .2025 .2724 .3301 .3791 .4211 .4575 .4894 .5179 .5434
.1042 .1849 .2508 .3062 .3535 .3946 .4306 .4624 .4906 .5162
.0948 .1700 .2324 .2854 .3311 .3712 .4066 .4381 .4663 .4916
.0870 .1573 .2164 .2671 .3114 .3504 .3851 .4161 .4441 .4694
.0803 .1463 .2024 .2510 .2938 .3317 .3657 .3962 .4239 .4490
.0745 .1367 .1901 .2368 .2781 .3149 .3481 .3781 .4054 .4303
.0695 .1283 .1792 .2240 .2639 .2997 .3320 .3615 .3884 .4131
.0651 .1208 .1694 .2125 .2510 .2859 .3175 .3463 .3728 .3971
.0613 .1141 .1606 .2021 .2394 .2733 .3041 .3323 .3583 .3823
.0578 .1081 .1527 .1927 .2288 .2617 .2918 .3194 .3449 .3686
.0547 .1027 .1455 .1841 .2191 .2510 .2804 .3075 .3325 .3558
.0519 .0978 .1390 .1762 .2101 .2412 .2699 .2964 .3209 .3438
"""
# θ_min, then N_w for each higher θ_O.
OFFSETS = (0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.999)
WINDOWS = """
0.50 11 6 5 4 3 3 3 3 3 3
0.55 12 7 5 4 4 3 3 3 3
0.60 13 7 5 4 4 3 3 3
0.65 14 8 6 5 4 4 3
0.70 15 8 6 5 4 4
0.75 16 9 6 5 5
0.80 17 9 7 6
0.85 18 10 7
0.90 19 11
0.95 21
"""


def test_all_200_gittins_cells():
    published = np.array(GITTINS.split(), float).reshape(20, 10)
    ours = [[gittins_index(alpha, beta, 0.7) for alpha in range(1, 11)] for beta in range(1, 21)]
    assert ours == pytest.approx(published, abs=6e-5)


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
    cells = [
        (float(theta_min), offset, int(length))
        for theta_min, *lengths in map(str.split, WINDOWS.strip().splitlines())
        for offset, length in zip(OFFSETS[-len(lengths) :], lengths, strict=True)
    ]
    assert len(cells) == 55
    assert [min_training_window(floor, offset) for floor, offset, _ in cells] == [
        n for *_, n in cells
    ]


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

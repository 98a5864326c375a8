import math
import random

import pytest

from cogradio.engine.spectrum.detection.noise_floor import NoiseFloor
from cogradio.engine.vocabulary import Capabilities

ROUGH = Capabilities("", (), (1e9, 2e9), 1e6, noise_floor_db=-110, noise_floor_error_db=20)
BUSY_DB = 10 * math.log10(1 + 10**-0.5)


def reading(rng, level_db, terms):
    return level_db + 10 * math.log10(rng.gammavariate(terms, 1 / terms))


@pytest.mark.parametrize("terms", [104, 1040])
def test_the_floor_is_found_wherever_it_is_and_whatever_lies_on_it(terms):
    for seed in range(60):
        rng, floor = random.Random(seed), NoiseFloor(ROUGH, terms, BUSY_DB, None)
        true_db, signal_db = rng.uniform(-130, -90), rng.choice([BUSY_DB, 3, 30])
        for slot in range(600):
            level_db = true_db + signal_db * (rng.random() < 0.5)
            floor.record(slot, slot // 5 % 2, reading(rng, level_db, terms))
        assert [floor.level_db(0), floor.level_db(1)] == pytest.approx([true_db] * 2, abs=0.3)


def test_dropouts_and_nonsense_leave_it_where_it_was():
    rng, floor = random.Random(0), NoiseFloor(ROUGH, 208, BUSY_DB, None)
    for slot in range(3000):
        glitch = rng.choice([math.nan, math.inf, -300, -125])
        level_db = -95 if slot < 200 and slot % 20 < 8 else -105
        floor.record(slot, slot % 2, glitch if slot % 101 == 100 else reading(rng, level_db, 208))
    assert floor.level_db(0) == pytest.approx(-105, abs=0.2)


@pytest.mark.parametrize("impulse_db", [0, 20])
def test_neither_chance_nor_lone_impulses_make_a_steady_level_the_floor(impulse_db):
    rng, floor = random.Random(0), NoiseFloor(ROUGH, 208, BUSY_DB, None)
    for slot in range(50_000):
        level_db = -100 + (impulse_db if slot % 201 == 100 else 0)
        floor.record(slot, slot % 2, reading(rng, level_db, 208))
    assert not floor.is_found
    assert floor.level_db(0) == -130

import doctest
import importlib

import pytest


@pytest.mark.parametrize(
    "name",
    [
        "link.link",
        "link.policies.gittins.index",
        "link.knowledge.intervals",
        "link.policies.rota",
        "spectrum.whittle_index",
    ],
)
def test_examples_hold(name):
    failed, attempted = doctest.testmod(importlib.import_module(f"cogradio.engine.{name}"))
    assert attempted
    assert not failed

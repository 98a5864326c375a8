"""The mathematics of cogradio: no I/O, no clock, and randomness passed in."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cogradio.engine.link.knowledge.intervals import psr_interval
    from cogradio.engine.link.link import Link
    from cogradio.engine.link.policies.gittins.index import gittins_index
    from cogradio.engine.link.policies.rota import min_training_window
    from cogradio.engine.spectrum.whittle_index import whittle_index
    from cogradio.engine.vocabulary import Method

__all__ = [
    "Link",
    "Method",
    "gittins_index",
    "min_training_window",
    "psr_interval",
    "whittle_index",
]

_HOMES = {
    "Link": "link.link",
    "Method": "vocabulary",
    "gittins_index": "link.policies.gittins.index",
    "min_training_window": "link.policies.rota",
    "psr_interval": "link.knowledge.intervals",
    "whittle_index": "spectrum.whittle_index",
}


def __getattr__(name: str) -> object:
    # Loaded on first use: numba and SciPy take longer to import than `cogradio check` to run.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

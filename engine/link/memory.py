"""What lasts over a restart is plain arrays, by name."""

from collections.abc import Mapping

import numpy as np

Arrays = dict[str, np.ndarray]


def fill(own: Arrays, stored: Mapping[str, np.ndarray]) -> None:
    """Copy stored arrays into a policy's own, which they must match."""
    if odd := own.keys() ^ stored.keys():
        raise ValueError(f"{min(odd)!r} is {'missing' if min(odd) in own else 'unknown'}")
    for key, array in own.items():
        if stored[key].shape != array.shape:
            raise ValueError(f"{key!r} has the shape {stored[key].shape}, not {array.shape}")
        array[...] = stored[key]


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {prefix + key: array for key, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """Those that were `prefixed` so."""
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}

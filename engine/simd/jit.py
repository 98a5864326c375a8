"""The decorator that every compiled kernel uses."""

from collections.abc import Callable
from typing import TypeVar

import numba
import numpy as np

from cogradio.engine.simd.kernel_cache import KernelCache

Arrays = tuple[np.ndarray, ...]
Function = TypeVar("Function", bound=Callable[..., object])

# Everything but "no NaN" and "no infinity": a recording may hold either.
FAST_MATH = ("afn", "arcp", "contract", "nsz", "reassoc")


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, fastmath=set(FAST_MATH), error_model="numpy")(function)
    compiled._cache = KernelCache(function)

    # Left alone, numba compiles a callee anew for each constant that it is passed.
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return compiled

"""Arrays that a kernel takes as one argument.

numba inspects and wraps each array anew at every call, which for a dozen small ones takes longer
than a decision's mathematics.
"""

from typing import Any

import numba
from numba.experimental import structref

from cogradio.engine.simd.jit import kernel


@structref.register
class _BundleType(numba.types.StructRef):
    pass


class Bundle(structref.StructRefProxy):
    """Its `arrays` are the same memory in a kernel and outside."""

    arrays: tuple[Any, ...]
    _numba_type_ = None  # set for each, in place of a slower property

    def __reduce__(self) -> tuple[Any, ...]:
        return bundled, self.arrays


structref.define_proxy(Bundle, _BundleType, ["arrays"])


def bundled(*arrays: Any) -> Bundle:
    bundle = _bundle(arrays)
    bundle.arrays = arrays
    bundle._numba_type_ = bundle._type
    return bundle


@kernel
def _bundle(arrays: tuple[Any, ...]) -> Bundle:
    return Bundle(arrays)

import pickle

import numba
import numpy as np

from cogradio.engine.simd.bundle import bundled


@numba.njit
def add_one(bundle):
    bundle.arrays[0][:] += 1


def test_a_kernel_changes_the_arrays_themselves_and_a_copy_has_its_own():
    array = np.zeros(2)
    bundle = bundled(array, (np.ones(3), 1.0))
    copied_array, copy = pickle.loads(pickle.dumps((array, bundle)))
    for each in (bundle, copy, copy):
        add_one(each)
    assert (array.tolist(), copied_array.tolist()) == ([1, 1], [2, 2])

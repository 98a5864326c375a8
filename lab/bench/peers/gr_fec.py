"""GNU Radio's convolutional decoder, called with no scheduler around it."""

import ctypes

import numpy as np
from gnuradio import fec

from cogradio.flowgraphs.modem.fec.viterbi import POLYNOMIALS

_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))


class StockDecoder:
    """Decodes `soft` (128 is an erasure, more means 1) into one bit per octet of `bits`."""

    def __init__(self, bits: int) -> None:
        self._decoder = fec.cc_decoder.make(
            bits, 7, 2, list(POLYNOMIALS), 0, -1, fec.CC_TERMINATED, False
        )
        self.soft = np.zeros(self._decoder.get_input_size(), np.uint8)
        self.bits = np.zeros(bits, np.uint8)
        self._buffers = [
            _new_capsule(array.ctypes.data, None, None) for array in (self.soft, self.bits)
        ]

    def decode(self) -> None:
        self._decoder.generic_work(*self._buffers)

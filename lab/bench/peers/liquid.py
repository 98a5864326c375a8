"""liquid-dsp's `ofdmflexframe`, on our carriers, called with no Python in its loops."""

import ctypes
import ctypes.util
from collections.abc import Iterator
from functools import cache

import numpy as np

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.modem.numerology import BINS, DATA_BINS, PILOT_BINS, PREFIX, SYMBOL

_PILOT, _DATA = 1, 2  # and 0 is unused
_CARRIERS = np.zeros(BINS, np.uint8)
_CARRIERS[PILOT_BINS] = _PILOT
_CARRIERS[DATA_BINS] = _DATA
_LAYOUT = (BINS, PREFIX, 0, np.fft.ifftshift(_CARRIERS).tobytes())  # 0: no taper


class _Counts(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint) for name in ("frames", "headers", "payloads")),
        ("octets", ctypes.c_ulong),
    )


@cache
def _library() -> ctypes.CDLL:
    name = ctypes.util.find_library("liquid")
    if name is None:
        raise RadioError("this benchmark needs liquid-dsp: apt-get install libliquid1")
    library = ctypes.CDLL(name)
    library.ofdmflexframegen_create.restype = ctypes.c_void_p
    library.ofdmflexframesync_create.restype = ctypes.c_void_p
    library.ofdmflexframesync_get_framedatastats.restype = _Counts
    return library


def frames(payloads: list[bytes]) -> list[np.ndarray]:
    """Of payloads of one length: uncoded QPSK, with a CRC-32."""
    return [burst.copy() for burst in transmit(payloads)]


def transmit(payloads: list[bytes]) -> Iterator[np.ndarray]:
    """Each frame overwrites the one before."""
    liquid = _library()
    header = bytes(8)
    length = len(payloads[0])
    check = liquid.liquid_getopt_str2crc(b"crc32")
    code = liquid.liquid_getopt_str2fec(b"none")
    properties = (ctypes.c_uint * 4)(check, code, code, liquid.liquid_getopt_str2mod(b"qpsk"))
    generator = ctypes.c_void_p(liquid.ofdmflexframegen_create(*_LAYOUT, properties))
    liquid.ofdmflexframegen_assemble(generator, header, payloads[0], length)
    burst = np.empty(SYMBOL * liquid.ofdmflexframegen_getframelen(generator), np.complex64)
    buffer = ctypes.c_void_p(burst.ctypes.data), len(burst)
    for payload in payloads:
        liquid.ofdmflexframegen_assemble(generator, header, payload, length)
        liquid.ofdmflexframegen_write(generator, *buffer)
        yield burst
    liquid.ofdmflexframegen_destroy(generator)


def receive(air: np.ndarray, laps: int = 1) -> int:
    """How many frames pass their CRC."""
    liquid = _library()
    receiver = ctypes.c_void_p(liquid.ofdmflexframesync_create(*_LAYOUT, None, None))
    for _ in range(laps):
        liquid.ofdmflexframesync_execute(receiver, air.ctypes, air.size)
    intact = liquid.ofdmflexframesync_get_framedatastats(receiver).payloads
    liquid.ofdmflexframesync_destroy(receiver)
    return int(intact)

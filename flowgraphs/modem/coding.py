"""From octets to code bits and back: CRC, scrambling, and the code rates.

Every rate comes from the one mother code. A pattern says how many times each of its bits is sent:
zeros puncture, and numbers above one repeat.
"""

import zlib

import numpy as np

from cogradio.engine.jit import kernel
from cogradio.flowgraphs.modem import viterbi
from cogradio.flowgraphs.modem.formats import CHECK_BYTES, CODES, MAX_PAYLOAD_BYTES, UNCODED
from cogradio.flowgraphs.modem.numerology import pseudo_noise

_PERIODS = np.array([len(pattern) for pattern in CODES])
_PATTERNS = np.array([np.resize(pattern, _PERIODS.max()) for pattern in CODES], np.int64)
_SCRAMBLER = np.packbits(pseudo_noise(8 * (MAX_PAYLOAD_BYTES + CHECK_BYTES)), bitorder="little")
_FILLER = pseudo_noise(2**11)

_CRC_OF_AN_INTACT_BLOCK = 0x2144DF1C
# Row n advances an octet past n zero octets, so that four are taken at a time.
_CRC_TABLES = np.array(
    [
        [zlib.crc32(bytes([octet] + [0] * n), 2**32 - 1) ^ (2**32 - 1) for octet in range(256)]
        for n in range(4)
    ],
    np.uint32,
)


@kernel
def crc32(octets: np.ndarray) -> int:
    """zlib's CRC-32, which a kernel cannot call."""
    crc, count = 0xFFFFFFFF, len(octets)
    whole = count - count % 4
    for n in range(0, whole, 4):
        word, crc = crc, 0
        for k in range(4):
            crc ^= _CRC_TABLES[3 - k, np.uint8((word >> 8 * k) ^ octets[n + k])]
    for n in range(whole, count):
        crc = (crc >> 8) ^ _CRC_TABLES[0, np.uint8(crc ^ octets[n])]
    return crc ^ 0xFFFFFFFF


@kernel
def _scrambled(octets: np.ndarray) -> np.ndarray:
    result = np.empty(len(octets), np.uint8)
    for n in range(len(octets)):
        result[n] = octets[n] ^ _SCRAMBLER[n]
    return result


def with_check(message: bytes) -> np.ndarray:
    """A block: the message and its CRC-32."""
    return np.frombuffer(
        bytearray(message) + zlib.crc32(message).to_bytes(CHECK_BYTES, "little"), np.uint8
    )


@kernel
def is_intact(block: np.ndarray) -> bool:
    return crc32(block) == _CRC_OF_AN_INTACT_BLOCK


@kernel
def encode_block(block: np.ndarray, code: int, bits: np.ndarray) -> None:
    """Fill `bits` with the block, scrambled and coded, and then with filler."""
    block = _scrambled(block)
    sent = 0
    if code == UNCODED:
        sent = 8 * len(block)
        for n in range(sent):
            bits[n] = (block[n >> 3] >> (n & 7)) & 1
    else:
        phase = 0
        for bit in viterbi.encode(block):
            for _ in range(_PATTERNS[code, phase]):
                bits[sent] = bit
                sent += 1
            phase = phase + 1 if phase + 1 < _PERIODS[code] else 0
    for n in range(sent, len(bits)):
        bits[n] = _FILLER[n % len(_FILLER)]


@kernel
def _combine_copies(soft: np.ndarray, code: int, count: int) -> np.ndarray:
    """The mother code's `count` soft bits: copies added up, and zero where none was sent."""
    combined = np.empty(count, np.int16)
    period = _PERIODS[code]
    stride = np.uint64(_PATTERNS[code, :period].sum())
    first = np.uint64(0)
    for phase in range(period):
        copies, at = np.uint64(_PATTERNS[code, phase]), first
        for n in range(phase, count, period):
            combined[np.uint64(n)] = 0
        for copy in range(copies):
            at = first + copy
            for n in range(phase, count, period):
                combined[np.uint64(n)] += soft[at]
                at += stride
        first += copies
    return combined


@kernel
def decode_block(soft: np.ndarray, code: int, length: int) -> np.ndarray:
    """The block that int8 soft bits carry, for a message of `length` octets."""
    size = length + CHECK_BYTES
    if code == UNCODED:
        block = np.empty(size, np.uint8)
        # The product gathers the sign bits of eight soft bits in its top octet.
        words = soft[: 8 * size].view(np.uint64)
        for n in range(size):
            ones = ~words[n] & np.uint64(0x8080808080808080)
            block[n] = (ones * np.uint64(0x0002040810204081)) >> np.uint64(56)
    else:
        block = viterbi.decode(_combine_copies(soft, code, 2 * (8 * size + viterbi.TAIL_BITS)))
    return _scrambled(block)


@kernel
def coded_bits(length: int, code: int) -> int:
    """How many bits a message of `length` octets becomes."""
    bits = 8 * (length + CHECK_BYTES)
    if code == UNCODED:
        return bits
    period = _PERIODS[code]
    whole, rest = divmod(2 * (bits + viterbi.TAIL_BITS), period)
    return whole * _PATTERNS[code, :period].sum() + _PATTERNS[code, :rest].sum()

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

# Row n advances an octet past n zero octets, so that four are taken at a time.
_CRC_TABLES = np.array(
    [[zlib.crc32(bytes([octet] + [0] * n), 2**32 - 1) ^ (2**32 - 1) for octet in range(256)] for n in range(4)],
    np.uint32,
)


@kernel
def crc32(octets: np.ndarray, count: int) -> int:
    """The IEEE CRC-32 of the first `count` octets."""
    crc = 0xFFFFFFFF
    whole = count - count % 4
    for n in range(0, whole, 4):
        word, crc = crc, 0
        for k in range(4):
            crc ^= _CRC_TABLES[3 - k, np.uint8((word >> 8 * k) ^ octets[n + k])]
    for n in range(whole, count):
        crc = (crc >> 8) ^ _CRC_TABLES[0, np.uint8(crc ^ octets[n])]
    return crc ^ 0xFFFFFFFF


@kernel
def _scramble(octets: np.ndarray) -> None:
    for n in range(len(octets)):
        octets[n] ^= _SCRAMBLER[n]


@kernel
def encode_block(message: np.ndarray, code: int, bits: np.ndarray) -> None:
    """Fill `bits` with the message and its CRC, scrambled and coded, and then with filler."""
    block = np.empty(len(message) + CHECK_BYTES, np.uint8)
    for n in range(len(message)):
        block[n] = message[n]
    check = crc32(block, len(message))
    for n in range(CHECK_BYTES):
        block[len(message) + n] = (check >> 8 * n) & 0xFF
    _scramble(block)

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
def decode_block(soft: np.ndarray, code: int, length: int) -> tuple[np.ndarray, bool]:
    """The `length` octets that int8 soft bits carry, and whether their CRC holds."""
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
    _scramble(block)
    check = 0
    for n in range(CHECK_BYTES):
        check |= np.int64(block[length + n]) << 8 * n
    return block[:length], crc32(block, length) == check


@kernel
def coded_bits(length: int, code: int) -> int:
    """How many bits a message of `length` octets becomes."""
    bits = 8 * (length + CHECK_BYTES)
    if code == UNCODED:
        return bits
    period = _PERIODS[code]
    whole, rest = divmod(2 * (bits + viterbi.TAIL_BITS), period)
    return whole * _PATTERNS[code, :period].sum() + _PATTERNS[code, :rest].sum()

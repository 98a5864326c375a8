"""From octets to code bits and back: CRC, scrambling, and the code rates.

Every rate comes from the one mother code. A pattern says how many times each of its bits is sent:
zeros puncture, and numbers above one repeat.
"""

import zlib

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.flowgraphs.modem.fec import viterbi
from cogradio.flowgraphs.modem.formats import CHECK_BYTES, CODES, MAX_PAYLOAD_BYTES, UNCODED
from cogradio.flowgraphs.modem.gathering import gather
from cogradio.flowgraphs.modem.numerology import pseudo_noise

_TILE = 480  # sent bits: a whole number of every pattern
_STRIDES = np.array([_TILE // sum(pattern) * len(pattern) for pattern in CODES])
# Which of the mother code's bits each sent bit is, within a tile.
_SOURCES = np.array(
    [
        np.repeat(np.arange(stride), np.resize(pattern, stride))
        for pattern, stride in zip(CODES, _STRIDES, strict=True)
    ],
    np.uint16,
)
_SENT_BEFORE = np.array([row.searchsorted(range(_STRIDES.max())) for row in _SOURCES], np.int16)
_BITS_OF_OCTET = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)
_SCRAMBLER = np.packbits(pseudo_noise(8 * (MAX_PAYLOAD_BYTES + CHECK_BYTES)), bitorder="little")
_FILLER_BITS = 2**11
_FILLER = pseudo_noise(_FILLER_BITS)

_CRC_OF_AN_INTACT_BLOCK = 0x2144DF1C
# Row n advances an octet past n zero octets, so that eight are taken at a time.
_CRC_TABLES = np.array(
    [
        [zlib.crc32(bytes([octet] + [0] * n), 2**32 - 1) ^ (2**32 - 1) for octet in range(256)]
        for n in range(8)
    ],
    np.uint32,
)


@kernel
def crc32(octets: np.ndarray) -> int:
    """zlib's CRC-32, which a kernel cannot call."""
    crc = np.uint64(0xFFFFFFFF)
    whole = len(octets) // 8 * 8
    for word in octets[:whole].view(np.uint64):
        word = word ^ crc
        crc = np.uint64(0)
        for n in range(8):
            crc ^= _CRC_TABLES[7 - n, np.uint8(word >> np.uint64(8 * n))]
    for octet in octets[whole:]:
        crc = (crc >> np.uint64(8)) ^ _CRC_TABLES[0, np.uint8(crc ^ octet)]
    return int(np.int64(crc)) ^ 0xFFFFFFFF


@kernel
def _scrambled(octets: np.ndarray) -> np.ndarray:
    result = np.empty(len(octets), np.uint8)
    for n in range(len(octets)):
        result[n] = octets[n] ^ _SCRAMBLER[n]
    return result


@kernel
def with_check(message: bytes) -> np.ndarray:
    """A block: the message and its CRC-32."""
    octets = np.frombuffer(message, np.uint8)
    block = np.empty(len(octets) + CHECK_BYTES, np.uint8)
    for n in range(len(octets)):
        block[n] = octets[n]
    crc = crc32(block[: len(octets)])
    for n in range(CHECK_BYTES):
        block[len(octets) + n] = crc >> 8 * n
    return block


@kernel
def is_intact(block: np.ndarray) -> bool:
    return crc32(block) == _CRC_OF_AN_INTACT_BLOCK


@kernel
def encode_block(block: np.ndarray, code: int, bits: np.ndarray) -> None:
    """Fill `bits` with the block, scrambled and coded, and then with filler."""
    sent = coded_bits(len(block) - CHECK_BYTES, code)
    block = _scrambled(block)
    if code == UNCODED:
        words = bits[:sent].view(np.uint64)
        for n in range(len(block)):
            words[n] = _BITS_OF_OCTET[block[n]]
    else:
        gather(viterbi.encode(block), _STRIDES[code], _SOURCES[code], bits[:sent])
    for n in range(sent, len(bits)):
        bits[np.uint64(n)] = _FILLER[n & _FILLER_BITS - 1]


@kernel
def _combine_copies(soft: np.ndarray, code: int, length: int) -> np.ndarray:
    """The mother code's soft bits: copies added up, and zero where none was sent."""
    sent = coded_bits(length, code)
    combined = np.zeros(_mother_bits(length), np.int16)
    for tile, at in enumerate(range(0, sent, _TILE)):
        base = np.uint64(tile * _STRIDES[code])
        for n in range(min(_TILE, sent - at)):
            combined[base + _SOURCES[code, n]] += soft[np.uint64(at + n)]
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
        block = viterbi.decode(_combine_copies(soft, code, length))
    return _scrambled(block)


@kernel
def _mother_bits(length: int) -> int:
    return 2 * (8 * (length + CHECK_BYTES) + viterbi.TAIL_BITS)


@kernel
def coded_bits(length: int, code: int) -> int:
    """How many bits a message of `length` octets becomes."""
    if code == UNCODED:
        return 8 * (length + CHECK_BYTES)
    tiles, rest = divmod(_mother_bits(length), _STRIDES[code])
    return tiles * _TILE + _SENT_BEFORE[code, rest]

"""The K = 7, rate 1/2 convolutional code (133, 171) and its soft Viterbi decoder.

The 64 path metrics live in one vector of int16, so a trellis step is a handful of SIMD
instructions. Bits are packed least significant first; a positive soft bit means 1.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cogradio.engine.jit import kernel
from cogradio.engine.lanes import VectorType, emits, shuffle

POLYNOMIALS = (0o155, 0o117)  # 133 and 171, mirrored: the newest bit is the lowest
TAIL_BITS = 6
MAX_SOFT = 800  # metrics spread by up to 20 soft bits and move by 2 a step: 36 × 800 < 2¹⁵
_STEPS_PER_RECENTRING = 8

_OUTPUTS = np.array(
    [
        [(register & polynomial).bit_count() & 1 for polynomial in POLYNOMIALS]
        for register in range(128)
    ],
    np.uint8,
)
# The state whose choice each bit of a word holds: the order in which x86 packs comparisons, which
# saves it two slow shuffles a step. And the place of that state's predecessor in the lower half.
_STATE_AT = [2 * (place % 8 + place // 16 * 8) + place // 8 % 2 for place in range(64)]
_LOWER_PREDECESSOR = np.array([_STATE_AT.index(state // 2) for state in _STATE_AT], np.uint8)

_metrics = VectorType(types.int16, 64)
_ALL, _HALF = (ir.VectorType(ir.IntType(16), count) for count in (64, 32))


@intrinsic
def _in_state_zero(_: Any) -> Any:
    return emits(_metrics)(lambda *_: ir.Constant(_ALL, [0] + [-12 * MAX_SOFT] * 63))


@intrinsic
def _recentre(_: Any, metrics: Any) -> Any:
    return emits(_metrics, _metrics)(
        lambda _, builder, x: builder.sub(x, shuffle(builder, x, x, [0] * 64))
    )


@intrinsic
def _add_compare_select(_: Any, metrics: Any, first: Any, second: Any) -> Any:
    """One step of 32 butterflies: states i and i + 32 lead to 2i and 2i + 1.

    Returns the new metrics, and a word whose bits say which survivors came from the upper half.
    """
    result = types.Tuple((_metrics, types.uint64))

    @emits(result, _metrics, types.int16, types.int16)
    def emit(context: Any, builder: Any, old: Any, *soft: Any) -> Any:
        terms = []
        for bit, outputs in zip(soft, _OUTPUTS[:64:2].T, strict=True):
            lone = builder.insert_element(ir.Constant(_HALF, None), bit, ir.IntType(32)(0))
            signs = ir.Constant(_HALF, [1 if output else -1 for output in outputs])
            terms.append(builder.mul(shuffle(builder, lone, lone, [0] * 32), signs))
        branch = builder.add(*terms)
        lower, upper = (shuffle(builder, old, old, range(at, at + 32)) for at in (0, 32))
        survivors, choices = [], []
        for same, opposite in ((builder.add, builder.sub), (builder.sub, builder.add)):
            from_lower, from_upper = same(lower, branch), opposite(upper, branch)
            choice = builder.icmp_signed(">", from_upper, from_lower)
            survivors.append(builder.select(choice, from_upper, from_lower))
            choices.append(builder.sext(choice, _HALF))
        source = [state // 2 + 32 * (state % 2) for state in range(64)]
        new = shuffle(builder, survivors[0], survivors[1], source)
        wide = shuffle(builder, choices[0], choices[1], (source[state] for state in _STATE_AT))
        word = builder.bitcast(
            builder.icmp_signed("<", wide, ir.Constant(_ALL, [0] * 64)), ir.IntType(64)
        )
        return context.make_tuple(builder, result, (new, word))

    return emit


@kernel
def encode(octets: np.ndarray) -> np.ndarray:
    """Two code bits for each bit of `octets` and of the tail that returns the state to zero."""
    bits = 8 * len(octets)
    coded = np.empty(2 * (bits + TAIL_BITS), np.uint8)
    register = 0
    for n in range(bits + TAIL_BITS):
        bit = (octets[n >> 3] >> (n & 7)) & 1 if n < bits else 0
        register = ((register << 1) | bit) & 127
        coded[2 * n] = _OUTPUTS[register, 0]
        coded[2 * n + 1] = _OUTPUTS[register, 1]
    return coded


@kernel
def _trace_octet(choices: np.ndarray, index: int, place: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Eight steps back. The choice made at a step is the bit that went in six steps earlier."""
    octet = np.uint64(0)
    for bit in range(7, -1, -1):
        choice = (choices[np.uint64(8 * index + bit + TAIL_BITS)] >> place) & np.uint64(1)
        place = _LOWER_PREDECESSOR[place] | (choice << np.uint64(5))
        octet = (octet << np.uint64(1)) | choice
    return octet, place


@kernel
def _trace_back(choices: np.ndarray) -> np.ndarray:
    """The survivor that ends in state zero.

    Each step waits for the one before, so both halves are traced at once, the earlier from a guess.
    The true path then goes on from the middle until it joins the guessed one.
    """
    octets = np.empty((len(choices) - TAIL_BITS) // 8, np.uint8)
    half = len(octets) // 2
    guessed_places = np.empty(half, np.uint64)
    place = guess = np.uint64(0)
    if len(octets) % 2:
        octets[-1], place = _trace_octet(choices, len(octets) - 1, place)
    for index in range(half - 1, -1, -1):
        guessed_places[index] = guess
        octets[index], guess = _trace_octet(choices, index, guess)
        octets[half + index], place = _trace_octet(choices, half + index, place)
    for index in range(half - 1, -1, -1):
        if place == guessed_places[index]:
            break
        octets[index], place = _trace_octet(choices, index, place)
    return octets


@kernel
def decode(soft: np.ndarray) -> np.ndarray:
    """The likeliest octets, given an int16 within ±MAX_SOFT for each bit that `encode` makes."""
    choices = np.empty(len(soft) // 2, np.uint64)
    metrics = _in_state_zero()
    for pair in range(len(choices) // 2):
        if 2 * pair % _STEPS_PER_RECENTRING == 0:
            metrics = _recentre(metrics)
        for parity in range(2):
            step = 2 * pair + parity
            metrics, choices[step] = _add_compare_select(
                metrics, soft[2 * step], soft[2 * step + 1]
            )
    return _trace_back(choices)

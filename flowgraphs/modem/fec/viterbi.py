"""The K = 7, rate 1/2 convolutional code (133, 171) and its soft Viterbi decoder.

Bits are packed least significant first; a positive soft bit means 1. The 64 path metrics live in
one vector of int16, and are updated in place: input bit n always stands at bit n mod 6 of a
state's number. A trellis step is then a few SIMD instructions, and after every sixth the number
of a state is simply the last six bits that went in.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.vectors import VectorType, emits, shuffle

POLYNOMIALS = (0o155, 0o117)  # 133 and 171, mirrored: the newest bit is the lowest
TAIL_BITS = 6
MAX_SOFT = 800  # metrics spread by up to 20 soft bits and move by 2 a step: 32 × 800 < 2¹⁵
_ROUND = TAIL_BITS  # steps, after which every bit of the state has been replaced


def _outputs(register: int) -> list[int]:
    return [(register & polynomial).bit_count() & 1 for polynomial in POLYNOMIALS]


def _answers(octet: int) -> list[int]:
    """The code bits during a lone octet, and during the next."""
    bits = [octet >> n & 1 for n in range(16)]
    registers = (sum(bits[n - age] << age for age in range(min(n + 1, 7))) for n in range(16))
    return [bit for register in registers for bit in _outputs(register)]


_ANSWERS = np.array([_answers(octet) for octet in range(256)], np.uint8).view(np.uint64)
# A state's lane, and the reverse: bits 3 and 4 change places, as when x86 packs comparisons.
_LANE = [state & 0b100111 | state >> 1 & 0b001000 | state << 1 & 0b010000 for state in range(64)]

_metrics = VectorType(types.int16, 64)
_METRICS, _BRANCHES = (ir.VectorType(ir.IntType(16), count) for count in (64, 4))


def _kept_branch(state: int, phase: int) -> int:
    """The two code bits, as a number, on the branch whose new bit equals the one it replaces."""
    first, second = _outputs(sum((state >> (phase - age) % 6 & 1) << age for age in range(7)))
    return first + 2 * second


@intrinsic
def _in_state_zero(_: Any) -> Any:
    return emits(_metrics)(lambda *_: ir.Constant(_METRICS, [0] + [-12 * MAX_SOFT] * 63))


@intrinsic
def _add_compare_select(_: Any, metrics: Any, steps: Any, first: Any) -> Any:
    """A round of steps from `first`. Each word holds its step's four branch metrics, and is
    replaced by a bit for each state: whether its survivor came from the other of its pair."""

    @emits(_metrics, _metrics, steps, types.intp)
    def emit(context: Any, builder: Any, old: Any, array: Any, at: Any) -> Any:
        words = builder.gep(context.make_array(steps)(context, builder, array).data, [at])
        for phase in range(_ROUND):
            word = builder.gep(words, [ir.IntType(64)(phase)])
            four = builder.load(builder.bitcast(word, _BRANCHES.as_pointer()))
            branch = shuffle(builder, four, four, (_kept_branch(state, phase) for state in _LANE))
            others = shuffle(builder, old, old, (_LANE[state ^ 1 << phase] for state in _LANE))
            kept = builder.add(old, branch)
            crossed = builder.sub(others, branch)
            is_crossed = builder.icmp_signed(">", crossed, kept)
            old = builder.select(is_crossed, crossed, kept)
            wide = builder.sext(is_crossed, _METRICS)
            signs = builder.icmp_signed(
                "<", shuffle(builder, wide, wide, _LANE), ir.Constant(_METRICS, [0] * 64)
            )
            builder.store(builder.bitcast(signs, ir.IntType(64)), word)
        return builder.sub(old, shuffle(builder, old, old, [0] * 64))

    return emit


@kernel
def encode(octets: np.ndarray) -> np.ndarray:
    """Two code bits for each bit of `octets` and of the tail that returns the state to zero."""
    words = np.empty(2 * len(octets) + 2, np.uint64)
    earlier = np.uint8(0)
    for n in range(len(octets) + 1):
        octet = octets[n] if n < len(octets) else np.uint8(0)
        for half in range(2):
            words[2 * n + half] = _ANSWERS[octet, half] ^ _ANSWERS[earlier, 2 + half]
        earlier = octet
    return words.view(np.uint8)[: 2 * (8 * len(octets) + TAIL_BITS)]


@kernel
def _round_back(steps: np.ndarray, number: int, state: np.uint64) -> np.uint64:
    for phase in range(_ROUND - 1, -1, -1):
        is_crossed = steps[np.uint64(_ROUND * number + phase)] >> state & np.uint64(1)
        state ^= is_crossed << np.uint64(phase)
    return state


@kernel
def decode(soft: np.ndarray) -> np.ndarray:
    """The likeliest octets, given an int16 within ±MAX_SOFT for each bit that `encode` makes."""
    count = len(soft) // 2
    triples = (count + 17) // 24  # of octets, which four rounds make
    steps = np.empty(24 * triples + _ROUND, np.uint64)
    branches = steps.view(np.int16)
    for n in range(count):
        first = soft[2 * n]
        second = soft[2 * n + 1]
        branches[4 * n] = -first - second
        branches[4 * n + 1] = first - second
        branches[4 * n + 2] = second - first
        branches[4 * n + 3] = first + second
    metrics = _in_state_zero()
    for n in range(0, count, _ROUND):
        metrics = _add_compare_select(metrics, steps, n)
    steps[count:] = 0  # so the path stays in state zero, back to the end of the tail

    octets = np.empty(3 * triples, np.uint8)
    state = np.uint64(0)
    for triple in range(triples - 1, -1, -1):
        bits = np.uint64(0)
        for number in range(4, 0, -1):
            state = _round_back(steps, 4 * triple + number, state)
            bits = bits << np.uint64(_ROUND) | state
        for n in range(3):
            octets[np.uint64(3 * triple + n)] = bits >> np.uint64(8 * n)
    return octets[: count // 8]

"""Eight complex64 numbers as one numba value.

LLVM does not vectorise short loops over complex numbers, so the kernels say it outright:

    store(out, n, load(x, n) * conj(load(y, n)) + 1.0)

`+`, `-` and `*` work lane by lane, and a scalar on the right stands for eight copies. The code is
portable, since LLVM lowers these vectors for any CPU. Nothing checks bounds: an index, an integer
or a tuple, names the first of eight elements along the last axis.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from cogradio.engine.simd.jit import FAST_MATH
from cogradio.engine.simd.vectors import VectorType, emits, shuffle

LANES = 8
_FLOATS = 2 * LANES
_VECTOR = ir.VectorType(ir.FloatType(), _FLOATS)
_SWAPPED = [n ^ 1 for n in range(_FLOATS)]
_lanes = VectorType(types.float32, _FLOATS)


def _address(context: Any, builder: Any, kinds: Any, array: Any, index: Any, layout: Any) -> Any:
    array_kind, index_kind = kinds
    if isinstance(index_kind, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, index), index_kind, strict=True))
    else:
        parts = [(index, index_kind)]
    indices = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    view = context.make_array(array_kind)(context, builder, array)
    element = cgutils.get_item_pointer(context, builder, array_kind, view, indices)
    return builder.bitcast(element, layout.as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.complex64)
    pair = ir.Constant(_VECTOR, None)
    for part in range(2):
        pair = builder.insert_element(
            pair, builder.extract_value(number, part), ir.IntType(32)(part)
        )
    return shuffle(builder, pair, pair, [0, 1] * LANES)


def _signs(builder: Any, value: Any, real: float, imaginary: float) -> Any:
    return builder.fmul(value, ir.Constant(_VECTOR, [real, imaginary] * LANES), flags=FAST_MATH)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    @emits(_lanes, array, index)
    def emit(context: Any, builder: Any, data: Any, at: Any) -> Any:
        return builder.load(_address(context, builder, (array, index), data, at, _VECTOR), align=4)

    return emit if array.dtype == types.complex64 and array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    @emits(types.none, array, index, _lanes)
    def emit(context: Any, builder: Any, data: Any, at: Any, vector: Any) -> Any:
        address = _address(context, builder, (array, index), data, at, _VECTOR)
        builder.store(vector, address, align=4)
        return context.get_dummy_value()

    return emit if array.dtype == types.complex64 and array.layout == "C" else None


@intrinsic
def load_bits(_: Any, array: Any, index: Any) -> Any:
    """Sixteen octets of 0 or 1, as parts of −1 or +1."""

    @emits(_lanes, array, index)
    def emit(context: Any, builder: Any, data: Any, at: Any) -> Any:
        octets = ir.VectorType(ir.IntType(8), _FLOATS)
        bits = builder.load(_address(context, builder, (array, index), data, at, octets), align=1)
        signs = builder.sub(builder.add(bits, bits), ir.Constant(octets, [1] * _FLOATS))
        return builder.sitofp(signs, _VECTOR)

    return emit if array.dtype == types.uint8 and array.layout == "C" else None


@intrinsic
def store_soft(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write the sixteen parts as odd int8 values, so that none loses its sign."""

    @emits(types.none, array, index, _lanes)
    def emit(context: Any, builder: Any, data: Any, at: Any, vector: Any) -> Any:
        for comparison, bound in (("<", 126.0), (">", -126.0)):
            limit = ir.Constant(_VECTOR, [bound] * _FLOATS)
            vector = builder.select(builder.fcmp_ordered(comparison, vector, limit), vector, limit)
        words = ir.VectorType(ir.IntType(32), _FLOATS)
        octets = ir.VectorType(ir.IntType(8), _FLOATS)
        # Conversion rounds towards zero; doing it on positive numbers makes that a floor.
        raised = builder.fptosi(
            builder.fadd(vector, ir.Constant(_VECTOR, [128.0] * _FLOATS)), words
        )
        floored = builder.trunc(builder.sub(raised, ir.Constant(words, [128] * _FLOATS)), octets)
        odd = builder.or_(floored, ir.Constant(octets, [1] * _FLOATS))
        builder.store(odd, _address(context, builder, (array, index), data, at, octets), align=1)
        return context.get_dummy_value()

    return emit if array.dtype == types.int8 and array.layout == "C" else None


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """Eight copies of a number."""
    return emits(_lanes, number)(lambda context, builder, x: _spread(context, builder, x, number))


@intrinsic
def conj(_: Any, value: Any) -> Any:
    return emits(_lanes, _lanes)(lambda _, builder, x: _signs(builder, x, 1.0, -1.0))


@intrinsic
def times_j(_: Any, value: Any) -> Any:
    return emits(_lanes, _lanes)(
        lambda _, builder, x: _signs(builder, shuffle(builder, x, x, _SWAPPED), -1.0, 1.0)
    )


@intrinsic
def rectify(_: Any, value: Any) -> Any:
    """|re| + j|im|."""

    @emits(_lanes, _lanes)
    def emit(_: Any, builder: Any, x: Any) -> Any:
        words = ir.VectorType(ir.IntType(32), _FLOATS)
        unsigned = builder.and_(
            builder.bitcast(x, words), ir.Constant(words, [2**31 - 1] * _FLOATS)
        )
        return builder.bitcast(unsigned, _VECTOR)

    return emit


@intrinsic
def partwise(_: Any, left: Any, right: Any) -> Any:
    """re·re + j·im·im: half the work of a complex product."""
    return emits(_lanes, _lanes, _lanes)(
        lambda _, builder, x, y: builder.fmul(x, y, flags=FAST_MATH)
    )


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    @emits(types.complex64, _lanes)
    def emit(context: Any, builder: Any, x: Any) -> Any:
        for half in (8, 4, 2):
            upper = shuffle(builder, x, x, range(half, 2 * half))
            x = builder.fadd(shuffle(builder, x, x, range(half)), upper)
        number = context.make_complex(builder, types.complex64)
        number.real, number.imag = (builder.extract_element(x, ir.IntType(32)(n)) for n in (0, 1))
        return number._getvalue()

    return emit


@intrinsic
def totals(_: Any, values: Any) -> Any:
    """The sums of eight values, one in each lane, in a third of the time of eight `total`s."""

    @emits(_lanes, types.UniTuple(_lanes, LANES))
    def emit(_: Any, builder: Any, packed: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, packed)
        for run in (8, 4, 2):  # floats; each round folds two rows into one
            kept = [n + (n & run) // run * (_FLOATS - run) for n in range(_FLOATS)]
            rows = [
                builder.fadd(
                    shuffle(builder, x, y, kept), shuffle(builder, x, y, (n + run for n in kept))
                )
                for x, y in zip(rows[: run // 2], rows[run // 2 :], strict=True)
            ]
        return rows[0]

    return emit


@intrinsic
def transpose(_: Any, rows: Any) -> Any:
    """Of eight rows. Done in blocks of 4 × 4, it takes half the shuffles that LLVM finds itself."""
    matrix = types.UniTuple(_lanes, LANES)

    @emits(matrix, matrix)
    def emit(context: Any, builder: Any, packed: Any) -> Any:
        numbers = ir.VectorType(ir.DoubleType(), LANES)  # a complex64 moves as one double
        wide = [builder.bitcast(row, numbers) for row in cgutils.unpack_tuple(builder, packed)]
        for run in (1, 2, 4):
            kept = [n + (n & run) // run * (LANES - run) for n in range(LANES)]
            for row in (n for n in range(LANES) if not n & run):
                upper = wide[row]
                lower = wide[row + run]
                wide[row] = shuffle(builder, upper, lower, kept)
                wide[row + run] = shuffle(builder, upper, lower, (n + run for n in kept))
        return context.make_tuple(builder, matrix, [builder.bitcast(row, _VECTOR) for row in wide])

    return emit


def _multiply(builder: Any, x: Any, y: Any) -> Any:
    real = shuffle(builder, y, y, [n & ~1 for n in range(_FLOATS)])
    imaginary = shuffle(builder, y, y, [n | 1 for n in range(_FLOATS)])
    crossed = builder.fmul(shuffle(builder, x, x, _SWAPPED), imaginary)
    straight = builder.fmul(x, real, flags=FAST_MATH)
    less, more = (each(straight, crossed, flags=FAST_MATH) for each in (builder.fsub, builder.fadd))
    return shuffle(builder, less, more, [n + n % 2 * _FLOATS for n in range(_FLOATS)])


def _define(operation: Callable[..., Any], combine: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        @emits(_lanes, left, right)
        def emit(context: Any, builder: Any, x: Any, y: Any) -> Any:
            y = _spread(context, builder, y, right)
            if operation is operator.mul and isinstance(right, types.Float):
                return builder.fmul(x, shuffle(builder, y, y, [0] * _FLOATS), flags=FAST_MATH)
            return combine(builder, x, y)

        return emit

    @overload(operation)
    def _(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if left == _lanes else None


_define(operator.add, lambda builder, x, y: builder.fadd(x, y, flags=FAST_MATH))
_define(operator.sub, lambda builder, x, y: builder.fsub(x, y, flags=FAST_MATH))
_define(operator.mul, _multiply)

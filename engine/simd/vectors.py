"""LLVM vectors as numba values, and what it takes to write an intrinsic on them."""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model


class VectorType(types.Type):
    """A numba type whose values are LLVM vectors of `count` elements."""

    def __init__(self, element: Any, count: int) -> None:
        super().__init__(f"vector({element} x {count})")
        self.element = element
        self.count = count


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: VectorType) -> None:
        element = manager.lookup(numba_type.element).get_value_type()
        super().__init__(manager, numba_type, ir.VectorType(element, numba_type.count))


def emits(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], tuple[Any, Any]]:
    """Turn `emit(context, builder, *values)` into what an `@intrinsic` returns."""
    return lambda emit: (
        result(*arguments),
        lambda context, builder, _, values: emit(context, builder, *values),
    )


def shuffle(builder: Any, first: Any, second: Any, order: Iterable[int]) -> Any:
    picks = list(order)
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks)
    return builder.shuffle_vector(first, second, mask)

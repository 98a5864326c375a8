"""When the list of channels changes, what is known of each stays with its frequency."""

from collections.abc import Sequence
from typing import TypeVar

Value = TypeVar("Value")


def by_frequency(
    values: Sequence[Value], old_hz: Sequence[float], new_hz: Sequence[float], otherwise: Value
) -> list[Value]:
    known = dict(zip(old_hz, values, strict=False))
    return [known.get(frequency, otherwise) for frequency in new_hz]


def places_in(old_hz: Sequence[float], new_hz: Sequence[float]) -> list[int | None]:
    """The number that each channel had, or None if it is new."""
    return by_frequency(range(len(old_hz)), old_hz, new_hz, None)

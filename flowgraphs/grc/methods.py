"""The methods that a bridge offers: those that a user lists, or our own modem's."""

from collections.abc import Sequence
from typing import Annotated, Any, get_args

import msgspec
import numpy as np
from msgspec import Meta, Struct

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.units import Decibels
from cogradio.engine.vocabulary import Curve, Method
from cogradio.flowgraphs.modem.formats import MAX_PAYLOAD_BYTES, Format, offered_methods
from cogradio.flowgraphs.modem.numerology import MAX_PAYLOAD_SYMBOLS
from cogradio.hw_profiles.profile import Antennas

MOST_METHODS = 256


class _Listed(Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1, max_length=100)]
    rate: Annotated[float, Meta(gt=0, le=64)]  # information bits per symbol
    order: int | None = None  # the sturdiest is lowest; by default, its place in the list
    mode: str = "default"  # methods are only ordered within a mode
    threshold_db: Decibels | None = None  # the SNR at which half of its frames pass
    width_db: Annotated[float, Meta(gt=0, le=20)] = 0.5


def read_methods(entries: Sequence[Any]) -> tuple[Method, ...]:
    """Each is a `Method`, a dict of the fields above, or a tuple of them in that order."""
    if not (isinstance(entries, list | tuple) and 0 < len(entries) <= MOST_METHODS):
        raise InputError(
            f"methods: expected a list of 1 to {MOST_METHODS}, as in [('bpsk', 1), ('qpsk', 2)]"
        )
    if all(isinstance(entry, Method) for entry in entries):
        return tuple(entries)
    listed = [_read(entry) for entry in entries]
    names = [each.name.lower() for each in listed]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"methods: {twice[0]!r} is given twice")
    if len({each.order is None for each in listed}) > 1:
        raise InputError("methods: give an order for all of them, or for none")
    ranked = sorted(listed, key=lambda each: each.order or 0)
    return tuple(
        Method(
            each.name,
            each.mode,
            each.rate,
            [other for other in ranked if other.mode == each.mode].index(each),
            None if each.threshold_db is None else Curve(each.threshold_db, each.width_db),
        )
        for each in listed
    )


def modem_methods(antennas: str = "1x1", mtu: int = 1500) -> tuple[Method, ...]:
    """Those of the Transmitter block whose longest frame holds `mtu` octets."""
    from cogradio.flowgraphs.modem.framing import symbols_needed  # numba is slow to import

    if antennas not in get_args(Antennas):
        raise InputError(
            f"antennas: there is no {antennas!r}{nearest(antennas, get_args(Antennas))}"
        )
    if not 0 <= mtu <= MAX_PAYLOAD_BYTES:
        raise InputError(f"mtu: a frame holds at most {MAX_PAYLOAD_BYTES} octets, not {mtu}")
    able = [
        method
        for method in offered_methods(int(antennas[0]), int(antennas[2]))
        if symbols_needed(mtu, *Format.named(method.name)) <= MAX_PAYLOAD_SYMBOLS
    ]
    sturdiest = {method.mode: method.order for method in reversed(able)}
    return tuple(
        msgspec.structs.replace(method, order=method.order - sturdiest[method.mode])
        for method in able
    )


def _read(entry: Any) -> _Listed:
    fields = _Listed.__struct_fields__
    try:
        is_row = isinstance(entry, list | tuple) and len(entry) <= len(fields)
        named = dict(zip(fields, entry, strict=False)) if is_row else entry
        return msgspec.convert(msgspec.to_builtins(named, enc_hook=_to_number), _Listed)
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"methods: {entry!r} is not a (name, rate): {error}") from None


def _to_number(value: Any) -> float:
    return int(value) if isinstance(value, np.integer) else float(value)

"""PMT messages in and out, without the cost of `pmt.to_pmt` and `pmt.to_python` on each octet."""

import math
import struct
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import pmt

from cogradio.engine.errors import InputError

Pmt = Any

# The tags of `pmt.serialize_str`, which is also gr-zeromq's wire format.
_SYMBOL, _DOUBLE, _NULL, _PAIR, _DICT, _UNIFORM, _INT64 = 2, 4, 6, 7, 9, 10, 13
_OCTETS_HEAD = struct.Struct(">BBIBx")  # tag, 0 for u8, length, one octet of padding
_TAGGED_DOUBLE = struct.Struct(">Bd")
_TAGGED_INT64 = struct.Struct(">Bq")

_NIL = pmt.PMT_NIL  # there is one, and `is` is far quicker than any call into `pmt`

symbol = cache(pmt.intern)


def is_pdu(message: Pmt) -> bool:
    return pmt.is_pair(message) and pmt.is_uniform_vector(pmt.cdr(message))


def metadata(message: Pmt) -> Pmt:
    """A PDU's dictionary, a dictionary itself, or a (key . value) as one. Otherwise it is empty."""
    if is_pdu(message):
        return _fields_of(message)
    if pmt.is_pair(message) and pmt.is_symbol(pmt.car(message)):
        return pmt.dict_add(pmt.make_dict(), pmt.car(message), pmt.cdr(message))
    return message if _is_dictionary(message) else _NIL


def _fields_of(pdu: Pmt) -> Pmt:
    fields = pmt.car(pdu)
    if not (fields is _NIL or _is_dictionary(fields)):
        raise InputError(f"a PDU's metadata must be a dictionary, not {shown(fields)}")
    return fields


def _is_dictionary(message: Pmt) -> bool:
    return pmt.is_pair(message) and pmt.is_dict(message)


def field(fields: Pmt, key: str) -> Pmt | None:
    value = _NIL if fields is _NIL else pmt.dict_ref(fields, symbol(key), _NIL)
    return None if value is _NIL else value


def entries(fields: Pmt) -> Iterator[tuple[Pmt, Pmt]]:
    while fields is not _NIL and pmt.is_pair(fields) and pmt.is_pair(entry := pmt.car(fields)):
        yield pmt.car(entry), pmt.cdr(entry)
        fields = pmt.cdr(fields)


def number(value: Pmt, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    if pmt.is_real(value) or pmt.is_integer(value):
        found = pmt.to_double(value)
    elif pmt.is_uint64(value):
        found = float(pmt.to_uint64(value))
    else:
        raise InputError(f"{name} must be a number, not {shown(value)}")
    if not (math.isfinite(found) and low <= found <= high):
        allowed = f"from {low:g} to {high:g}" if high < math.inf else "finite"
        raise InputError(f"{name} must be {allowed}, not {found:g}")
    return found


def whole_number(value: Pmt, name: str, high: int) -> int:
    found = number(value, name, 0, high)
    if not found.is_integer():
        raise InputError(f"{name} must be a whole number, not {found:g}")
    return int(found)


def shown(message: Pmt) -> str:
    """Enough of it for a log line."""
    return f"{pmt.write_string(message):.60}"


def split_pdu(pdu: Pmt) -> tuple[Pmt, bytes]:
    """The metadata and the payload of a PDU of bytes."""
    if not (pmt.is_pair(pdu) and pmt.is_u8vector(vector := pmt.cdr(pdu))):
        raise InputError(f"expected a PDU of bytes, not {shown(pdu)}")
    payload = pmt.serialize_str(vector)[_OCTETS_HEAD.size :] if pmt.length(vector) else b""
    return _fields_of(pdu), payload


def make_pdu(fields: Mapping[str, Any], payload: bytes) -> Pmt:
    """Values are floats, whole numbers, names, or mappings of those."""
    octets = _OCTETS_HEAD.pack(_UNIFORM, 0, len(payload), 1) + payload
    return pmt.deserialize_str(bytes([_PAIR]) + _serialised(fields) + octets)


def _serialised(value: Any) -> bytes:
    if isinstance(value, float):
        return _TAGGED_DOUBLE.pack(_DOUBLE, value)
    if isinstance(value, int):
        return _TAGGED_INT64.pack(_INT64, value)
    if isinstance(value, str):
        return _name(value)
    return b"".join([_entry(key) + _serialised(each) for key, each in value.items()]) + bytes(
        [_NULL]
    )


@cache
def _name(name: str) -> bytes:
    return struct.pack(">BH", _SYMBOL, len(name.encode())) + name.encode()


@cache
def _entry(key: str) -> bytes:
    return bytes([_DICT, _PAIR]) + _name(key)

"""From what a person wrote, in YAML or Python, to typed settings or a message naming the key."""

import contextlib
import math
import os
import re
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, structs
from msgspec import inspect as schema

from cogradio.engine.errors import InputError, nearest

Settings = TypeVar("Settings", bound=Struct)

NUMBER = r"[-+−]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+−]?\d{1,3})?"
_QUANTITY = re.compile(rf"({NUMBER})\s*(.*)")
_PREFIXES = ("", "k", "m", "g", "t")
UNITS: dict[str, dict[str, float]] = {  # each quantity's spellings in lower case, and their sizes
    "": {"": 1, "%": 1e-2},
    "dB": {"": 1, "db": 1},
    "ppm": {"": 1, "ppm": 1},
    "s": {"ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9}
    | dict.fromkeys(("", "s", "sec", "second", "seconds"), 1)
    | dict.fromkeys(("min", "minute", "minutes"), 60)
    | dict.fromkeys(("h", "hour", "hours"), 3600),
    "Hz": {
        prefix + unit: 1000**power
        for power, prefix in enumerate(_PREFIXES[:4])
        for unit in ("", "hz", "s/s", "sps")
    },
    "MB": {
        prefix + unit: base**power / 1e6 if prefix + unit else 1
        for power, prefix in enumerate(_PREFIXES)
        for unit, base in (("", 1000), ("b", 1000), ("ib", 1024))
    },
}
BOOLEANS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_BOUNDS = (
    ("ge", "at least", float.__ge__),
    ("gt", "above", float.__gt__),
    ("le", "at most", float.__le__),
    ("lt", "below", float.__lt__),
)
_type_info = cache(schema.type_info)


class UnknownKeyError(InputError):
    """`name` is not a key of `section`."""

    def __init__(self, message: str, section: str = "", name: str = "") -> None:
        super().__init__(message)
        self.section = section
        self.name = name


def as_written(value: Any) -> Any:
    """Python's values in the form of parsed YAML: dicts with lower-case keys, lists, text, None."""
    if isinstance(value, Struct):
        value = structs.asdict(value)
    if isinstance(value, Mapping):
        written = {str(key).lower(): as_written(each) for key, each in value.items()}
        if len(written) < len(value):
            raise InputError(f"a key is given twice among {', '.join(map(str, value))}")
        return written
    if isinstance(value, list | tuple | set | frozenset):
        return [as_written(each) for each in value]
    return None if value is None else str(value)


def build(kind: type[Settings], written: Any, folder: Path, key: str = "") -> Settings:
    """Read parsed YAML as `kind`. Paths are taken from `folder`, and `key` starts each message."""
    return _read(_type_info(kind), written, folder, key)


def read_quantity(key: str, written: str, unit: str, least: float = 0) -> float:
    """A number with an optional unit, as in a config: `915 MHz` or `10min`."""
    return _read_number(schema.FloatType(ge=least, le=1e12), written, key, unit)


def _read(kind: schema.Type, written: Any, folder: Path, key: str, unit: str = "") -> Any:
    match kind:
        case schema.Metadata():
            return _read(kind.type, written, folder, key, (kind.extra or {}).get("unit", ""))
        case schema.UnionType():
            options = [each for each in kind.types if not isinstance(each, schema.NoneType)]
            *earlier, last = sorted(options, key=lambda each: isinstance(each, schema.StrType))
            for option in earlier:
                with contextlib.suppress(InputError):
                    return _read(option, written, folder, key)
            return _read(last, written, folder, key)
        case schema.AnyType():
            return written
        case schema.StructType() | schema.DataclassType():
            return _read_section(kind, written, folder, key)
        case schema.VarTupleType() | schema.TupleType():
            return _read_list(kind, written, folder, key)
        case schema.ListType():
            return list(_read_list(kind, written, folder, key))
        case schema.DictType() if isinstance(written, dict):
            return {
                name: _read(kind.value_type, value, folder, f"{key}.{name}")
                for name, value in written.items()
            }
    if not isinstance(written, str):
        raise InputError(f"{key}: expected a single value, not {reprlib.repr(written)}")
    match kind:
        case schema.FloatType() | schema.IntType():
            return _read_number(kind, written, key, unit)
        case schema.BoolType():
            if written.lower() not in BOOLEANS:
                raise InputError(f"{key}: expected true or false, not {written!r}")
            return BOOLEANS[written.lower()]
        case schema.LiteralType():
            return _read_choice({str(value): value for value in kind.values}, written, key)
        case schema.EnumType():
            return _read_choice({str(each.value): each for each in kind.cls}, written, key)
        case schema.CustomType() if kind.cls is Path:
            return from_folder(folder, written)
        case schema.StrType():
            return written
    raise InputError(
        f"{key}: a config cannot give a {type(kind).__name__.removesuffix('Type')} as {written!r}"
    )


def from_folder(folder: Path, written: str) -> Path:
    # Path.expanduser raises for an unknown user, where this leaves the name to be reported missing.
    return (folder / os.path.expanduser(written)).absolute()  # noqa: PTH111


def _read_choice(choices: dict[str, Any], written: str, key: str) -> Any:
    by_name = {text.lower(): value for text, value in choices.items()}
    name = written.lower().replace("×", "x")
    if name not in by_name:
        raise InputError(f"{key}: there is no {written!r}{nearest(name, by_name)}")
    return by_name[name]


def _read_section(
    kind: schema.StructType | schema.DataclassType, written: Any, folder: Path, key: str
) -> Any:
    written = {} if written is None else written
    if not isinstance(written, dict):
        raise InputError(
            f"{key or 'the top level'}: expected 'key: value' lines, not {reprlib.repr(written)}"
        )
    prefix = f"{key}." if key else ""
    fields = {field.name: field for field in kind.fields}
    for name in written:
        if name not in fields:
            message = f"unknown key '{prefix}{name}'{nearest(name, fields)}"
            raise UnknownKeyError(message, key, name)
    values = {}
    for name, field in fields.items():
        if written.get(name) is not None or (
            field.required and isinstance(field.type, schema.StructType)
        ):
            values[name] = _read(field.type, written.get(name), folder, prefix + name)
        elif field.required:
            raise InputError(f"{prefix}{name} is missing")
    try:
        return kind.cls(**values)
    except ValueError as error:
        raise InputError(f"{key}: {error}") from None


def _read_list(
    kind: schema.VarTupleType | schema.ListType | schema.TupleType,
    written: Any,
    folder: Path,
    key: str,
) -> Any:
    if not isinstance(written, list):
        raise InputError(f"{key}: expected a list such as [a, b], not {reprlib.repr(written)}")
    if isinstance(kind, schema.TupleType):
        items = kind.item_types
        if len(written) != len(items):
            raise InputError(f"{key}: expected {len(items)} values, not {len(written)}")
    else:
        items = (kind.item_type,) * len(written)
        if kind.max_length is not None and len(written) > kind.max_length:
            raise InputError(f"{key}: at most {kind.max_length} entries, not {len(written)}")
    return tuple(_read(item, written[n], folder, f"{key}[{n}]") for n, item in enumerate(items))


def _read_number(
    kind: schema.FloatType | schema.IntType, written: str, key: str, unit: str
) -> float:
    match = _QUANTITY.fullmatch(written.strip().lower().replace("−", "-"))
    if not match or match[2] not in UNITS[unit]:
        raise InputError(f"{key}: expected a number{unit and f' of {unit}'}, not {written!r}")
    number = float(Decimal(match[1].replace("_", "")) * Decimal(str(UNITS[unit][match[2]])))
    bounds = [
        (words, holds, getattr(kind, name))
        for name, words, holds in _BOUNDS
        if getattr(kind, name) is not None
    ]
    if not (
        math.isfinite(number) and all(holds(number, float(bound)) for _, holds, bound in bounds)
    ):
        allowed = " and ".join(f"{words} {bound:g}" for words, _, bound in bounds) or "finite"
        is_fraction = not unit and 1 in (kind.le, kind.lt) and 1 < number < 100
        hint = f"; for {number:g}% write {number / 100:g}" if is_fraction else ""
        raise InputError(f"{key}: must be {allowed}, not {written}{hint}")
    if isinstance(kind, schema.IntType):
        if not number.is_integer():
            raise InputError(f"{key}: expected a whole number, not {written}")
        return int(number)
    return number

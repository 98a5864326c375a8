"""A JSON Schema for what `validation.build` reads, from the same types.

It flags nothing that `build` accepts. The bounds of a number with a unit, and rules that tie keys
together, are beyond it.
"""

import re
from collections.abc import Iterable
from typing import Any

from msgspec import inspect as schema

from cogradio.engine.validation import BOOLEANS, NUMBER, UNITS

Schema = dict[str, Any]

_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def json_schema(kind: type) -> Schema:
    return _describe(schema.type_info(kind))


def any_case(words: Iterable[str]) -> str:
    """JSON Schema's patterns have no flags.

    >>> any_case(["on", "2x2"])
    '(?:[oO][nN]|2[xX×]2)'
    """

    def letter(each: str) -> str:
        if each.isalpha():
            return f"[{each}{each.swapcase()}{'×' * (each == 'x')}]"
        return re.sub(r"[$()*+.?[\\\]^{|}]", r"\\\g<0>", each)

    return f"(?:{'|'.join(''.join(map(letter, word)) for word in words)})"


def _describe(kind: schema.Type, unit: str = "") -> Schema:
    match kind:
        case schema.Metadata():
            return _describe(kind.type, (kind.extra or {}).get("unit", ""))
        case schema.UnionType():
            given = [_describe(each) for each in kind.types if each != schema.NoneType()]
            return given[0] if len(given) == 1 else {"anyOf": given}
        case schema.StructType() | schema.DataclassType():
            return _describe_section(kind)
        case schema.VarTupleType() | schema.ListType():
            most = {} if kind.max_length is None else {"maxItems": kind.max_length}
            return {"type": ["array"], "items": _describe(kind.item_type), **most}
        case schema.TupleType():
            items = [_describe(each) for each in kind.item_types]
            length = {"minItems": len(items), "maxItems": len(items)}
            return {"type": ["array"], "items": items, **length}
        case schema.DictType():
            return {"type": ["object"], "additionalProperties": _describe(kind.value_type)}
        case schema.FloatType() | schema.IntType():
            bounds = {word: getattr(kind, name) for name, word in _BOUNDS.items()}
            return {
                "type": ["integer" if isinstance(kind, schema.IntType) else "number", "string"],
                "pattern": rf"^\s*{NUMBER}\s*{any_case(UNITS[unit])}\s*$",
                **{word: bound for word, bound in bounds.items() if bound is not None},
                **({"description": f"In {unit}, or with a unit."} if unit else {}),
            }
        case schema.BoolType():
            return {"type": ["boolean", "string"], "pattern": f"^{any_case(BOOLEANS)}$"}
        case schema.LiteralType():
            spelled = {"type": "string", "pattern": f"^{any_case(map(str, kind.values))}$"}
            return {"anyOf": [{"enum": list(kind.values)}, spelled]}
        case schema.StrType() | schema.CustomType():  # to YAML, a serial number is a number
            return {"type": ["string", "number", "boolean"]}
    return {}


def _describe_section(kind: schema.StructType | schema.DataclassType) -> Schema:
    """A key in another letter case is allowed, but only `check` reads its value."""
    properties = {field.name: _describe(field.type) for field in kind.fields}
    required = []
    for field in kind.fields:
        described = properties[field.name]
        if field.required:
            lacks = {"propertyNames": {"not": {"pattern": f"^{any_case([field.name])}$"}}}
            required.append({"anyOf": [{"required": [field.name]}, {"not": lacks}]})
        elif "type" in described:  # a key without a value has its default
            described["type"].append("null")
        elif "anyOf" in described:
            described["anyOf"].append({"type": "null"})
        if isinstance(field.default, str | float | int):
            described["default"] = field.default
    return {
        "type": ["object"],
        "properties": properties,
        "propertyNames": {"pattern": f"^{any_case(properties)}$"},
        **({"allOf": required} if required else {}),
    }

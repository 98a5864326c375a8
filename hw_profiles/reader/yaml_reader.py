"""YAML text to plain data, with errors that give the line."""

import re
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from cogradio.engine.errors import InputError

MAX_BYTES = 2**20
_MAX_EXPANDED = 4 * MAX_BYTES  # characters, with every alias written out


class _Loader(yaml.BaseLoader):
    """Leaves every scalar as text, for its key's type to read: to YAML, 010 is eight."""

    def __init__(self, text: str | bytes) -> None:
        super().__init__(text)
        self._sizes: dict[yaml.Node, int] = {}
        # Text pasted from a web page has no-break spaces where YAML needs plain ones.
        self.buffer = re.sub(
            r"(?m)(^|[:,-])[ \xa0]+", lambda m: m[0].replace("\xa0", " "), self.buffer
        )

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Nested aliases multiply, so a few hundred bytes could stand for gigabytes."""
        node: Any = super().compose_node(parent, index)
        if node not in self._sizes and node.end_mark:  # an alias inside its own anchor has no end
            self._sizes[node] = 1 + self._size_inside(node)
            if self._sizes[node] > _MAX_EXPANDED:
                raise yaml.MarkedYAMLError(
                    problem=f"its aliases expand to over {_MAX_EXPANDED // 2**20} MiB",
                    problem_mark=node.start_mark,
                )
        return node

    def _size_inside(self, node: yaml.Node) -> int:
        if isinstance(node, yaml.ScalarNode):
            return len(node.value)
        parts = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        return sum(self._sizes.get(part, 0) for part in parts)

    def construct_scalar(self, node: Any) -> Any:
        is_null = not node.style and node.value.lower() in ("", "~", "null")
        return None if is_null else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        merged: dict[str, Any] = {}
        written: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(
                    problem="a key must be a name, not a list or a mapping",
                    problem_mark=key.start_mark,
                )
            name = str(self.construct_object(key))
            content = self.construct_object(value)
            if name == "<<" and isinstance(content, dict):
                merged |= content
            elif name.lower() in written:
                raise yaml.MarkedYAMLError(
                    problem=f"{name!r} is given twice", problem_mark=key.start_mark
                )
            else:
                written[name.lower()] = content
        return merged | written


def parse_yaml(text: str | bytes, source: str) -> Any:
    """Mappings (with keys in lower case), lists, strings and None."""
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        began = (
            f" ({error.context} from line {error.context_mark.line + 1})"
            if error.context_mark
            else ""
        )
        hint = "; YAML takes spaces, not tabs" * (r"'\t'" in str(error.problem))
        raise InputError(f"{source}{line}: {error.problem}{began}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not UTF-8 text: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply") from None


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 2**20} MiB, which no config is")
    return parse_yaml(text, str(path))

"""KEY=VALUE, as `--set`, `--default`, `--sweep` and `ctl set` take it."""

import re
from collections.abc import Sequence
from typing import Any

from cogradio.engine.errors import InputError
from cogradio.engine.link.settings import LinkSettings
from cogradio.engine.spectrum.settings import SpectrumSettings
from cogradio.hw_profiles.reader.yaml_reader import parse_yaml

LIVE_SECTIONS = {"link": LinkSettings, "spectrum": SpectrumSettings}  # a running daemon takes them
_MOST_LEVELS = 32


def full_key(setting: str) -> str:
    """A setting's key with its section: theta_min is link.theta_min, and rules[0] link.rules.0."""
    key = re.sub(r"\[(\d+)]", r".\1", setting.partition("=")[0].strip().lower())
    for section, kind in LIVE_SECTIONS.items():
        if key.partition(".")[0] in kind.__struct_fields__:
            return f"{section}.{key}"
    return key


def parse_setting(setting: str) -> tuple[str, Any]:
    key, equals, value = setting.partition("=")
    if not (key and equals):
        raise InputError(f"a setting is KEY=VALUE, not {setting!r}")
    if key.count(".") >= _MOST_LEVELS:
        raise InputError(f"a key has at most {_MOST_LEVELS} levels")
    is_pattern = value.startswith("*")  # as in *-uncoded, which YAML would take for an alias
    return full_key(key), value if is_pattern else parse_yaml(value, key)


def overridden(written: Any, settings: Sequence[str], replace: bool = True) -> Any:
    for key, value in map(parse_setting, settings):
        written = with_key(written, key, value, replace)
    return written


def with_key(written: Any, key: str, value: Any, replace: bool = True) -> Any:
    """A copy of parsed YAML, with a value under a dotted key. Lists are numbered from 0.

    Without `replace`, a value that is already there stays.
    """
    names = key.split(".")

    def changed(part: Any, depth: int) -> Any:
        if depth == len(names):
            return value if replace or part is None else part
        name = names[depth]
        if re.fullmatch(r"[0-9]{1,9}", name) and not isinstance(part, dict):
            entries = part if isinstance(part, list) else []
            index = int(name)
            if index > len(entries):
                raise InputError(
                    f"{key}: {'.'.join(names[:depth])} has {len(entries)} entries, numbered from 0"
                )
            former = entries[index] if index < len(entries) else None
            return [*entries[:index], changed(former, depth + 1), *entries[index + 1 :]]
        if isinstance(part, list):
            path = ".".join(names[:depth])
            raise InputError(f"{key}: {path} is a list; name an entry, as in {path}.0.{name}")
        if not (replace or part is None or isinstance(part, dict)):
            return part  # for validation to name
        section = part if isinstance(part, dict) else {}
        return section | {name: changed(section.get(name), depth + 1)}

    return written if isinstance(written, list) else changed(written, 0)

"""What a name in `compare --policies` stands for: a policy, or the best of a grid of options."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cogradio.daemon.config.overrides import full_key
from cogradio.daemon.config.plan import resolve_config
from cogradio.daemon.config.plugins import LINK, SPECTRUM, Family
from cogradio.engine.errors import InputError, nearest

Row = dict[str, Any]

_GRIDS: dict[str, tuple[str, dict[str, Sequence[object]]]] = {
    "olla-tuned": (
        "olla",
        {"target": (0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.35), "step_db": (0.03, 0.1, 0.3, 1)},
    ),
    "minstrel": ("minstrel", {"interval_s": (0.005, 0.015, 0.05, 0.15)}),
    "thompson": ("thompson", {"decay_hz": (0, 0.3, 1, 3, 10), "truncate": (True, False)}),
}
_FORETOLD = ("olla-tuned", "whittle-told")  # their options come from the simulator
PSR_SLACK = 0.005
MOST_WINDOWS_BELOW = 0.01


class Entrant:
    """Turns a name in `compare --policies` into the config overrides to try for it."""

    def __init__(self, name: str, families: Sequence[Family] = (LINK, SPECTRUM)) -> None:
        self.name = name
        self._family, self._policy = _identify(name, families)
        self._section = self._family.section
        self.chooses_channels = self._family is SPECTRUM
        self._option_names = self._family.option_names(self._policy)

    def takes(self, key: str) -> bool:
        """Whether a command-line key applies: an option is for the policies that have it."""
        section, _, rest = key.lower().partition(".")
        if section != self._section:
            return True
        if rest == "policy":
            raise InputError(f"{key} is set by --policies, which names {self.name}")
        if rest.startswith("options."):
            return rest.split(".")[1] in self._option_names
        return rest != "method" or self._policy == "fixed"

    def variants(self, written: Any, folder: Path, changes: Sequence[str]) -> list[list[str]]:
        """The overrides of each setting to try. A config's own options go with its own policy."""
        section = self._section
        own = written.get(section) if isinstance(written, dict) else None
        own = own if isinstance(own, dict) else {}
        own_policy = str(own.get("policy") or self._family.default)
        is_configs = self._family.locate(own_policy, folder) == self._policy
        keeps_options = is_configs and own.get("options") and self.name.lower() not in _FORETOLD
        base = [f"{section}.policy={json.dumps(self._policy)}"]
        if not keeps_options:
            base.append(f"{section}.options=")
        if section == "link" and self._policy != "fixed":
            base.append("link.method=")
        changes = [change for change in changes if self.takes(full_key(change))]
        if self.name.lower() == "whittle-told":
            return [[*base, *changes, _true_transitions(written, folder, [*base, *changes])]]
        is_searched = not (keeps_options or self.chooses_channels)
        _, grid = _GRIDS.get(self.name.lower() if is_searched else "", ("", {}))
        given = set(map(full_key, changes))
        axes = (
            [f"link.options.{key}={value}" for value in values]
            for key, values in grid.items()
            if f"link.options.{key}" not in given
        )
        return [[*base, *point, *changes] for point in itertools.product(*axes)]


def field_of(names: Sequence[str]) -> list[Entrant]:
    """A name that both families have, as `thompson`, goes with the company that it is in."""
    shared = _GRIDS.keys() & SPECTRUM.builtins
    clear = [Entrant(name) for name in names if name.lower() not in shared]
    all_choose_channels = clear and all(entrant.chooses_channels for entrant in clear)
    families = (SPECTRUM,) if all_choose_channels else (LINK, SPECTRUM)
    return [Entrant(name, families) for name in names]


def _true_transitions(written: Any, folder: Path, overrides: Sequence[str]) -> str:
    users = resolve_config(written, folder, overrides).config.scenario.primaries
    if not users:
        raise InputError("whittle-told needs scenario.primaries")
    told = {"p01": [user.p01 for user in users], "p11": [user.p11 for user in users]}
    return f"spectrum.options={json.dumps(told)}"


def holds_theta_min(row: Row) -> bool:
    psr = row["psr"] or 0
    windows_below = row["windows_below"] or 0
    return psr >= row["theta_min"] - PSR_SLACK and windows_below <= MOST_WINDOWS_BELOW


def best(rows: list[Row]) -> Row:
    """The setting with most goodput; for OLLA, among those that hold θ_min."""
    if failed := [row for row in rows if "error" in row]:
        return failed[0]
    if rows[0]["policy"].lower() == "olla-tuned":
        sturdiest = max(rows, key=lambda row: row["psr"] or 0)
        rows = list(filter(holds_theta_min, rows)) or [sturdiest]
    return max(rows, key=lambda row: row["goodput_bps"])


def _identify(name: str, families: Sequence[Family]) -> tuple[Family, str]:
    """The family that a policy belongs to, and its name there."""
    if name.lower() == "whittle-told":
        return SPECTRUM, "whittle"
    if name.lower() in _GRIDS and LINK in families:
        return LINK, _GRIDS[name.lower()][0]
    objections = []
    for family in families:
        try:
            located = family.locate(name, Path())
            family.options(located)
        except InputError as error:
            objections.append(error)
        else:
            return family, located
    if ".py" in name:
        raise objections[0]
    hint = nearest(name, [*LINK.builtins, *SPECTRUM.builtins, *_FORETOLD])
    raise InputError(f"--policies: there is no {name!r}{hint}")

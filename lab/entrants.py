"""What a name in `compare --policies` stands for: a policy, or the best of a grid of its
options."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cogradio.daemon.plugins import LINK, SPECTRUM
from cogradio.engine.errors import InputError, nearest
from cogradio.engine.link.settings import LinkSettings
from cogradio.engine.spectrum.settings import SpectrumSettings

Row = dict[str, Any]

_GRIDS: dict[str, tuple[str, dict[str, Sequence[object]]]] = {
    "olla-tuned": (
        "olla",
        {"target": (0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.35), "step_db": (0.03, 0.1, 0.3, 1)},
    ),
    "minstrel": ("minstrel", {"interval_s": (0.005, 0.015, 0.05, 0.15)}),
    "thompson": ("thompson", {"decay_hz": (0, 0.3, 1, 3, 10), "truncate": (True, False)}),
}
_DEFAULTS = {"link": LinkSettings().policy, "spectrum": SpectrumSettings().policy}
PSR_SLACK, MOST_WINDOWS_BELOW = 0.005, 0.01


def variants(name: str, written: Any) -> list[list[str]]:
    """The config overrides of each setting to try. Options that a config gives go with its
    policy."""
    section, policy = _identify(name)
    own = written.get(section) if isinstance(written, dict) else None
    own = own if isinstance(own, dict) else {}
    is_configs = str(own.get("policy") or _DEFAULTS[section]).lower() == name.lower() or (
        policy == "fixed" and own.get("method")
    )
    base = [f"{section}.policy={json.dumps(policy)}"]
    if not is_configs:
        base += [
            f"{section}.options=",
            *(["link.method="] if section == "link" and policy != "fixed" else []),
        ]
    if name.lower() not in _GRIDS or section != "link" or (is_configs and own.get("options")):
        return [base]
    _, grid = _GRIDS[name.lower()]
    return [
        [*base, *(f"link.options.{key}={value}" for key, value in zip(grid, values, strict=True))]
        for values in itertools.product(*grid.values())
    ]


def holds_theta_min(row: Row) -> bool:
    return (row["psr"] or 0) >= row["theta_min"] - PSR_SLACK and (
        row["windows_below"] or 0
    ) <= MOST_WINDOWS_BELOW


def best(rows: list[Row]) -> Row:
    """The setting with most return. OLLA can aim at θ_min, so its settings that hold it come
    first."""
    if any("error" in row for row in rows):
        return next(row for row in rows if "error" in row)
    if rows[0]["policy"].lower() == "olla-tuned":
        rows = [row for row in rows if holds_theta_min(row)] or [
            max(rows, key=lambda row: row["psr"] or 0)
        ]
    return max(rows, key=lambda row: row["goodput_bps"])


def _identify(name: str) -> tuple[str, str]:
    """The section that a policy belongs in, and its name there."""
    if name.lower() in _GRIDS:
        return "link", _GRIDS[name.lower()][0]
    for family in (LINK, SPECTRUM):
        try:
            located = family.locate(name, Path())
            family.options(located)
        except InputError:
            if family is SPECTRUM and ":" in name:
                LINK.options(LINK.locate(name, Path()))  # raises what is wrong with the file
            continue
        return family.section, located
    raise InputError(
        "--policies: there is no"
        f" {name!r}{nearest(name, [*LINK.builtins, 'olla-tuned', *SPECTRUM.builtins])}"
    )

"""Arguments that several commands share."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

MOST_SLOTS = 10**15
MOST_REPEATS = 10**6  # of seeds or frames

ConfigPath = Annotated[
    Path, Argument(metavar="CONFIG", help="A YAML config file.", show_default=False)
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override a config key, as in link.theta_min=0.8."),
]
Defaults = Annotated[
    list[str] | None,
    Option("--default", metavar="KEY=VALUE", help="The same, if the config leaves that key out."),
]
Seed = Annotated[
    int,
    Option(min=0, max=2**63 - 1, metavar="N", help="The same seed gives the same simulated run."),
]
AsJson = Annotated[bool, Option("--json", help="Write JSON alone to standard output.")]
Force = Annotated[bool, Option("--force", help="Overwrite files that exist.")]


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))

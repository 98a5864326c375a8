import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from cogradio.cli.options import AsJson, ConfigPath, Force, Overrides, Seed
from cogradio.cli.summary import print_figures
from cogradio.engine.errors import InputError


def run(
    config: ConfigPath,
    slots: Annotated[
        int | None, Option(min=1, metavar="N", help="Stop after so many slots.")
    ] = None,
    duration: Annotated[
        float | None, Option(metavar="S", help="Stop after so many seconds of radio time.")
    ] = None,
    seed: Seed = 0,
    overrides: Overrides = None,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="Write a line of JSON for each frame.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Run the cognition cycle on a radio, until a limit or Ctrl-C."""
    from cogradio.cli.view import watch
    from cogradio.daemon.config import load_config
    from cogradio.daemon.session import check_outputs, run_session

    if slots is not None and duration is not None:
        raise InputError("give --slots or --duration, not both")
    if duration is not None and not duration > 0:
        raise InputError(f"--duration must be above 0, not {duration:g}")
    plan = load_config(config, overrides or (), seed)
    check_outputs(log, None if plan.config.radio.endpoint else plan.setup.sink, force)
    watcher = watch(plan.config.link) if sys.stdout.isatty() and not as_json else None
    print_figures(run_session(plan, slots, duration, log, watcher), as_json)

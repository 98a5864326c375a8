import contextlib
import logging
import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from cogradio.cli.options import MOST_SLOTS, AsJson, ConfigPath, Defaults, Force, Overrides, Seed
from cogradio.cli.outputs import check_outputs, reserved_outputs
from cogradio.cli.summary import print_figures
from cogradio.engine.errors import InputError

logger = logging.getLogger(__name__)


def run(
    config: ConfigPath,
    slots: Annotated[
        int | None, Option(min=1, max=MOST_SLOTS, metavar="N", help="Stop after so many slots.")
    ] = None,
    duration: Annotated[
        str | None, Option(metavar="TIME", help="Stop after so much radio time, as in 30 or 10min.")
    ] = None,
    seed: Seed = 0,
    overrides: Overrides = None,
    defaults: Defaults = None,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="Write a line of JSON for each frame.")
    ] = None,
    require: Annotated[
        list[str] | None, Option(metavar="TEST", help="Exit 1 unless it holds, as in 'psr>=0.9'.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Run the cognition cycle on a radio, until a limit or Ctrl-C."""
    from cogradio.cli.view import watch
    from cogradio.daemon.config.plan import ConfigFile
    from cogradio.daemon.session import run_session
    from cogradio.daemon.systemd import log_as_service
    from cogradio.daemon.telemetry.requirements import Requirement
    from cogradio.engine.validation import read_quantity
    from cogradio.flowgraphs.radio.trace_coverage import coverage_notice

    if slots is not None and duration is not None:
        raise InputError("give --slots or --duration, not both")
    duration_s = None if duration is None else read_quantity("--duration", duration, "s")
    if duration_s is not None and duration_s <= 0:
        raise InputError(f"--duration must be above 0, not {duration}")
    requirements = [Requirement.parse(text) for text in require or ()]
    file = ConfigFile(config, overrides or (), defaults or ())
    written, plan = file.load(seed)
    recording = () if plan.config.radio.endpoint else plan.setup.written_files
    daemon = plan.config.daemon
    inputs = [config, *plan.input_files]
    check_outputs([log, *recording, daemon.state, daemon.log], True, inputs)  # these two carry on
    log_as_service()
    live_view = watch(plan.config.link) if sys.stdout.isatty() and not as_json else None
    with (
        reserved_outputs([log, *recording], force),
        contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout),  # a plug-in may print
    ):
        figures = run_session(plan, slots, duration_s, log, live_view, (file, written))
    print_figures(figures, as_json)
    if notice := coverage_notice(plan.setup, figures["radio_time_s"]):
        logger.warning(notice)
    if plan.setup.source and not figures["frames"]:
        from cogradio.flowgraphs.radio.file_diagnosis import no_frames_notice  # slow to import

        logger.warning(no_frames_notice(plan.setup, figures["radio_time_s"]))
    if missed := [text for each in requirements if (text := each.shortfall(figures))]:
        logger.error("; ".join(missed))
        raise Exit(1)

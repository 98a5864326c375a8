import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cogradio.cli.options import AsJson, Force, print_json
from cogradio.cli.outputs import reserved_outputs
from cogradio.engine.errors import InputError
from cogradio.flowgraphs.host.output_files import write_whole


def report(
    log: Annotated[Path, Argument(metavar="LOG", help="A run log, or a service's newest segment.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="By default LOG's name with .html."),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Draw a run log as one HTML page. With --json, a page is written only to --output."""
    from cogradio.daemon.telemetry.run_log_segments import closed_segments
    from cogradio.lab.report.history import History
    from cogradio.lab.report.page import render, warnings

    if not log.is_file():
        raise InputError(f"cannot read {log}: there is no such file")
    page = output or (None if as_json else log.with_suffix(".html"))
    with reserved_outputs([page], force, inputs=[log, *closed_segments(log)]):
        history = History(log)
        for warning in warnings(history):
            logging.getLogger(__name__).warning(warning)
        if page:
            write_whole({page: render(history, log.name).encode(errors="replace")})
    if as_json:
        print_json(history.figures() | {"page": page and str(page)})
    else:
        print(f"wrote {page}")

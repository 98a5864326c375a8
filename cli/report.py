import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cogradio.cli.options import AsJson, Force, print_json
from cogradio.cli.outputs import check_outputs
from cogradio.engine.errors import InputError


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
    from cogradio.daemon.run_log_segments import closed_segments
    from cogradio.lab.report.history import History
    from cogradio.lab.report.page import render, warnings

    if not log.is_file():
        raise InputError(f"cannot read {log}: there is no such file")
    page = output or (None if as_json else log.with_suffix(".html"))
    check_outputs([page], force, inputs=[log, *closed_segments(log)])
    history = History(log)
    for warning in warnings(history):
        logging.getLogger(__name__).warning(warning)
    if page:
        try:
            page.write_text(render(history, log.name), encoding="utf-8", errors="replace")
        except PermissionError:
            raise InputError(f"may not write {page}; name another file with --output") from None
    if as_json:
        print_json(history.figures() | {"page": page and str(page)})
    else:
        print(f"wrote {page}")

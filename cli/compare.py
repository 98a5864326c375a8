import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from cogradio.cli.options import MOST_REPEATS, MOST_SLOTS, AsJson, Force, Overrides, print_json
from cogradio.cli.outputs import check_plot_path, reserved_outputs
from cogradio.engine.errors import InputError

log = logging.getLogger(__name__)


def compare(
    configs: Annotated[
        list[Path] | None, Argument(metavar="CONFIG…", help="The shipped suite if left out.")
    ] = None,
    policies: Annotated[
        str, Option(metavar="A,B", help="Names, olla-tuned, or FILE.py:Class.")
    ] = "auto,olla-tuned",
    seeds: Annotated[int, Option(min=1, max=MOST_REPEATS, metavar="N")] = 5,
    slots: Annotated[int, Option(min=1, max=MOST_SLOTS, metavar="N")] = 2000,
    sweep: Annotated[list[str] | None, Option(metavar="KEY=A,B", help="Vary a config key.")] = None,
    overrides: Overrides = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write the table here.")] = None,
    plot: Annotated[list[Path] | None, Option(metavar="FILE", help="A .pdf, .svg or .png.")] = None,
    dask: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    on_air: Annotated[
        bool, Option("--on-air", help="Take turns on the config's own link, which transmits.")
    ] = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Run policies on identical channels; figures are means with 95% intervals."""
    from cogradio.lab import tables
    from cogradio.lab.compare.comparison import SUITE, Comparison

    names = list(dict.fromkeys(name.strip() for name in policies.split(",") if name.strip()))
    if not names:
        raise InputError("--policies names none")
    if on_air and (dask or len(configs or ()) != 1):
        raise InputError("--on-air takes one config, and no --dask")
    for path in plot or ():
        check_plot_path(path)
    comparison = Comparison(
        configs or SUITE, names, range(seeds), overrides or (), sweep or (), on_air
    )
    with reserved_outputs([csv, *(plot or ())], force, list(comparison.input_files)):
        rows = comparison.run(slots, dask)
        if as_json:
            print_json(rows)
        else:
            print(tables.comparison_text(rows))
        if csv:
            tables.write_csv(rows, csv)
        if plot and any("error" not in row for row in rows):
            from cogradio.lab.plots import plot_comparison  # matplotlib is slow to import

            for path in plot:
                plot_comparison(rows, path)
    failures = dict.fromkeys(row["error"] for row in rows if "error" in row)
    for notice in comparison.notices.values():
        log.warning(notice)
    for failure in failures:
        log.error(failure)
    if failures:
        raise Exit(1)

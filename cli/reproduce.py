from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cogradio.cli.options import MOST_REPEATS, AsJson, print_json
from cogradio.engine.errors import InputError, nearest


def reproduce(
    name: Annotated[
        str | None,
        Argument(
            help="Volos: gittins, window, returns, snr, trials, rota, bayes. Zhao: index, bound,"
            " round-robin, factor, optimality, channels, tracking, separation. All if left out."
        ),
    ] = None,
    antennas: Annotated[int, Option(min=2, max=4, metavar="N", help="At each end, for Volos.")] = 2,
    seeds: Annotated[
        int, Option(min=1, max=MOST_REPEATS, metavar="N", help="Runs for each point.")
    ] = 4,
    plots: Annotated[
        Path | None, Option(metavar="FOLDER", help="Draw the curves here, as PDF and SVG.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rerun Volos's and Zhao's experiments, beside published or exact values."""
    from cogradio.lab.plots import plot_curves
    from cogradio.lab.reproduce.volos import VolosExperiments
    from cogradio.lab.reproduce.zhao import ZhaoExperiments
    from cogradio.lab.tables import aligned

    experiments = VolosExperiments(antennas, seeds).by_name | ZhaoExperiments(seeds).by_name
    if name is not None and name.lower() not in experiments:
        raise InputError(f"there is no experiment {name!r}{nearest(name, experiments)}")
    if plots is not None:
        try:
            plots.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"--plots: cannot make the folder {plots}: {error.strerror}") from None
    tables = []
    for each in experiments if name is None else [name.lower()]:
        for table in experiments[each]():
            tables.append(table._asdict())
            if plots is not None and table.y_label:
                for suffix in ("pdf", "svg"):
                    plot_curves(table, plots / f"{table.name}.{suffix}")
            if not as_json:
                cells = [[_cell(value) for value in row.values()] for row in table.rows]
                heading = f"{table.title}: {table.y_label}" if table.y_label else table.title
                print(heading, aligned([list(table.rows[0]), *cells]), "", sep="\n", flush=True)
    if as_json:
        print_json(tables)


def _cell(value: float | str | None) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

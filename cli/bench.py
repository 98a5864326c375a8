import logging
from typing import Annotated

from typer import Argument, Exit

from cogradio.cli.options import AsJson, print_json
from cogradio.engine.errors import RadioError

log = logging.getLogger(__name__)


def bench(
    name: Annotated[str | None, Argument(help="A suite or one benchmark; all if left out.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure cogradio beside its peers, in one run. A higher ratio is better."""
    from cogradio.cli.view import watch
    from cogradio.lab.bench.suites import benchmarks_in, run_benchmark

    benchmarks = benchmarks_in(name)
    rows = []
    has_failed = False
    if not as_json:
        print(f"{'name':48}{'ours':>10}{'peer':>10}{'ratio':>8}{'target':>8}")
    for benchmark in benchmarks:
        log.info(f"measuring {benchmark}")
        try:
            measured = run_benchmark(benchmark, watch)
        except RadioError as error:  # the others may have taken an hour
            log.error(f"{benchmark} was not measured: {error}")
            has_failed = True
            continue
        rows += measured
        for row in () if as_json else measured:
            verdict = "met" if row.ratio >= row.target else "MISSED"
            figures = f"{row.ours:10.5g}{row.peer:10.5g}{row.ratio:8.2f}{row.target:8.2f}"
            print(f"{row.name:48}{figures}  {verdict:7}{row.unit}", flush=True)
    if as_json:
        print_json([row._asdict() for row in rows])
    if has_failed:
        raise Exit(1)

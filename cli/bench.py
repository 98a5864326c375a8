from typing import Annotated

from typer import Argument

from cogradio.cli.options import AsJson, print_json


def bench(
    name: Annotated[str | None, Argument(help="A suite or one benchmark; all if left out.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure cogradio beside its peers, in one run. A higher ratio is better."""
    from cogradio.cli.view import watch
    from cogradio.lab.bench.suites import run_benchmarks

    rows = run_benchmarks(name, watch)
    if as_json:
        print_json([row.as_dict() for row in rows])
        return
    print(f"{'name':28}{'ours':>10}{'peer':>10}{'ratio':>8}{'target':>8}")
    for row in rows:
        verdict = "met" if row.ratio >= row.target else "MISSED"
        print(
            f"{row.name:28}{row.ours:10.5g}{row.peer:10.5g}{row.ratio:8.2f}{row.target:8.2f} "
            f" {verdict:7}{row.unit}",
            flush=True,
        )

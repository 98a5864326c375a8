from typing import Annotated

from typer import Option

from cogradio.cli.options import AsJson, print_json
from cogradio.engine.errors import InputError


def methods(
    antennas: Annotated[str, Option(metavar="TxR", help="1x1, 1x2, 2x1 or 2x2.")] = "2x2",
    as_json: AsJson = False,
) -> None:
    """List each method's name, mode and rate in bits per subcarrier use."""
    from cogradio.flowgraphs.modem.formats import offered_methods

    if antennas.lower() not in ("1x1", "1x2", "2x1", "2x2"):
        raise InputError(f"--antennas must be 1x1, 1x2, 2x1 or 2x2, not {antennas!r}")
    offered = offered_methods(int(antennas[0]), int(antennas[2]))
    if as_json:
        print_json([{"name": m.name, "mode": m.mode, "rate": m.rate} for m in offered])
        return
    print(f"{'name':28}{'mode':13}{'rate':>6}")
    for method in offered:
        print(f"{method.name:28}{method.mode:13}{method.rate:6.2f}")

from pathlib import Path
from typing import Annotated

from typer import Option

from cogradio.cli.options import MOST_REPEATS, Force
from cogradio.cli.outputs import reserved_outputs
from cogradio.flowgraphs.host.output_files import write_whole


def curves(
    frames: Annotated[
        int, Option(min=200, max=MOST_REPEATS, metavar="N", help="Frames for each method.")
    ] = 2000,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Instead of standard output.")
    ] = None,
    force: Force = False,
) -> None:
    """Measure the modem's PSR curves, which the model radio and auto start from."""
    import msgspec

    from cogradio.lab.calibration import measure_curves

    with reserved_outputs([output], force):
        lines = (
            f'"{name}": {msgspec.json.encode(curve).decode()}'
            for name, curve in measure_curves(frames).items()
        )
        text = "{\n" + ",\n".join(lines) + "\n}\n"
        if output is None:
            print(text, end="")
        else:
            write_whole({output: text.encode()})

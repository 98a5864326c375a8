"""GNU Radio's own tools, run so that they find cogradio's blocks.

They run a flowgraph with the Python that runs them, and their scripts name the system's, which
cannot import from a virtual environment.
"""

import importlib.util
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cogradio.engine.errors import RadioError

BLOCKS = Path(__file__).parents[1] / "flowgraphs" / "grc"
Passed = Annotated[list[str] | None, Argument(metavar="ARGS", help="The tool's own arguments.")]


def grc(
    arguments: Passed = None,
    path: Annotated[
        bool, Option("--path", help="Only print the blocks' folder, for GRC_BLOCKS_PATH.")
    ] = False,
) -> None:
    """Open GNU Radio Companion, with cogradio's blocks."""
    if path:
        print(BLOCKS)
        return
    try:
        importlib.import_module("gi").require_version("Gtk", "3.0")
    except (ImportError, ValueError):
        raise RadioError(
            "GNU Radio Companion needs GTK: install Debian's gir1.2-gtk-3.0, or conda-forge's"
            " gnuradio-grc"
        ) from None
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise RadioError(
            "there is no display; 'cogradio grcc -r FILE' runs a flowgraph without one"
        )
    _become("main", arguments or [])


def grcc(arguments: Passed = None) -> None:
    """Compile .grc files that use cogradio's blocks: -o DIR says where to, and -r runs one."""
    _become("compiler", arguments or [])


def _become(tool: str, arguments: list[str]) -> None:
    if not (importlib.util.find_spec("gnuradio") and importlib.util.find_spec("gnuradio.grc")):
        raise RadioError(
            f"{sys.executable} has no GNU Radio Companion: it is in Debian's gnuradio, and in"
            " conda-forge's gnuradio-grc"
        )
    from cogradio.flowgraphs.blocks.runtime import require_gnuradio  # NumPy is slow to import

    require_gnuradio()
    paths = filter(None, (str(BLOCKS), os.environ.get("GRC_BLOCKS_PATH")))
    program = f"import sys; del sys.path[0]; from gnuradio.grc.{tool} import main; sys.exit(main())"
    environment = os.environ | {"GRC_BLOCKS_PATH": os.pathsep.join(paths)}
    os.execve(sys.executable, [sys.executable, "-c", program, *arguments], environment)

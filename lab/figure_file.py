"""Saving a plot, whole or not at all."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from cogradio.flowgraphs.host.output_files import write_whole


def save_figure(figure: Figure, path: Path, dpi: int) -> None:
    """In the format that the name ends in."""
    image = io.BytesIO()
    figure.savefig(image, format=path.suffix.lower().lstrip("."), dpi=dpi)
    write_whole({path: image.getvalue()})

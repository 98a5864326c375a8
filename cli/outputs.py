"""Files that a command is about to write."""

from collections.abc import Iterable
from pathlib import Path

from cogradio.engine.errors import InputError

_PLOT_FORMATS = (".pdf", ".svg", ".png")


def check_outputs(
    outputs: Iterable[Path | None], overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    """Refuse, before anything starts, a file that cannot be written or must not be."""
    taken = dict.fromkeys((path.resolve() for path in inputs), "one of the inputs")
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"cannot write {path}: it is {taken[path.resolve()]}")
        taken[path.resolve()] = "named for two outputs"
        if path.is_dir() or not path.parent.is_dir():
            cause = "it is a folder" if path.is_dir() else "no such folder"
            raise InputError(f"cannot write {path}: {cause}")
        if path.is_file() and path.stat().st_size and not overwrite:
            raise InputError(f"{path} exists; name another file, or overwrite it with --force")


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"cannot plot to {path}: the name must end in {', '.join(_PLOT_FORMATS)}")

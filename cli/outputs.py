"""Files that a command is about to write."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.host.locks import claimed
from cogradio.flowgraphs.host.output_files import is_special

_PLOT_FORMATS = (".pdf", ".svg", ".png")


@contextlib.contextmanager
def reserved_outputs(
    outputs: Sequence[Path | None], overwrite: bool, inputs: Sequence[Path] = ()
) -> Iterator[None]:
    """Check the outputs, and lock other commands out, which also shows that they can be made."""
    check_outputs(outputs, True, inputs)
    with contextlib.ExitStack() as stack:
        for path in outputs:
            if path and not is_special(path):
                stack.enter_context(claimed(path.resolve(), "command"))
        check_outputs(outputs, overwrite)  # only now can nobody else be about to make them
        yield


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
        if path.is_file() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        if path.is_file() and path.stat().st_size and not overwrite:
            raise InputError(f"{path} exists; name another file, or overwrite it with --force")


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"cannot plot to {path}: the name must end in {', '.join(_PLOT_FORMATS)}")

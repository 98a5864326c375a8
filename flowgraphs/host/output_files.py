"""Writing files so that a full disk or a power cut leaves none half-written.

Every `OSError` from here names the file that the user knows.
"""

import contextlib
import os
import stat
from collections.abc import Iterator, Mapping
from io import FileIO
from pathlib import Path

_DESCRIPTOR_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def write_whole(contents: Mapping[Path, bytes], mode: int | None = None) -> None:
    """Write each file beside its place, and move them all there once all are on the disk.

    Without a `mode`, a file that is replaced keeps its own.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            with _naming(path):
                if is_special(path):
                    path.write_bytes(data)
                    continue
                target = Path(os.path.realpath(path))  # a link stays a link
                drafts[target] = target.with_name(f".{target.name[:200]}.draft")
                _write_draft(drafts[target], data, mode or _mode_of(target))
        for target, draft in drafts.items():
            with _naming(target):
                draft.replace(target)
                sync_folder(target.parent)
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def append_whole(file: FileIO, data: bytes | bytearray) -> None:
    """Add all of `data` to an unbuffered file, or none of it."""
    written = 0
    with _naming(Path(str(file.name))):
        try:
            while written < len(data):
                written += file.write(memoryview(data)[written:])
        except OSError:
            if written and file.seekable():
                file.truncate(file.seek(-written, os.SEEK_CUR))
            raise


def is_special(path: Path) -> bool:
    """A device or a pipe, such as /dev/stdout, which is written in place."""
    return path.is_char_device() or path.is_fifo() or path.parent in _DESCRIPTOR_FOLDERS


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _mode_of(path: Path) -> int | None:
    return stat.S_IMODE(path.stat().st_mode) if path.exists() else None


def _write_draft(draft: Path, data: bytes, mode: int | None) -> None:
    draft.unlink(missing_ok=True)  # from a process that was killed
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666)
    with os.fdopen(descriptor, "wb") as file:
        if mode:
            os.fchmod(descriptor, mode)  # whatever the umask
        file.write(data)
        file.flush()
        os.fsync(descriptor)


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None

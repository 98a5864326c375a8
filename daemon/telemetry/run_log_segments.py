"""A service's run log: segments under a total cap, written by a thread of their own.

`link.jsonl` is the newest segment, and `link.000001.jsonl` onward are the earlier ones. Each is a
whole run log, whose header holds the config at its first line.
"""

import contextlib
import errno
import fcntl
import logging
import re
import threading
from collections import deque
from io import FileIO
from pathlib import Path
from typing import Any

import msgspec

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.host.output_files import append_whole

MIN_CAP_BYTES = 100_000
_MARK = b'{"service":true,'  # no file that begins otherwise is ever renamed or deleted
_SEGMENTS = 10  # to a cap
_PERIOD_S = 0.1
_MOST_WAITING_BYTES = 2**24  # behind a disk that has stalled

log = logging.getLogger(__name__)


class _Batch(msgspec.Struct):
    header: dict[str, Any]
    lines: bytearray
    is_new_run: bool = False


class Segments:
    """A context manager, to give to `RunLog` for its file; to several in turn, if need be.

    It raises `InputError` at once for a path that cannot be written, holds anything but a service's
    log, or is another daemon's. After that it neither raises nor waits: what the disk does not take
    is counted in `dropped_lines`, warned of, and noted in the next segment's header.
    """

    def __init__(self, path: Path, cap_bytes: int) -> None:
        if cap_bytes < MIN_CAP_BYTES:
            raise InputError(f"a log's cap must be at least {MIN_CAP_BYTES // 1000} kB")
        self._path = path
        self._cap = cap_bytes
        self._segment_bytes = max(cap_bytes // _SEGMENTS, MIN_CAP_BYTES // 2)  # a header is 12 kB
        self._batch_bytes = min(self._segment_bytes // 4, 2**18)
        self._file: FileIO | None = None
        self._size = self._waiting_bytes = self._noted_lines = self.dropped_lines = 0
        self._must_rotate = True
        self._is_failing = False
        try:
            if path.exists() and not is_segment(path):
                raise InputError(f"{path} exists and is not a service's log; name another file")
            self._closed = deque((each, each.stat().st_size) for each in closed_segments(path))
            self._closed_bytes = sum(size for _, size in self._closed)
            self._open()
        except BlockingIOError:
            raise InputError(f"another daemon is writing {path}") from None
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise InputError(f"cannot write {path}: {error.strerror}") from None
        self._waiting = [_Batch({}, bytearray())]
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, name="run log", daemon=True)
        self._writer.start()

    def __enter__(self) -> "Segments":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._writer.join(timeout=5)

    def begin(self, header: dict[str, Any]) -> None:
        """What follows is a new run."""
        with self._lock:
            self._waiting.append(_Batch(header, bytearray(), is_new_run=True))

    def amend(self, header: dict[str, Any]) -> None:
        """The header for any segment that begins from here on."""
        with self._lock:
            self._waiting.append(_Batch(header, bytearray()))

    def write(self, lines: bytes) -> None:
        with self._lock:
            if self._waiting_bytes > _MOST_WAITING_BYTES:
                self._drop(lines, "the disk is too slow")
                return
            batch = self._waiting[-1]
            if len(batch.lines) + len(lines) > self._batch_bytes:
                self._waiting.append(batch := _Batch(batch.header, bytearray()))
            batch.lines += lines
            self._waiting_bytes += len(lines)

    def _keep_writing(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closing.wait(_PERIOD_S)
            with self._lock:
                batches = self._waiting
                self._waiting_bytes = 0
                self._waiting = [_Batch(batches[-1].header, bytearray())]
                lost_before = self.dropped_lines
            for batch in batches:
                self._must_rotate |= batch.is_new_run
                try:
                    self._store(batch)
                except OSError as error:
                    with self._lock:
                        self._drop(batch.lines, error.strerror)
                    self._must_rotate = True
            self._must_rotate |= lost_before > self._noted_lines  # after the lines before the gap
        if lost := self.dropped_lines - self._noted_lines:
            log.warning(f"{self._path} lacks its last {lost} lines")
        if self._file:
            self._file.close()

    def _drop(self, lines: bytes | bytearray, cause: str | None) -> None:
        self.dropped_lines += lines.count(b"\n")
        if not self._is_failing:
            self._is_failing = True
            log.warning(f"cannot write {self._path}: {cause}; the link runs on without its log")

    def _store(self, batch: _Batch) -> None:
        if not batch.lines:
            return
        data = bytes(batch.lines)
        lost = 0
        if self._must_rotate or self._size + len(data) > self._segment_bytes:
            self._rotate()
            lost = self.dropped_lines - self._noted_lines
            header = {"service": True, **batch.header, "dropped_lines": lost}
            data = msgspec.json.encode(header) + b"\n" + data
        while self._closed and self._closed_bytes + self._size + len(data) > self._cap:
            self._closed[0][0].unlink(missing_ok=True)
            self._closed_bytes -= self._closed.popleft()[1]
        append_whole(self._file or self._open(), data)
        self._size += len(data)
        self._must_rotate = False
        if lost:
            self._noted_lines = self._noted_lines + lost
            self._is_failing = False
            log.warning(f"writing {self._path} again; {lost} lines were dropped")

    def _rotate(self) -> None:
        file = self._file or self._open()
        if not self._size:
            return
        number = max(_numbered(self._path), default=0) + 1
        closed = self._path.with_stem(f"{self._path.stem}.{number:06}")
        with contextlib.suppress(FileNotFoundError):  # somebody has cleared it away
            self._path.rename(closed)
            self._closed.append((closed, self._size))
            self._closed_bytes += self._size
        self._file = None
        self._size = 0
        file.close()

    def _open(self) -> FileIO:
        file = self._path.open("ab", buffering=0)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            file.close()
            raise
        self._file, self._size = file, file.tell()
        return file


def closed_segments(path: Path) -> list[Path]:
    """The segments before `path`, oldest first."""
    return [each for _, each in sorted(_numbered(path).items()) if is_segment(each)]


def _numbered(path: Path) -> dict[int, Path]:
    name = re.compile(rf"{re.escape(path.stem)}\.(\d{{6,}}){re.escape(path.suffix)}")
    return {int(m[1]): each for each in path.parent.iterdir() if (m := name.fullmatch(each.name))}


def is_segment(path: Path) -> bool:
    """A power cut may have left it short, or filled with zeros."""
    if not path.is_file():
        return False
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        return _MARK.startswith(file.read(len(_MARK)).rstrip(b"\0"))
    return False

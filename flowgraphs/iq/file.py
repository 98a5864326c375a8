"""IQ samples on disk, in any number format."""

import hashlib
import logging
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np

from cogradio.engine.errors import InputError

log = logging.getLogger(__name__)

INT24 = np.dtype([("low", "<u2"), ("high", "i1")])  # NumPy has none of its own


@dataclass
class IqFile:
    """Read piece by piece, and never mapped: mapped pages would count as the process's memory."""

    path: Path
    stream: IO[bytes]
    size: int  # bytes of samples
    component: np.dtype  # of I or Q
    zero: float = 0  # the value that stands for no signal
    antennas: int = 1
    sample_rate: float = 0  # 0 if unknown
    tunings: list[tuple[int, float | None]] = field(default_factory=lambda: [(0, None)])
    headers: list[tuple[int, int]] = field(default_factory=list)  # (sample, all bytes to skip)
    described: int = 0  # samples that the metadata speaks of
    sha512: str | None = None
    notes: list[str] = field(default_factory=list)  # for the user, once the samples are used

    def __post_init__(self) -> None:
        self.sample_bytes = 2 * self.component.itemsize * self.antennas
        self.count = self.size // self.sample_bytes
        self.step = 0.0 if self.component.kind == "f" else 2.0 ** (1 - 8 * self.component.itemsize)

    def read(self, start: int, count: int) -> np.ndarray:
        """Samples [antenna, time] with a full scale of 1, and zeros after the end of the file."""
        samples = np.empty((self.antennas, count), np.complex64)
        self.read_into(start, samples)
        return samples

    def read_into(self, start: int, samples: np.ndarray) -> None:
        count = min(max(self.count - start, 0), samples.shape[1])
        samples[:, count:] = 0
        stored = self._stored(start, start + count)
        zero = self.zero
        if zero > 2**24:  # too large for float32 to subtract exactly
            stored = stored - float(zero)
            zero = 0
        for antenna, stream in enumerate(samples):
            parts = stream[:count].view(np.float32).reshape(-1, 2)
            parts[:] = stored[:, antenna]
            if zero:
                parts -= zero
            if self.step:
                parts *= self.step

    def _stored(self, start: int, stop: int) -> np.ndarray:
        """[time, antenna, (I, Q)] as in the file, less the headers between captures."""
        data = []
        while start < stop:
            n = bisect_right(self.headers, start, key=lambda header: header[0])
            end = min(stop, self.headers[n][0]) if n < len(self.headers) else stop
            self.stream.seek(start * self.sample_bytes + (self.headers[n - 1][1] if n else 0))
            data.append(self.stream.read(size := (end - start) * self.sample_bytes))
            if len(data[-1]) < size:
                raise InputError(f"{self.path} was truncated while it was being read")
            start = end
        stored = np.frombuffer(b"".join(data), self.component).reshape(-1, self.antennas, 2)
        if self.component == INT24:
            return stored["high"].astype(np.int32) << 16 | stored["low"]
        return stored

    def log_notes(self) -> None:
        for note in self.notes:
            log.warning(note)

    def check_length(self) -> None:
        if self.size % self.sample_bytes:
            raise InputError(
                f"{self.path} is truncated, or of another format: {self.size} bytes are not a"
                f" whole number of {self.sample_bytes}-byte samples"
            )
        if self.described > self.count:
            raise InputError(
                f"{self.path} is truncated: its metadata describes {self.described} samples,"
                f" and it holds {self.count}"
            )

    def check_digest(self, progress: Callable[[str, float], None]) -> None:
        if not self.sha512:
            return
        digest = hashlib.sha512()
        self.stream.seek(0)
        while block := self.stream.read(2**22):
            digest.update(block)
            progress("checksum", self.stream.tell() / self.size)
        if digest.hexdigest() != self.sha512.lower():
            raise InputError(f"{self.path} is truncated or altered: core:sha512 does not match")

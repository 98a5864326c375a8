"""SigMF recordings, with one channel for each antenna."""

import warnings
from pathlib import Path

import numpy as np

from cogradio.engine.errors import InputError


def recording_files(path: Path) -> tuple[Path, Path]:
    """The metadata and data files of a recording that is named by either, or by their stem."""
    stem = str(path.with_suffix("") if path.suffix.startswith(".sigmf") else path)
    return Path(stem + ".sigmf-meta").resolve(), Path(stem + ".sigmf-data").resolve()


class RecordingReader:
    def __init__(self, path: Path) -> None:
        import sigmf  # slow to import, and most runs have no recording

        meta, _ = recording_files(path)
        source = path if path.suffix == ".sigmf" and path.exists() else meta
        if not source.exists():
            raise InputError(f"radio.input: there is no {source}")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._file = sigmf.fromfile(str(source), skip_checksum=True)
            self._file.read_samples(0, 1)
            self.antennas = int(self._file.get_global_field("core:num_channels", 1))
            self.sample_rate = float(self._file.get_global_field("core:sample_rate") or 0)
        except Exception as error:  # the library raises whatever its JSON and NumPy calls do
            raise InputError(
                f"radio.input: {source} is not a usable SigMF recording: {error}"
            ) from None
        if not self._file.is_complex_data or self.antennas not in (1, 2):
            raise InputError(
                f"radio.input: {source} must hold complex samples on one or two channels"
            )
        self.remaining: int = self._file.sample_count

    def read(self, count: int) -> np.ndarray:
        """The next samples [antenna, time], and zeros after the end."""
        samples = np.zeros((self.antennas, count), np.complex64)
        if taken := min(count, self.remaining):
            start = self._file.sample_count - self.remaining
            samples[:, :taken] = self._file.read_samples(start, taken).reshape(taken, -1).T
            self.remaining -= taken
        return samples


class RecordingWriter:
    """Writes the metadata first, so that a run which is killed leaves a recording that opens."""

    def __init__(
        self, path: Path, antennas: int, sample_rate: float, frequency: float | None
    ) -> None:
        import sigmf

        meta, data = recording_files(path)
        description = sigmf.SigMFFile(
            global_info={
                "core:datatype": "cf32_le",
                "core:sample_rate": sample_rate,
                "core:num_channels": antennas,
                "core:recorder": "cogradio",
            }
        )
        description.add_capture(0, {} if frequency is None else {"core:frequency": frequency})
        try:
            self._data = data.open("wb")
            meta.write_text(description.dumps())
        except OSError as error:
            raise InputError(f"cannot write {error.filename}: {error.strerror}") from None

    def write(self, samples: np.ndarray) -> None:
        self._data.write(samples.T.tobytes())
        self._data.flush()

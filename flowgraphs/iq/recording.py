"""SigMF recordings, with one channel for each antenna."""

import json
import tarfile
import warnings
import zipfile
from io import FileIO
from pathlib import Path
from typing import IO, Any

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.host.output_files import append_whole, write_whole
from cogradio.flowgraphs.iq.file import IqFile

ARCHIVES = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")


def recording_files(path: Path) -> tuple[Path, Path]:
    """The metadata and data files of a recording that is named by either, or by their stem."""
    stem = str(path.with_suffix("") if path.suffix.startswith(".sigmf") else path)
    return Path(stem + ".sigmf-meta").resolve(), Path(stem + ".sigmf-data").resolve()


def open_sigmf(path: Path) -> IqFile:
    """An archive, or a pair that is named by either file or by their stem."""
    archived = path.name.lower().endswith(ARCHIVES) and path.exists()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _describe(*(_open_archive(path) if archived else _open_pair(path)))
    except InputError:
        raise
    except Exception as error:  # the library raises whatever its JSON and NumPy calls do
        raise InputError(f"{path} is not a usable SigMF recording: {error}") from None


def _open_pair(path: Path) -> tuple[Path, Any, IO[bytes], int]:
    from sigmf.sigmffile import get_dataset_filename_from_metadata

    meta, data = recording_files(path)
    if not meta.exists():
        half = f", the metadata half of {data.name}" if data.exists() else ""
        raise InputError(f"there is no {meta}{half}")
    try:
        metadata = json.loads(meta.read_bytes())
    except ValueError as error:
        raise InputError(f"{meta} is truncated, or not JSON: {error}") from None
    if not data.exists() or "core:dataset" in metadata["global"]:
        if not (named := get_dataset_filename_from_metadata(meta, metadata)):
            raise InputError(f"there is no {data}, the data half of {meta.name}")
        data = Path(named)
    return data, metadata, data.open("rb"), data.stat().st_size


def _open_archive(path: Path) -> tuple[Path, Any, IO[bytes], int]:
    """The library would unpack a compressed archive into memory, so members are streamed here."""
    extract: Any
    try:
        if path.suffix.lower() == ".zip":
            zipped = zipfile.ZipFile(path)
            sizes = {m.filename: m.file_size for m in zipped.infolist()}
            extract = zipped.open
        else:
            tar = tarfile.open(path)  # noqa: SIM115
            sizes = {m.name: m.size for m in tar if m.isfile()}
            extract = tar.extractfile
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise InputError(f"{path} is truncated, or not an archive: {error}") from None
    metas = [name for name in sizes if name.endswith(".sigmf-meta") and "/._" not in f"/{name}"]
    if len(metas) != 1:
        raise InputError(f"{path} must hold one .sigmf-meta file, not {len(metas)}")
    metadata = json.load(extract(metas[0]))
    data = metas[0].removesuffix("meta") + "data"
    if data not in sizes and "core:dataset" in metadata["global"]:
        data = str(Path(data).with_name(metadata["global"]["core:dataset"]))
    if data not in sizes:
        raise InputError(f"{path} lacks {data}, the data half of its recording")
    return path, metadata, extract(data), sizes[data]


def _describe(path: Path, metadata: Any, stream: IO[bytes], size: int) -> IqFile:
    from sigmf.sigmffile import SigMFFile, dtype_info  # slow to import, and seldom needed

    description = SigMFFile(metadata)
    value = description.get_global_field
    kind = dtype_info(value("core:datatype"))
    if not kind["is_complex"]:
        raise InputError(f"{path} must hold complex samples, not {value('core:datatype')}")
    captures = description.get_captures() or [{}]
    # Indices count from core:offset, though some writers count from the start of the file.
    offset = min(value("core:offset") or 0, captures[0].get("core:sample_start", 0))
    tunings: list[tuple[int, float | None]] = []
    headers = []
    skipped = 0
    for capture in captures:
        start = int(capture.get("core:sample_start", 0) - offset) if tunings else 0
        if (center := capture.get("core:frequency")) is not None:
            center = float(center)
        if not tunings or center not in (None, tunings[-1][1]):
            tunings.append((start, center))
        if header := int(capture.get("core:header_bytes", 0)):
            headers.append((start, skipped := skipped + header))
    described = max(
        part.get("core:sample_start", 0) + part.get("core:sample_count", 0)
        for part in (*captures, *metadata.get("annotations", ()))
    )
    size -= skipped + int(value("core:trailing_bytes") or 0)
    antennas = int(value("core:num_channels") or 1)
    rate = float(value("core:sample_rate") or 0)
    if size <= 0:
        raise ValueError("it is empty")
    if antennas < 1 or not 0 <= rate < np.inf:
        raise ValueError("core:num_channels and core:sample_rate must be positive")
    return IqFile(
        path, stream, size, kind["component_dtype"],
        2 ** (8 * kind["component_size"] - 1) if kind["is_unsigned"] else 0,
        antennas, rate, tunings, headers, described - offset, value("core:sha512"),
    )  # fmt: skip


class RecordingReader:
    """Reads a SigMF file's IQ samples in order, for one or two antennas."""

    def __init__(self, path: Path) -> None:
        try:
            self._file = open_sigmf(path)
        except InputError as error:
            raise InputError(f"radio.input: {error}") from None
        self.antennas = self._file.antennas
        self.sample_rate = self._file.sample_rate
        if self.antennas > 2:
            raise InputError(
                f"radio.input: {path} must hold complex samples on one or two channels"
            )
        self.remaining = self._file.count

    def read(self, count: int) -> np.ndarray:
        """The next samples [antenna, time], and zeros after the end."""
        samples = self._file.read(self._file.count - self.remaining, count)
        self.remaining = max(self.remaining - count, 0)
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
            write_whole({meta: description.dumps().encode()})
            self._data = FileIO(data, "w")
        except OSError as error:
            raise InputError(f"cannot write {error.filename}: {error.strerror}") from None

    def write(self, samples: np.ndarray) -> None:
        append_whole(self._data, samples.T.tobytes())

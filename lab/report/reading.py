"""A run log's lines in order, through all its segments."""

import codecs
import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from cogradio.daemon.telemetry.run_log import FORMAT_VERSION
from cogradio.daemon.telemetry.run_log_segments import closed_segments, is_segment
from cogradio.engine.errors import InputError
from cogradio.engine.vocabulary import Curve, Index, Outcome

_MOST_HEADER_BYTES = 2**24
_DAMAGE = (msgspec.DecodeError, UnicodeError)


class Method(Struct):
    """Describes a transmission method as a run log's header lists it."""

    name: str
    mode: str
    rate: float
    order: int = 0
    curve: Curve | None = None


class Header(Struct):
    """Holds the config, software versions and methods from the first line of a run log."""

    format: Literal["cogradio-run-log"]
    format_version: int = FORMAT_VERSION
    config: dict[str, Any] = {}
    software: dict[str, Any] = {}
    seed: int | None = None
    start: str = "cold"
    started: str | None = None  # the same in each segment of a run
    methods: tuple[Method, ...] = ()
    service: bool = False
    dropped_lines: int = 0


class Sensed(Struct, gc=False):
    """Records whether one channel was read as idle in a logged slot."""

    channel: Index
    idle: bool


class Line(Struct, gc=False):
    """Holds the fields that a report needs from one logged frame or silent slot."""

    slot: int
    time_s: Annotated[float, Meta(ge=-1e12, le=1e12)]
    utc: str = ""
    channel: int = 0
    frequency_hz: float = 0.0
    method: str | None = None
    outcome: Outcome | None = None
    payload_bytes: int | None = None
    snr_db: float | None = None
    readings: tuple[Sensed, ...] = ()
    linked: bool | None = None
    changes: dict[str, Any] | None = None
    notices: tuple[str, ...] = ()


Kind = TypeVar("Kind", bound=Line)

_decode_header = msgspec.json.Decoder(Header, strict=False).decode


def read_log(path: Path, kind: type[Kind]) -> Iterator[Header | Kind | None]:
    """None stands for a line that is damaged or cut short."""
    decode = msgspec.json.Decoder(kind, strict=False).decode
    try:
        for file in _segments(path):
            first = file.readline(_MOST_HEADER_BYTES).removeprefix(codecs.BOM_UTF8)
            try:
                _decode_header(first)
            except _DAMAGE as error:
                if not is_segment(Path(file.name)):
                    raise InputError(f"{path} is not a run log: in its header, {error}") from None
            for text in itertools.chain([first], file):
                try:
                    yield decode(text)
                except _DAMAGE:
                    if text.strip():
                        yield _header(text)
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from None


def _segments(path: Path) -> Iterator[BinaryIO]:
    """The newest is opened first, since a running daemon may rename it and delete the oldest."""
    with path.open("rb") as newest:
        for each in closed_segments(path) if is_segment(path) else ():
            with contextlib.suppress(FileNotFoundError), each.open("rb") as file:
                if os.path.sameopenfile(file.fileno(), newest.fileno()):
                    break
                yield file
        yield newest


def _header(text: bytes) -> Header | None:
    try:
        header = _decode_header(text)
    except _DAMAGE:
        return None
    if header.format_version > FORMAT_VERSION:
        raise InputError(f"a run log of format {header.format_version} needs a newer cogradio")
    return header

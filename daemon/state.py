"""The state file: a NumPy .npz of plain arrays, one of which, `header`, is UTF-8 JSON.

Every later release must open version 1.
"""

import io
import time
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from cogradio.flowgraphs.host.output_files import write_whole

FORMAT = "cogradio-state"
VERSION = 1
MAX_BYTES = 2**28  # unpacked


class Moment(Struct, frozen=True):
    """A time that no setting of the wall clock moves."""

    boot: str
    uptime_s: float

    @classmethod
    def now(cls) -> "Moment":
        boot = Path("/proc/sys/kernel/random/boot_id")
        name = boot.read_text().strip() if boot.exists() else ""
        return cls(name, time.clock_gettime(time.CLOCK_BOOTTIME))

    def age_s(self) -> float:
        """Nothing tells how long a machine was off, so over a reboot it is taken to be for ever."""
        now = Moment.now()
        is_same_boot = self.boot and self.boot == now.boot and self.uptime_s <= now.uptime_s
        return now.uptime_s - self.uptime_s if is_same_boot else float("inf")


class _Label(Struct, frozen=True):
    format: str
    version: int


class Header(_Label, frozen=True):
    """Records which radio a state file was learned on, from how many slots, and when."""

    radio: dict[str, str]  # what it was learned on
    slots: int  # that it was learned from, over all runs
    saved: Moment


class State(NamedTuple):
    """Holds a state file's contents: the header, and the arrays that the engine learned."""

    header: Header
    arrays: dict[str, np.ndarray]  # named link/… and spectrum/…

    @classmethod
    def of(cls, radio: dict[str, str], slots: int, arrays: dict[str, np.ndarray]) -> "State":
        return cls(Header(FORMAT, VERSION, radio, slots, Moment.now()), arrays)


def write_state(path: Path, state: State) -> None:
    """After a power cut at any moment, `path` is the old file or the new one, and whole."""
    header = np.frombuffer(msgspec.json.encode(state.header), np.uint8)
    packed = io.BytesIO()
    arrays: dict[str, Any] = {"header": header, **state.arrays}
    np.savez_compressed(packed, **arrays)
    write_whole({path: packed.getvalue()})


def read_state(path: Path) -> State:
    """Raises `OSError` if it cannot be opened, and `ValueError` for whatever is wrong inside."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_BYTES // 2**20} MiB")
                if spoilt := archive.testzip():
                    raise ValueError(f"{spoilt} fails its checksum")
            file.seek(0)
            arrays = dict(np.load(file, allow_pickle=False))
            header = arrays.pop("header").tobytes()
            label = msgspec.json.decode(header, type=_Label)
        except Exception as error:  # zipfile, zlib and NumPy have a dozen kinds between them
            raise ValueError(f"it is damaged, or is no state file ({error})") from None
    if label != _Label(FORMAT, VERSION):
        raise ValueError(f"it is {label.format} {label.version}, and this release reads {VERSION}")
    try:
        return State(msgspec.json.decode(header, type=Header), arrays)
    except msgspec.DecodeError as error:
        raise ValueError(f"its header is damaged ({error})") from None

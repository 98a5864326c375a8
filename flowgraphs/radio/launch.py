"""What a radio process is started with."""

import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from cogradio.flowgraphs.radio.setup import RadioSetup


class Launch(Struct, frozen=True):
    """Passes a new radio process its setup and socket endpoints as one line of JSON."""

    setup: RadioSetup
    endpoint: str
    publish: str
    scratch: str  # a private folder, which the radio removes as it ends
    curve_keys: Path | None = None

    def to_line(self) -> bytes:
        # Unlike msgspec's, the standard encoder keeps a path that is not UTF-8.
        return json.dumps(msgspec.to_builtins(self, enc_hook=str)).encode() + b"\n"

    @classmethod
    def from_line(cls, line: bytes) -> "Launch":
        return msgspec.convert(json.loads(line), cls, dec_hook=_to_path)


def _to_path(_: type, text: Any) -> Path:
    return Path(text)

"""Where compiled kernels are kept: in the user's cache folder, never beside their source.

numba's own cache notices a change to a kernel's file only, so after an upgrade it would go on
running the old code of a callee from another file. It also refuses to read a folder that it cannot
write, and fails on a file that was cut short.

numba has no public way to store compiled code, so `pyproject.toml` bounds its version.
"""

import hashlib
import logging
import os
import pickle
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import serialize
from numba.core.compiler import CompileResult

_IMPORT = re.compile(r"^from (cogradio[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_BYTES = hashlib.sha256().digest_size

log = logging.getLogger(__name__)


class KernelCache:
    """One kernel's machine code, with a file for each signature. numba's dispatcher calls it.

    A file that fails its checksum counts as missing, so it is compiled and written again.
    """

    def __init__(self, function: Any) -> None:
        self._function = function

    @property
    def cache_path(self) -> Path:
        return _home() / _fingerprint(self._function.__module__)

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        context.refresh()
        try:
            stored = self._file(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum = stored[:_CHECKSUM_BYTES]
        code = stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        if compiled.library.has_dynamic_globals:
            return  # it holds addresses of this process
        code = serialize.dumps(compiled._reduce())
        file = self._file(signature, compiled.codegen)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(hashlib.sha256(code).digest() + code)
        except OSError as error:
            _warn_once(error.strerror)

    def _file(self, signature: Any, codegen: Any) -> Path:
        processor = codegen.magic_tuple()
        variant = _digest(f"{signature} {processor} {sys.implementation.cache_tag}")
        return self.cache_path / f"{self._function.__qualname__}.{variant}"


@cache
def _warn_once(reason: str) -> None:
    log.warning(
        f"compiled kernels cannot be kept in {_home()} ({reason}), so every start compiles them;"
        " set XDG_CACHE_HOME to a folder that can be written"
    )


def _home() -> Path:
    home = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(home), "cogradio")  # noqa: PTH111 - Path's raises with no home


@cache
def _fingerprint(module: str) -> str:
    """A digest of a module's source, of all that it imports from cogradio, and of the compiler."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    for package, names in _IMPORT.findall(source):
        candidates = [package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
        source += "".join(_fingerprint(each) for each in candidates if each in sys.modules)
    return _digest(f"{numba.__version__} {np.__version__} {source}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]

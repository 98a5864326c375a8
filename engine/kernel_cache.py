"""Where compiled kernels are kept: in the user's cache folder, never beside their source.

numba's own cache notices a change to a kernel's file only, so after an upgrade it would go on
running the old code of a callee from another file. It also refuses to read a folder that it cannot
write.
"""

import hashlib
import logging
import os
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching

_IMPORT = re.compile(r"^from (cogradio[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

log = logging.getLogger(__name__)


class _Locator(caching._CacheLocator):
    def __init__(self, function: Any) -> None:
        self._function, self._py_file = function, function.__code__.co_filename

    @classmethod
    def from_function(cls, function: Any, _file: str) -> "_Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(_home() / self.get_source_stamp())

    def get_source_stamp(self) -> str:
        return _fingerprint(self._function.__module__)

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)


class KernelCache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):  # noqa: N801
        _locator_classes = (_Locator,)

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except OSError:
            return None

    def save_overload(self, *entry: Any) -> None:
        try:
            super().save_overload(*entry)
        except OSError as error:
            _warn_once(error.strerror)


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
    return hashlib.sha256(f"{numba.__version__} {np.__version__} {source}".encode()).hexdigest()[
        :16
    ]

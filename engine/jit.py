"""The decorator that every compiled kernel uses."""

import hashlib
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import numba
import numpy as np

Arrays = tuple[np.ndarray, ...]
Function = TypeVar("Function", bound=Callable[..., object])

# Everything but "no NaN" and "no infinity": a recording may hold either.
FAST_MATH = ("afn", "arcp", "contract", "nsz", "reassoc")
_IMPORT = re.compile(r"^from (cogradio[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk."""
    compile_lazily = numba.njit(
        cache=True, nogil=True, fastmath=set(FAST_MATH), error_model="numpy"
    )
    default_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(function.__module__)
    try:
        compiled = compile_lazily(function)
    finally:
        numba.config.CACHE_DIR = default_folder

    # Left alone, numba compiles a callee anew for each constant that it is passed.
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return compiled


@cache
def _cache_folder(module: str) -> str:
    home = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return str(Path(home).expanduser() / "cogradio" / _fingerprint(module)[:16])


@cache
def _fingerprint(module: str) -> str:
    """A digest of a module's source and of all that it imports from cogradio.

    numba notices a change to a kernel's own file only, so after an upgrade it would go on running
    the old code of a callee, or an old constant, from another file.
    """
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    for package, names in _IMPORT.findall(source):
        candidates = [package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
        source += "".join(_fingerprint(each) for each in candidates if each in sys.modules)
    return hashlib.sha256(source.encode()).hexdigest()

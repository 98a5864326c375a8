"""The decorator that every compiled kernel uses."""

import hashlib
import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# Everything but "no NaN" and "no infinity": a recording may hold either.
FAST_MATH = ("afn", "arcp", "contract", "nsz", "reassoc")
_CALLED_FOLDERS = {"air": ("model", "modem"), "model": ("modem",)}


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk."""
    compile_lazily = numba.njit(
        cache=True, nogil=True, fastmath=set(FAST_MATH), error_model="numpy"
    )
    default_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent)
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
def _cache_folder(package: Path) -> str:
    """A folder named after the sources that a package's kernels can include.

    numba notices a change to a kernel's own file only, so it would go on running the old code of
    a callee from another file.
    """
    here = Path(__file__).parent
    folders = {package, *(package.parent / name for name in _CALLED_FOLDERS.get(package.name, ()))}
    sources = [
        here / "jit.py",
        here / "lanes.py",
        *sorted(path for folder in folders for path in folder.glob("*.py")),
    ]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    home = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return str(Path(home).expanduser() / "cogradio" / digest[:16])

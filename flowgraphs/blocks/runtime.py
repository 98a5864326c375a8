"""Importing GNU Radio, or saying in one line why it does not import."""

import contextlib
import importlib
import io
import sys

import numpy as np

from cogradio.engine.errors import RadioError


def require_gnuradio() -> None:
    complaints = io.StringIO()  # NumPy prints a page for each binding that it refuses
    try:
        with contextlib.redirect_stderr(complaints):
            importlib.import_module("gnuradio.gr")
    except ImportError as error:
        if "NumPy 1" in complaints.getvalue():
            cause = (
                f"it was built for NumPy 1, and this environment has {np.__version__}. Run:"
                f" {sys.executable} -m pip install 'numpy<2'"
            )
        elif error.name == "gnuradio":
            cause = (
                "it is not installed, or this virtual environment was made without"
                " --system-site-packages"
            )
        else:
            cause = str(error)
        raise RadioError(
            f"GNU Radio 3.10 does not import in {sys.executable}: {cause};"
            " 'profile: model' runs without it"
        ) from None

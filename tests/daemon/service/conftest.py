import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def folder(monkeypatch):
    """Short, for a socket's sake. A daemon's own files go there too."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("COGRADIO_RUNTIME_DIR", "XDG_STATE_HOME"):
            monkeypatch.setenv(name, folder)
        yield Path(folder)

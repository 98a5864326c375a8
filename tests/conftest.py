import subprocess

import pytest
from support import COGRADIO

from cogradio.flowgraphs.devices.access import forbid_radios

forbid_radios()


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "link.yaml"
    path.write_text("radio:\n  profile: loopback\n")
    return path


@pytest.fixture
def start():
    """Starts cogradio commands in the background, and ends those that a test leaves running."""
    processes = []

    def start(*arguments):
        command = [*COGRADIO, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen(command, text=True, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()

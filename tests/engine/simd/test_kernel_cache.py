import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
from cogradio.flowgraphs.modem.framing import streams_of
print(streams_of(3), sum(streams_of.stats.cache_hits.values()))
"""
# As on a read-only file system, which binds root too.
READ_ONLY = """
import errno, sys
def refuse(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & 3):
        raise OSError(errno.EROFS, "Read-only file system")
sys.addaudithook(refuse)
"""


def run(program, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(cache)}
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_kernels_run_where_nothing_can_be_written_and_load_from_a_cache_made_earlier(tmp_path):
    unkept = run(READ_ONLY + PROGRAM, tmp_path)
    assert unkept.stdout.split() == ["2", "0"]
    assert f"cannot be kept in {tmp_path}/cogradio (Read-only file system)" in unkept.stderr
    assert run(PROGRAM, tmp_path).stdout.split() == ["2", "0"]
    loaded = run(READ_ONLY + PROGRAM, tmp_path)
    assert (loaded.stdout.split(), loaded.stderr) == (["2", "1"], "")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-2000] + bytes(1000) + data[-1000:],
    ],
    ids=["empty", "cut", "hole"],
)
def test_a_damaged_kernel_is_compiled_and_stored_again(tmp_path, spoil):
    run(PROGRAM, tmp_path)
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        file.write_bytes(spoil(file.read_bytes()))
    assert run(PROGRAM, tmp_path).stdout.split() == ["2", "0"]
    assert run(PROGRAM, tmp_path).stdout.split() == ["2", "1"]

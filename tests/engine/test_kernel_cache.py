import os
import subprocess
import sys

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

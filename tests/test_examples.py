"""The example scripts, each without the packages that it claims not to need."""

import ast
import subprocess
import sys

import zmq
from support import ROOT, plan, wait_for

from cogradio.engine.vocabulary import FrameResult, Measurements, Reading, Report
from cogradio.flowgraphs.transport.publisher import Publisher


def without(packages, script, *arguments):
    program = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({packages!r})); del sys.argv[0];"
        " runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    return [sys.executable, "-c", program, ROOT / "examples" / script, *arguments]


def test_the_engine_is_a_library_without_gnu_radio():
    command = without(["gnuradio", "pmt", "zmq", "cogradio.daemon"], "library.py")
    lines = subprocess.check_output(command, text=True, timeout=300).splitlines()
    favourites = [line.replace(",", "").split()[2:4] for line in lines]
    assert [name for _, name in favourites] == ["16qam", "bpsk", "qpsk"]
    assert all(int(count) > 400 for count, _ in favourites)


def test_the_listener_needs_only_pyzmq_and_msgspec(tmp_path):
    address = f"ipc://{tmp_path}/stream"
    command = without(["cogradio", "gnuradio", "pmt", "numpy"], "listen.py", address)
    with (
        zmq.Context() as context,
        context.socket(zmq.XPUB) as stream,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listener,
    ):
        try:
            stream.bind(address)
            wait_for(lambda: stream.poll(0), 60)  # it has subscribed
            result = FrameResult(4, 0.5, 4, 0, 0, 100, "nack", Measurements(7.5))
            report = Report(4, 0.5, 0.001, (Reading(0, -60.0, True),), results=(result,))
            Publisher(stream, plan().setup.capabilities).publish_report(report)
            lines = [listener.stdout.readline().split(" ", 1) for _ in range(3)]
        finally:
            listener.kill()
    heard = {topic: ast.literal_eval(body) for topic, body in lines}
    assert heard["energy"]["energy_db"] == -60
    assert heard["snr"]["snr_db"] == 7.5
    assert heard["outcome"]["outcome"] == "nack"

"""What iperf3 gets over the link, beside the goodput of the frames that carried it."""

import json
import shutil
import subprocess
import time
from datetime import datetime

from cogradio.engine.errors import RadioError
from cogradio.lab.bench.harness.pair import Host, linked_pair
from cogradio.lab.bench.harness.result import Row

_SECONDS = 30
_SECTIONS = {
    "spectrum": {"channels": [905e6, 910e6, 915e6]},
    "scenario": {
        "snr_db": 25,
        "doppler_hz": 1,
        "primaries": [{"p01": 0.05, "p11": 0.97, "snr_db": 20}] * 3,
    },
    "traffic": "saturate",  # so that room which TCP leaves unused counts against it
}


def measure() -> list[Row]:
    if not shutil.which("iperf3"):
        raise RadioError("the ip benchmark needs iperf3")
    rows = []
    with linked_pair(**_SECTIONS) as (sender, receiver):
        for name, flags, target in (("udp", ["-u", "-b", "12M"], 0.85), ("tcp", [], 0.7)):
            ours, frames = _transfer(sender, receiver, flags)
            rows.append(Row.more(f"ip-{name}", ours, frames, target, "Mbit per radio second"))
    return rows


def _transfer(sender: Host, receiver: Host, flags: list[str]) -> tuple[float, float]:
    """The goodput at the receiving program, and that of the sender's frames over the same time."""
    server = receiver.start("iperf3", "-s", "-1", "-J", "-i", "0.1", stdout=subprocess.PIPE)
    time.sleep(0.5)
    client = sender.start(
        "iperf3", "-c", receiver.ip, "-t", _SECONDS, *flags, stdout=subprocess.DEVNULL
    )
    result = json.loads(server.communicate(timeout=4 * _SECONDS)[0])
    ended = time.time()
    client.wait()
    if "error" in result:
        raise RadioError(f"iperf3: {result['error']}")
    intervals = [interval["sum"] for interval in result["intervals"]]
    began = ended - intervals[-1]["end"]
    time.sleep(1)  # for the log
    lines = (json.loads(line) for line in sender.log.read_text().split("\n")[1:-1])
    slots = [line for line in lines if began <= _posix(line["utc"]) <= ended]
    radio_s = slots[-1]["time_s"] - slots[0]["time_s"]
    carried = sum(line["payload_bytes"] for line in slots if line["outcome"] == "ack")
    return 8e-6 * sum(each["bytes"] for each in intervals) / radio_s, 8e-6 * carried / radio_s


def _posix(utc: str) -> float:
    return datetime.fromisoformat(utc.replace("Z", "+00:00")).timestamp()

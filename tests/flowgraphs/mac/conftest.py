import queue
import tempfile
import threading
from pathlib import Path

import pytest
from support import Recorder, plan

from cogradio.daemon.cycle import Cycle
from cogradio.daemon.telemetry.score import Score
from cogradio.flowgraphs.radio.peer_station import PeerStation
from cogradio.flowgraphs.sim.shared_air import SharedAir


class Node:
    """A station on the shared air, and a daemon on a thread."""

    start_s = property(lambda self: self.station.time_s)

    def __init__(self, planned):
        self.plan, self._reports = planned, queue.SimpleQueue()
        self.seen, self.notices = Recorder(), []
        self.station = PeerStation(planned.setup, self._reports.put)
        self.capabilities, self.score = self.station.capabilities, Score(self.station.capabilities)
        self.submit, self.settle, self._daemon = self.station.submit, self.station.settle, None

    def next_report(self):
        while True:
            self.station.step()
            self.station.heartbeat()
            try:
                return self._reports.get(timeout=0.1)
            except queue.Empty:
                pass

    def run(self):
        self.cycle = Cycle(self.plan.config, self, 0, self.notices.append)
        self._daemon = threading.Thread(target=self.cycle.run, args=([self.score, self.seen],))
        self._daemon.start()
        return self

    def until(self, condition, radio_s=60):
        """The radio time at which the condition was found to hold."""
        deadline_s = self.station.time_s + radio_s
        while not condition():
            self.station.step()
            assert self.station.time_s < deadline_s
            assert self._daemon is None or self._daemon.is_alive()
            threading.Event().wait(0.005)
        return self.station.time_s

    def wait(self, radio_s):
        end_s = self.station.time_s + radio_s
        self.until(lambda: self.station.time_s > end_s, radio_s + 60)

    def is_linked(self):
        return bool(self.seen.reports) and getattr(self.seen.reports[-1].peering, "linked", False)

    def acks_s(self):
        return [result.time_s for result in self.seen.results if result.outcome == "ack"]

    def stop_daemon(self):
        if self._daemon:
            self.cycle.stop()
            self._daemon = self._daemon.join()

    def close(self):
        self.stop_daemon()
        self.station.close()


@pytest.fixture
def bursts(monkeypatch):
    """All that reaches the air: (address, start in seconds, seconds, frequency)."""
    sent, send = [], SharedAir.send

    def spy(self, start, frequency_hz, burst):
        rate = self._settings.device.sample_rate
        sent.append((self._address, start / rate, burst.shape[1] / rate, frequency_hz))
        send(self, start, frequency_hz, burst)

    monkeypatch.setattr(SharedAir, "send", spy)
    return sent


@pytest.fixture
def node():
    nodes = []
    with tempfile.TemporaryDirectory() as folder:  # short, for a socket's sake

        def node(address, *overrides):
            place = f"radio.air={Path(folder, 'air')}", f"radio.address={address}"
            nodes.append(
                Node(plan("radio.profile=air", "radio.sample_rate=1M", *place, *overrides))
            )
            return nodes[-1]

        node.folder = Path(folder)
        yield node
        for each in nodes:
            each.close()

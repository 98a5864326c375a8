"""The bridge, between PMT messages and the daemon's own client."""

import contextlib
import itertools
import math
import stat
import time
from pathlib import Path

import numpy as np
import pmt
import pytest
import zmq
from support import plan, wait_for

from cogradio.daemon.radio.client import RadioClient
from cogradio.engine.errors import InputError
from cogradio.engine.vocabulary import Capabilities, Choice, Curve, Grant, Method
from cogradio.flowgraphs.grc.bridge import Bridge
from cogradio.flowgraphs.grc.gate import Gate, GateSettings
from cogradio.flowgraphs.grc.methods import read_methods

METHODS = [("bpsk", 1), ("qpsk", 2), ("16qam", 4)]
LONG_TIMEOUTS = {"timeout_s": 100, "max_wait_s": 100}


class Daemon:
    """It gives one grant at a time, and keeps the results."""

    def __init__(self, endpoint):
        self._context, self._slots, self.results = zmq.Context(), itertools.count(), []
        self.radio = RadioClient(self._context.socket(zmq.DEALER), endpoint, 60, 60, lambda: None)

    def slot(self, method=0, expires_s=math.inf, threshold_db=None):
        choices = (Choice(0, method, threshold_db),)
        self.radio.submit(Grant(next(self._slots), expires_s, choices, 1, power_db=-3))
        report = self.radio.next_report()
        self.results += report.results
        return report

    def send(self, *methods):
        """The slots in which frames went with those methods."""
        return [
            next(report.slot for report in map(self.slot, itertools.repeat(method)) if report.used)
            for method in methods
        ]

    def outcomes(self, count):
        wait_for(lambda: len(self.results) >= count or not self.slot(expires_s=0), 60)
        return [(each.frame_id, each.outcome, each.measurements.snr_db) for each in self.results]

    def close(self):
        self._context.destroy(linger=0)


@pytest.fixture
def join():
    with contextlib.ExitStack() as stack:
        yield lambda bridge: stack.enter_context(contextlib.closing(Daemon(bridge.endpoint)))


@pytest.fixture
def running(graph):
    def running(**options):
        bridge = Bridge(METHODS, **LONG_TIMEOUTS | options)
        taps = {port: graph.tap(bridge, port) for port in ("out", "decision", "dropped")}
        graph.start()
        return bridge, taps

    return running


def handled(graph, bridge, port, *messages):
    graph.post(bridge, port, *messages)
    wait_for(lambda: bridge.nmsgs(pmt.intern(port)) == 0)


def test_a_pdu_leaves_with_its_decision_and_a_bare_request_gets_one_too(graph, running, join):
    bridge, taps = running()
    daemon = join(bridge)
    assert [method.name for method in daemon.radio.capabilities.methods] == [
        "bpsk",
        "qpsk",
        "16qam",
    ]
    graph.post(bridge, "in", graph.pdu(b"abc", mine=5), True)
    daemon.send(2, 1)
    first = {"frame_id": 0, "method": "16qam", "index": 2, "power_db": -3, "mine": 5}
    second = {"frame_id": 1, "method": "qpsk", "index": 1, "power_db": -3}
    assert list(map(pmt.to_python, taps["decision"](2))) == [first, second]
    (pdu,) = taps["out"](1)
    assert pmt.to_python(pmt.car(pdu)) == first
    assert bytes(pmt.u8vector_elements(pmt.cdr(pdu))) == b"abc"


def test_feedback_in_any_order_and_form_reaches_its_own_slot(graph, running, join, logged):
    bridge, _ = running()
    daemon = join(bridge)
    graph.post(bridge, "in", *[graph.pdu(bytes(10))] * 5)
    slots = daemon.send(0, 1, 2, 0, 1)
    handled(
        graph, bridge, "snr", 3, pmt.cons(pmt.intern("level"), pmt.from_double(9.5))
    )  # it goes with the newest frame
    handled(graph, bridge, "ack", graph.pdu(b"", frame_id=3, snr_db=12.0), {"frame_id": 3})
    handled(graph, bridge, "nack", pmt.cons(pmt.intern("frame_id"), pmt.from_long(1)))
    handled(graph, bridge, "ack", {"frame_id": 4, "ack": 1}, False, True)
    assert daemon.outcomes(5) == [
        (3, "ack", 12),
        (1, "nack", None),
        (4, "ack", 9.5),
        (0, "nack", None),
        (2, "ack", None),
    ]
    for result in daemon.results:
        assert (result.slot, result.method) == (slots[result.frame_id], result.frame_id % 3)
        assert result.payload_bytes == 10
    logged("ignored feedback that no frame awaits")


def test_lost_feedback_is_a_timeout_and_a_self_paced_bridge_goes_on(running, join):
    bridge, taps = running(timeout_s=0.02, self_paced=True)
    daemon = join(bridge)
    daemon.send(0, 0)
    assert daemon.outcomes(2) == [(0, "timeout", None), (1, "timeout", None)]
    first, second = daemon.results
    assert second.time_s - first.time_s >= 0.02
    assert len(taps["decision"](2)) == 2


def test_an_id_that_comes_round_again_ends_its_last_frame(graph, running, join):
    bridge, _ = running(frame_ids=2)
    daemon = join(bridge)
    graph.post(bridge, "in", True, True, True)
    slots = daemon.send(0, 0, 0)
    graph.post(bridge, "ack", {"frame_id": 0})
    assert daemon.outcomes(2) == [(0, "timeout", None), (0, "ack", None)]
    assert [result.slot for result in daemon.results] == [slots[0], slots[2]]


def test_without_a_daemon_frames_are_dropped(graph, running, logged):
    bridge, taps = running(max_wait_s=0.01, self_paced=True)
    graph.post(bridge, "in", *[graph.pdu(b"abc")] * 20)
    assert len(taps["dropped"](20)) == 20
    assert not taps["out"]() + taps["decision"]()
    assert logged("no decision came").count("no decision came") == 1


def test_nothing_leaves_on_a_grant_that_is_expired_or_silent(graph, running, join):
    bridge, taps = running()
    daemon = join(bridge)
    handled(graph, bridge, "in", True)
    assert daemon.slot(expires_s=0).used is None
    assert daemon.slot(threshold_db=-math.inf).used is None
    assert not taps["decision"]()
    daemon.send(0)


def test_a_hush_spoils_the_grants_at_hand_and_no_later_one():
    reports, radio = [], Capabilities("", read_methods(METHODS), (915e6,), 1e6)
    gate = Gate(radio, GateSettings(100, 100, 16, True), lambda *_: None, print, reports.append)
    gate.submit(Grant(0, math.inf, (Choice(0, 0),)))
    gate.hush()
    gate.submit(Grant(1, math.inf, (Choice(0, 0),)))
    wait_for(lambda: gate.step() or len(reports) == 2)
    assert [report.used for report in reports] == [None, Choice(0, 0)]


def test_a_new_daemon_gets_none_of_the_last_ones_frames(graph, running, join):
    bridge, taps = running(timeout_s=0.1)
    daemon = join(bridge)
    graph.post(bridge, "in", True, True)
    daemon.send(1)
    daemon.close()
    daemon = join(bridge)
    graph.post(bridge, "ack", {"frame_id": 0})
    daemon.send(2)
    assert [pmt.to_python(each)["method"] for each in taps["decision"](2)] == ["qpsk", "16qam"]
    assert daemon.outcomes(1) == [(1, "timeout", None)]


def test_the_end_of_a_run_waits_for_feedback_that_is_under_way(graph, running, join):
    bridge, _ = running()
    daemon = join(bridge)
    graph.post(bridge, "in", True)
    daemon.send(0)
    graph.post(bridge, "ack", {"frame_id": 0})
    assert [result.outcome for result in daemon.radio.settle()] == ["ack"]


def test_malformed_messages_are_named_and_harm_nothing(graph, running, join, logged):
    bridge, _ = running()
    daemon = join(bridge)
    for port, message, words in [
        ("in", pmt.cons(pmt.intern("x"), pmt.make_u8vector(1, 0)), "must be a dictionary, not x"),
        ("snr", "loud", "'snr': an SNR must be a number, not loud"),
        ("ack", {"frame_id": 1.5}, "'ack': frame_id must be a whole number, not 1.5"),
        ("nack", 1, "'nack': expected a PDU, a dictionary, true or false, not 1"),
    ]:
        graph.post(bridge, port, message)
        logged(words)
    odd = [None, 1j, (1, 2), [1], ("a", "b"), np.ones(2), {1: 2}, pmt.list2(pmt.PMT_T, pmt.PMT_T)]
    for port in ("snr", "ack", "nack"):
        handled(graph, bridge, port, *odd, {"snr_db": math.nan}, {"effective_snr_db": 1})
    graph.post(bridge, "in", True)
    daemon.send(0)
    graph.post(bridge, "ack", {"frame_id": 0, "snr_db": "high"})
    assert daemon.outcomes(1) == [(0, "ack", None)]


def test_the_socket_is_private_taken_once_and_gone_at_the_stop(
    graph, running, join, runtime_folder
):
    bridge, _ = running()
    assert bridge.endpoint == plan("radio.profile=Bridge").config.radio.endpoint
    assert stat.S_IMODE(Path(bridge.endpoint.removeprefix("ipc://")).stat().st_mode) == 0o600
    with pytest.raises(InputError, match="in use by another radio"):
        Bridge(METHODS)
    with pytest.raises(InputError, match="open to anyone"):
        Bridge(METHODS, "tcp://127.0.0.1:5555")
    join(bridge)
    graph.stop()
    graph.wait()
    assert not list(runtime_folder.iterdir())


def test_frames_that_wait_for_a_decision_outlast_lock_and_unlock(graph, running, join):
    bridge, taps = running()
    handled(graph, bridge, "in", graph.pdu(b"a"), graph.pdu(b"b"))
    graph.lock()
    graph.unlock()
    join(bridge).send(0, 0)
    assert [bytes(pmt.u8vector_elements(pmt.cdr(pdu))) for pdu in taps["out"](2)] == [b"a", b"b"]
    assert not taps["dropped"]()


def test_methods_are_ranked_within_their_modes():
    listed = [
        ("fast", np.float32(4), 20),
        ["slow", np.int64(1), 10],
        {"name": "wide", "rate": 8, "order": 30, "mode": "mimo", "threshold_db": 20},
    ]
    assert read_methods(listed) == (
        Method("fast", "default", 4, 1),
        Method("slow", "default", 1, 0),
        Method("wide", "mimo", 8, 0, Curve(20, 0.5)),
    )


@pytest.mark.parametrize(
    ("listed", "words"),
    [
        ([], "a list of 1 to"),
        (["bpsk"], "'bpsk' is not a"),
        ([("bpsk", 1e6)], "rate"),
        ([("bpsk", 1), ("BPSK", 2)], "given twice"),
        ([("bpsk", 1, 0), ("qpsk", 2)], "for all of them"),
    ],
)
def test_bad_methods_are_refused(listed, words):
    with pytest.raises(InputError, match=words):
        Bridge(listed)


@pytest.mark.parametrize(
    "setting", ["radio.allowed_bands=[[902M, 928M]]", "spectrum.policy=myopic"]
)
def test_a_config_cannot_promise_what_a_bridge_does_not_do(setting):
    with pytest.raises(InputError, match="bridge"):
        plan("radio.profile=bridge", setting)


def test_queued_grants_lapse_a_second_after_the_daemon_was_last_heard(monkeypatch):
    now_s, released = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: now_s[0])
    radio = Capabilities("", (Method("bpsk", "single", 1, 0),), (915e6,), 1e6)
    rules = GateSettings(timeout_s=100, max_wait_s=100, frame_ids=16, self_paced=False)
    gate = Gate(radio, rules, lambda frame, _: released.append(frame), print, lambda _: None)
    for slot in range(64):
        gate.submit(Grant(slot, math.inf, (Choice(0, 0),)))
    now_s[0] = 0.9
    gate.heartbeat()
    for now_s[0] in (1.8, 2.0):
        gate.offer(now_s[0], 1)
    assert released == [1.8]

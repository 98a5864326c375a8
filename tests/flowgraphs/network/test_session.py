import random

import pytest

from cogradio.flowgraphs.network.link import PacketLink
from cogradio.flowgraphs.network.session import (
    DATA_OVERHEAD,
    MAX_CONTROL_OVERHEAD,
    NO_KEY,
    Session,
)

KEY, HEADER, BODY = bytes(range(32)), b"header", b"sixteen octets!!"


def converse(first, second, frames=4):
    said = []
    for _ in range(frames):
        said.append(first.seal_control(HEADER, BODY))
        second.open_control(HEADER, said[-1])
        first, second = second, first
    return said


def pair(key=KEY):
    a, b = Session(key), Session(key)
    return a, b, converse(a, b)


def linked(a, b):
    return all(
        x.established and y.open(HEADER, x.seal(HEADER, BODY)) == BODY for x, y in ((a, b), (b, a))
    )


@pytest.mark.parametrize("key", [KEY, NO_KEY])
def test_four_frames_link_two_nodes_and_do_so_again_after_a_restart(key):
    a, b, _ = pair(key)
    assert linked(a, b) and not (a.wants_to_speak or b.wants_to_speak)
    a = Session(key)
    said = converse(a, b)
    assert linked(a, b) and b.counters.sessions == 2
    assert max(map(len, said)) == len(BODY) + MAX_CONTROL_OVERHEAD <= 67
    sealed = a.seal(HEADER, BODY)
    assert len(sealed) == len(BODY) + DATA_OVERHEAD and BODY in sealed  # in the clear


def test_fresh_unproven_and_forged_frames_are_told_apart():
    a, b, _ = pair()
    frame = a.seal_control(HEADER, BODY)
    restarted, outsider = Session(KEY), Session(NO_KEY)
    verdicts = [(n.open_control(HEADER, frame), n.unproven) for n in (b, b, a, restarted, outsider)]
    assert verdicts == [(BODY, None), (None, None), (None, None), (None, BODY), (None, None)]
    assert restarted.wants_to_speak and not outsider.wants_to_speak


@pytest.mark.parametrize("kind", ["", "_control"])
def test_any_change_to_a_frame_or_its_header_is_refused(kind):
    a, b, _ = pair()
    whole, cut = HEADER + getattr(a, "seal" + kind)(HEADER, BODY), len(HEADER)
    open_ = getattr(b, "open" + kind)
    for bit in range(8 * len(whole)):
        changed = (int.from_bytes(whole, "big") ^ 1 << bit).to_bytes(len(whole), "big")
        assert open_(changed[:cut], changed[cut:]) is None and b.unproven is None
    assert all(open_(HEADER, whole[cut:end]) is None for end in range(len(whole)))
    assert open_(whole[: cut + 1], whole[cut + 1 :]) is None
    assert getattr(a, "open" + kind)(HEADER, whole[cut:]) is None  # reflected
    assert [open_(HEADER, whole[cut:]) for _ in range(2)] == [BODY, None]


def test_a_node_never_links_with_its_own_echo():
    node = Session(KEY)
    converse(node, node, 10)
    assert node.counters.sessions == 0 and not node.wants_to_speak


def test_a_recorded_handshake_costs_a_live_session_not_one_frame():
    _, b, recorded = pair()
    a = Session(KEY)
    recorded += converse(a, b)
    for frame in recorded:
        for x, y in (a, b), (b, a):
            assert x.open_control(HEADER, frame) is None
            assert y.open_control(HEADER, x.seal_control(HEADER, BODY)) == BODY
    assert linked(a, b) and (a.counters.sessions, b.counters.sessions) == (1, 2)


def test_recordings_in_every_turn_do_not_starve_a_handshake():
    *_, recorded = pair()
    a, b = Session(KEY), Session(KEY)
    for _ in range(100):
        converse(a, b, 1)
        b.open_control(HEADER, recorded[0])
        a, b = b, a
    assert linked(a, b)


def test_a_node_falls_silent_if_the_stranger_does():
    node = Session(KEY)
    converse(Session(KEY), node, 1)
    assert node.wants_to_speak
    for _ in range(4):
        node.seal_control(HEADER, BODY)
    assert not node.wants_to_speak


def test_the_data_count_outlasts_its_32_bits():
    a, b, _ = pair()
    a._live.data_sent = b._live.data_heard = 2**32 - 3
    frames = [a.seal(HEADER, BODY) for _ in range(6)]
    assert [b.open(HEADER, frame) for frame in frames * 2] == [BODY] * 6 + [None] * 6


class Node:
    def __init__(self):
        self.link = PacketLink(retries=2)
        self.session = Session(KEY, self.link.reset)


@pytest.mark.parametrize("seed", range(25))
def test_the_stack_through_loss_restarts_and_replays(seed):
    rng = random.Random(seed)
    nodes, arrived, offered = [Node(), Node()], [[], []], [0, 0]
    recorded, accepted = [], set()

    def hear(side, kind, frame):
        body = getattr(nodes[side].session, kind)(HEADER, frame)
        if body is not None:
            assert frame not in accepted
            accepted.add(frame)
            if kind == "open":
                arrived[side] += nodes[side].link.take(body)
        return body is not None

    def turn(side, loss):
        link, session = nodes[side].link, nodes[side].session
        link.offer(bytes([side]) + offered[side].to_bytes(2, "big") * 100)
        offered[side] += 1
        recorded.append(("open_control", session.seal_control(HEADER, BODY)))
        if rng.random() >= loss:
            hear(1 - side, *recorded[-1])
        for _ in range(8):
            if session.established and link.pending:
                token, body = link.fill(rng.randrange(55, 400))
                recorded.append(("open", session.seal(HEADER, body)))
                heard = rng.random() >= loss and hear(1 - side, *recorded[-1])
                link.settle(token, heard and rng.random() >= loss)

    def replay():
        for _ in range(3):
            hear(rng.randrange(2), *rng.choice(recorded[-rng.choice([10, 1000]) :]))

    for _ in range(150):
        if rng.random() < 0.06:
            nodes[rng.randrange(2)] = Node()
        turn(rng.randrange(2), loss=0.4)
        replay()
    for number in range(10):
        turn(number % 2, loss=0)
    sessions = [node.session.counters.sessions for node in nodes]
    for number in range(40):
        replay()
        turn(number % 2, loss=0)

    assert sessions == [node.session.counters.sessions for node in nodes]
    for side in 0, 1:
        numbers = [int.from_bytes(packet[1:3], "big") for packet in arrived[1 - side]]
        assert arrived[1 - side] == [bytes([side]) + n.to_bytes(2, "big") * 100 for n in numbers]
        assert numbers == sorted(set(numbers))
        assert numbers[-20:] == list(range(offered[side] - 20, offered[side]))

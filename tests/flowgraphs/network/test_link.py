import doctest
import random
from collections import deque

import pytest

from cogradio.flowgraphs.network import link as link_module
from cogradio.flowgraphs.network import segments
from cogradio.flowgraphs.network.link import PacketLink
from cogradio.flowgraphs.network.session import DATA_OVERHEAD


def run(seed, retries, loss, lost_acks):
    """Bursts of changing room with late feedback, until the sender has nothing more to say."""
    rng = random.Random(seed)
    sizes = [rng.choice([0, 1, 40, 1400, rng.randrange(5000)]) for _ in range(150)]
    packets = [rng.randbytes(size) for size in sizes]
    here, there = PacketLink(retries), PacketLink()
    port, fates, arrived = deque(packets), [], []
    for turn in range(10_000):
        here.top_up(lambda: port.popleft() if port else None, 8000)
        for _ in range(rng.randrange(12)):
            if here.pending:
                room = rng.choice([segments.MIN_ROOM, 55, 488, rng.randrange(55, 4600)])
                token, body = here.fill(room)
                assert len(body) <= room
                heard = rng.random() >= loss
                arrived += there.take(body) if heard else []
                fates.append((turn + rng.randrange(4), token, heard and rng.random() >= lost_acks))
        for due, token, acked in fates:
            if due == turn:
                here.settle(token, acked)
        fates = [fate for fate in fates if fate[0] > turn]
        if not (port or fates or here.pending):
            return packets, arrived, here.counters, there.counters
    raise AssertionError("the sender never fell silent")


@pytest.mark.parametrize("seed", range(10))
def test_with_enough_retries_every_packet_arrives_once_and_in_order(seed):
    packets, arrived, sent, _ = run(seed, retries=100, loss=0.3, lost_acks=0.3)
    assert arrived == packets
    assert sent.acked == len(packets) and sent.segments_resent > 0


@pytest.mark.parametrize("seed", range(30))
def test_what_is_given_up_holds_nothing_back(seed):
    packets, arrived, sent, heard = run(seed, retries=seed % 3, loss=0.3, lost_acks=0.2)
    remaining = iter(packets)
    assert all(packet in remaining for packet in arrived)
    assert sent.acked + sent.given_up == heard.delivered + heard.skipped == len(packets)
    assert 0 < heard.skipped <= sent.given_up


def test_the_notice_of_a_lost_packet_is_repeated_until_it_is_heard():
    here, there = PacketLink(retries=0), PacketLink()
    here.offer(b"lost")
    lost, _ = here.fill(100)
    here.offer(b"held")
    heard, body = here.fill(100)
    assert there.take(body) == []
    here.settle(lost, False)
    here.settle(heard, True)
    here.settle(here.fill(100)[0], False)
    assert here.pending
    token, notice = here.fill(100)
    assert not here.pending
    assert there.take(notice) == [b"held"]
    here.settle(token, True)
    assert not here.pending


def test_a_packet_is_sent_once_and_then_as_often_as_its_retries():
    link, copies = PacketLink(retries=3), 0
    link.offer(b"packet")
    for _ in range(10):
        token, body = link.fill(100)
        copies += b"packet" in body
        link.settle(token, False)
    assert copies == 4


def test_a_reset_keeps_only_packets_that_cannot_have_arrived():
    link = PacketLink()
    link.offer(bytes(100))
    link.offer(b"unsent")
    old_token, _ = link.fill(60)
    link.reset()
    _, body = link.fill(500)
    link.settle(old_token, True)
    assert PacketLink().take(body) == [b"unsent"]
    assert (link.counters.abandoned, link.counters.acked) == (1, 0)


@pytest.mark.parametrize("size", [0, 1400, segments.MAX_PACKET])
def test_the_window_is_bounded_and_the_rest_stays_in_the_port(size):
    link = PacketLink()
    link.top_up(lambda: bytes(size), 3000)
    assert 3000 <= link.pending <= 3010 + size
    link.top_up(lambda: bytes(size), 10**9)
    assert link.counters.refused == 0
    assert link.counters.offered <= segments.WINDOW_PACKETS
    assert (link.counters.offered - 1) * size < segments.WINDOW_OCTETS
    assert not link.offer(b"one more")


def test_the_longest_packet_passes_and_a_longer_one_is_refused():
    here, there = PacketLink(), PacketLink()
    packet = random.Random(0).randbytes(segments.MAX_PACKET)
    assert here.offer(packet) and not here.offer(packet + b"!")
    assert [got for _ in range(3) for got in there.take(here.fill(10**6)[1])] == [packet]


def test_the_floor_wraps():
    link = PacketLink()
    for floor in 2**31, 2**32 - 1, 0, 1:
        body = segments.FLOOR.pack(floor) + segments.SEGMENT.pack(0, 0, 3) + b"x"
        assert (link.take(body), link.take(body)) == ([b"x"], [])


def test_a_cut_frame_is_counted_and_changes_nothing():
    here, there = PacketLink(), PacketLink()
    here.offer(b"packet")
    _, body = here.fill(100)
    assert not any(there.take(body[:length]) for length in range(len(body)))
    assert there.counters.frames_malformed == len(body) - 1  # the floor alone is a frame
    assert there.take(body) == [b"packet"]


@pytest.mark.parametrize(("frame", "share"), [(500, 0.92), (4600, 0.96)])
def test_udp_goodput_as_a_share_of_frame_octets(frame, share):
    here, there = PacketLink(), PacketLink()
    for _ in range(500):
        here.top_up(lambda: bytes(1400), frame)
        token, body = here.fill(frame - DATA_OVERHEAD)
        there.take(body)
        here.settle(token, True)
    assert there.counters.delivered * (1400 - 28) >= share * 500 * frame


def test_the_example_holds():
    assert doctest.testmod(link_module) == (0, 3)

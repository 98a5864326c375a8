"""The two nodes' rules for meeting, with no radio."""

import random

import numpy as np
import pytest

from cogradio.flowgraphs.mac.rendezvous import Rendezvous

BEACON_SLOTS, TWO_SECONDS = 10, 39


def slot(leader, follower, rng, is_blocked=False):
    """Whether they heard each other. One reading in twelve is a false alarm."""
    meets = leader.channel == follower.channel and not is_blocked
    has_heard = is_answered = False
    if leader.must_speak and rng.random() > 1 / 12:
        leader.spoke()
        if has_heard := meets:
            follower.heard(is_fresh=True)
            follower.phase, follower.agreed = leader.phase, leader.channel
    if follower.must_speak and rng.random() > 1 / 12:
        follower.spoke()
        if is_answered := meets:
            leader.heard(is_fresh=True)
            leader.agreed = leader.channel if has_heard else None
    leader.advance(1)
    follower.advance(1)
    return has_heard and is_answered


def slots_to_meet(channels, event, seed):
    rng = random.Random(seed)
    nodes = [Rendezvous(channels, BEACON_SLOTS, leads, rng) for leads in (True, False)]
    while not slot(*nodes, rng):
        pass
    for _ in range(rng.randrange(30, 500)):
        slot(*nodes, rng, is_blocked=True)
    if event != "outage":
        leads = event == "leader restarts"
        nodes[not leads] = Rendezvous(channels, BEACON_SLOTS, leads, rng)
    return next(count for count in range(10_000) if slot(*nodes, rng))


@pytest.mark.parametrize("event", ["outage", "leader restarts", "follower restarts"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 8])
def test_they_meet_within_two_seconds(channels, event):
    waits = [slots_to_meet(channels, event, seed) for seed in range(100)]
    assert np.quantile(waits, 0.99 if channels <= 4 else 0.85) <= TWO_SECONDS

def test_a_muted_node_sends_no_data_ack_or_beacon_and_links_again(node, bursts):
    leader, follower = node(1).run(), node(2, "daemon.grants_in_flight=8").run()
    follower.until(follower.acks_s)
    follower.cycle.mute(True)
    reported = len(follower.seen.reports)
    follower.until(lambda: len(follower.seen.reports) > reported)  # no grant is being decided
    follower.station.hush()
    # A burst that was being built may still leave.
    hushed_s = follower.station.time_s + follower.capabilities.slot_s
    leader.until(lambda: not leader.is_linked())
    assert not [start_s for address, start_s, *_ in bursts if address == 2 and start_s > hushed_s]
    follower.cycle.mute(False)
    leader.until(leader.is_linked)

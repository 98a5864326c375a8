"""What became of the packets and frames, stage by stage, since the node started."""

from msgspec import Struct


class LinkCounters(Struct):
    """Each offered packet is refused, acked, given up, abandoned, or still in the window."""

    offered: int = 0
    refused: int = 0  # too long, or the window was full
    acked: int = 0
    given_up: int = 0  # out of retries; it may have arrived all the same
    abandoned: int = 0  # under way when a new session began
    frames_filled: int = 0
    segments_resent: int = 0

    frames_taken: int = 0
    frames_malformed: int = 0
    delivered: int = 0
    delivered_octets: int = 0
    skipped: int = 0  # given up by the peer, and never complete here


class SessionCounters(Struct):
    """Counts the sessions begun, and the frames found fresh, unproven or invalid."""

    sessions: int = 0
    fresh: int = 0
    unproven: int = 0  # control frames under our key that could be recordings
    refused: int = 0  # forged, damaged, reflected, replayed, or data of another session


class PortCounters(Struct):
    """Counts the packets read from the host, written to it, and dropped on the way to it."""

    read: int = 0
    written: int = 0
    dropped: int = 0  # from the air, with nobody to take them

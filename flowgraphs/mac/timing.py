"""A slot's timing, which both nodes work out alike. Times are in samples.

    | leader: settle, sense, latency | control, data… | follower: likewise | control, data… |

The follower's turn begins where the leader's burst ends. One that has heard no burst cannot know
that the air is free, and keeps to a short turn at the end, which the leader never takes.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cogradio.flowgraphs.modem.numerology import STANDARD_FRAME_SAMPLES, TAIL_SAMPLES
from cogradio.hw_profiles.profile import Profile

LEADER = 1  # its address
MAX_CHANNELS = 256  # a frame's header has eight bits for the next one
MAX_BURST_FRAMES = 64  # with the control frame; one bitmap acknowledges them all
FRAME_GAP = 32
FRAME_SAMPLES = STANDARD_FRAME_SAMPLES + FRAME_GAP  # room for any frame
_LEAST_BURST = 3 * FRAME_SAMPLES  # a handshake's control frame is longer than a standard one
_SLACK_SHARE = 1 / 16  # of a burst, for sensing and for building it


class SlotTiming(NamedTuple):
    """Lays out the two nodes' turns and guard times within a TDD slot, in samples."""

    lead_in: int  # from a turn's start to its burst
    lead_out: int  # from a burst's end to the turn's
    burst: int  # the longest
    lag: int  # how late a turn may begin, since the samples that show its time come in buffers

    @classmethod
    def of(cls, profiles: Sequence[Profile], sample_rate: float) -> "SlotTiming":
        """The slower radio sets the pace."""
        lead_in_s = max(each.settling_s + each.latency_s for each in profiles)
        lead_out_s = max(each.turnaround_s for each in profiles)
        burst = round(max(each.burst_s for each in profiles) * sample_rate)
        burst = min(max(burst, _LEAST_BURST), MAX_BURST_FRAMES * FRAME_SAMPLES)
        return cls(
            math.ceil(lead_in_s * sample_rate + _SLACK_SHARE * burst),
            math.ceil(lead_out_s * sample_rate) + TAIL_SAMPLES,
            burst,
            math.ceil(max(lead_out_s, lead_in_s / 4) * sample_rate),
        )

    @property
    def slot(self) -> int:
        return 2 * (self.lag + self.lead_in + self.lead_out) + self.burst + _LEAST_BURST

    @property
    def slack(self) -> int:
        return int(_SLACK_SHARE * self.burst)

    @property
    def longest_look(self) -> int:
        """That still leaves every turn its control frame."""
        return FRAME_SAMPLES

    @property
    def late_turn(self) -> int:
        return self.slot - self.lead_out - _LEAST_BURST - self.lead_in - self.lag

    def leaders_end(self, backlog: int) -> int:
        """Where its burst must end, so that the follower's backlog gets up to half of the air."""
        wanted = min((1 + backlog) * FRAME_SAMPLES, (self.burst + _LEAST_BURST) // 2)
        return self.late_turn - self.lead_out - max(wanted - _LEAST_BURST, 0)

"""No adaptation."""

from collections.abc import Sequence

from cogradio.engine.link.policy import Evidence, LinkPolicy


class Fixed(LinkPolicy):
    """Its `options` is the number of the one method that it uses."""

    def choose(self, evidence: Evidence, unsettled: Sequence[int]) -> int:
        return self.options

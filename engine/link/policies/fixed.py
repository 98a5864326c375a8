"""No adaptation."""

from cogradio.engine.link.policy import LinkPolicy, Situation


class Fixed(LinkPolicy):
    """Its `options` is the number of the one method that it uses."""

    def choose(self, situation: Situation) -> int:
        situation.reason = "link.method"
        return self.options

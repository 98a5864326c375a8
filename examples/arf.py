"""A link policy as a plug-in: Kamerman and Monteban's Auto Rate Fallback, within one MIMO mode.

./run compare examples/fading.yaml --policies auto,examples/arf.py:Arf --set radio.profile=model
"""

from typing import Annotated

from msgspec import Meta, Struct

from cogradio.engine.link.policy import LinkPolicy, ladders


class Arf(LinkPolicy):
    class Options(Struct):
        up_after: Annotated[int, Meta(ge=1)] = 10  # successes in a row

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.ladder = next(iter(ladders(self.methods).values()))
        self.rung = self.streak = 0

    def choose(self, situation):
        return self.ladder[self.rung]

    def learn(self, result):
        self.streak = self.streak + 1 if result.outcome == "ack" else 0
        if self.streak == 0:
            self.rung = max(self.rung - 1, 0)
        elif self.streak % self.options.up_after == 0:
            self.rung = min(self.rung + 1, len(self.ladder) - 1)

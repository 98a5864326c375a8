"""What a cycle keeps over a change of channels, and over the loss of its radio."""

import pytest
from support import Recorder, plan

from cogradio.daemon.cycle import Cycle
from cogradio.flowgraphs.radio.model import ModelRadio
from cogradio.flowgraphs.transport.protocol import SetChannels

RULED = (
    "radio.profile=model",
    "spectrum.policy=random",
    "link.rules=[{channel: 920M, only: stbc}, {channel: 905M, only: vblast}]",
)


def modes_by_frequency(cycle, radio):
    cycle.run([seen := Recorder()], 100)
    able = radio.capabilities
    return {(able.channels_hz[r.channel], able.methods[r.method].mode) for r in seen.results}


def test_rules_and_fading_stay_with_their_frequency():
    config, setup = plan(*RULED, "spectrum.channels=[910M, 905M]")
    radio = ModelRadio(setup)
    cycle, fading = Cycle(config, radio, 0), radio.world.channels[1]
    cycle.run([], 50)
    apply = cycle.retune(plan(*RULED, "spectrum.channels=[905M, 920M]").config)
    radio.set_channels(SetChannels((905e6, 920e6)))
    apply()
    assert radio.world.channels[0] is fading
    assert modes_by_frequency(cycle, radio) == {(905e6, "vblast"), (920e6, "stbc")}

    learned = cycle.link.knowledge.counts.sum()
    cycle.rejoin(radio)
    assert cycle.link.knowledge.counts.sum() == pytest.approx(learned)
    assert modes_by_frequency(cycle, radio) == {(905e6, "vblast"), (920e6, "stbc")}

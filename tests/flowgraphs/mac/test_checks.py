import pytest
from support import ROOT, cogradio, plan, sets

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.network.keys import create_key

BANDS = "radio.allowed_bands=[[902M, 928M]]"
NODE = (BANDS, "radio.address=1")
HOPPING = "spectrum.channels=[905M, 915M]"


def test_only_a_simulation_fills_the_air_unasked():
    assert plan(*NODE, "radio.profile=usrp-b210").setup.traffic == "payloads"
    assert plan(*NODE, "radio.profile=air", "radio.air=/tmp/air").setup.traffic == "saturate"


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["radio.profile=hackrf-one", HOPPING], r"delay from sensing to air is 191 ms.* 3\.72 s"),
        (["radio.profile=usrp-b210", HOPPING, "spectrum.collision_limit=0.01"], "mean nothing"),
        (["radio.profile=usrp-b210", HOPPING, "spectrum.channels_per_slot=2"], "one channel"),
        (["radio.profile=usrp-b210", HOPPING, "spectrum.protect_snr_db=-11.4"], "has room for"),
        (["radio.profile=air", "radio.air=/tmp/air", "scenario.feedback_loss=0.1"], "loopback"),
        (
            [
                *("radio.profile=usrp-b210", HOPPING),
                "link.rules=[{channel: 905M, only: stbc}, {channel: 915M, ban: stbc}]",
            ],
            "no method that suits every channel",
        ),
        (["radio.address=", "traffic=payloads"], "a node that transmits"),
    ],
)
def test_what_a_node_cannot_do_is_refused(overrides, cause):
    with pytest.raises(InputError, match=cause):
        plan(*NODE, *overrides)


def test_unlike_radios_agree_on_the_slower_ones_slots():
    usrp = plan(*NODE, "radio.profile=usrp-b200", "radio.peer_profile=hackrf-one")
    hackrf = plan(*NODE, "radio.profile=hackrf-one", "radio.peer_profile=usrp-b200")
    assert (
        usrp.setup.timing
        == hackrf.setup.timing
        != plan(*NODE, "radio.profile=usrp-b200").setup.timing
    )


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/pairs/*.yaml")), ids=lambda p: p.stem)
def test_an_example_node_needs_only_its_key_and_on_hardware_its_bands(path, tmp_path):
    create_key(tmp_path / "link.key")
    (config := tmp_path / path.name).write_text(path.read_text())
    if "loopback" not in path.name:
        assert "allowed_bands" in cogradio("check", config, status=2).stderr
    assert (
        "delay from sensing to air"
        in cogradio("check", config, *sets(BANDS, "radio.air=/tmp/air")).stdout
    )
    assert "is valid" in cogradio("check", config, *sets("radio.transmit=false")).stdout

import re
from datetime import datetime, timezone

import pytest
from standins.remote import device_for
from support import cogradio, plan

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.devices.emission import emission
from cogradio.flowgraphs.devices.tuning import crystal_warning
from cogradio.flowgraphs.radio.launch import Launch
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.sim.scenario import Scenario
from cogradio.hw_profiles.profile import SHIPPED

RADIOS = ["usrp-b200", "usrp-b210", "usrp-n210", "usrp-x310", "hackrf-one"]


@pytest.mark.parametrize("profile", RADIOS)
def test_defaults_are_safe_and_two_such_radios_hear_each_other(profile):
    device = device_for(profile)
    assert device.profile.traits.is_hardware
    assert (device.tx_gain, device.amplifier, device.rx_gain) == (0, False, "auto")
    assert crystal_warning(device) is None
    setup = RadioSetup(device, Scenario())
    assert Launch.from_line(Launch(setup, "", "", "").to_line()).setup == setup
    with pytest.raises(InputError, match="allowed_bands is missing"):
        device_for(profile, allowed_bands=[])
    assert not plan(f"radio.profile={profile}", "radio.transmit=false").setup.device.transmit


@pytest.mark.parametrize(
    ("profile", "key", "value", "nearest"),
    [
        ("hackrf-one", "sample_rate", "2.6M", "2.5 MHz"),
        ("hackrf-one", "sample_rate", "1.92M", "2 MHz"),
        ("hackrf-one", "oversampling", "1", "4"),
        ("hackrf-one", "tx_gain", "60", "47 dB"),
        ("hackrf-one", "rx_gain", "40.6", "40 dB"),
        ("hackrf-one", "frequency", "926M", "922.8 MHz"),  # the channel fits, and its image not
        ("usrp-b200", "frequency", "903M", "903.2 MHz"),  # the carriers fit, and the skirt not
        ("usrp-b200", "tx_gain", "-3", "0 dB"),
        ("usrp-n210", "sample_rate", "3M", "3.125 MHz"),
        ("usrp-x310", "sample_rate", "3M", "2.941176471 MHz"),
    ],
)
def test_a_refusal_names_the_nearest_value_which_is_accepted(profile, key, value, nearest):
    with pytest.raises(InputError, match=f"nearest.* is {re.escape(nearest)}$"):
        device_for(profile, **{key: value})
    device_for(profile, **{key: nearest})


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["sample_rate=40M"], "nearest is 30.72 MHz"),
        (["frequency=50M"], "nearest is 70 MHz"),
        (["antenna=RX1"], "TX/RX, RX2"),
        (["clock_source=mimo"], "internal, external, gpsdo"),
        (["amplifier=true"], "only a HackRF"),
        (["address="], "address is missing"),
        (["transmit_until=2020-01-01"], "has passed"),
        (["transmit_until=5/6/2090"], "expected a time"),
        (["allowed_bands=[[914M, 916M]]"], "no band is 6.4 MHz wide"),
        (["profile=hackrf-one", "antennas=2x2"], "at most 1x1"),
        (["profile=air"], "radio.air is missing"),
        (["profile=loopback", "max_duty_cycle=10%"], "need hardware"),
    ],
)
def test_what_the_radio_cannot_do_is_refused(overrides, words):
    usual = ["profile=usrp-b210", "address=1", "allowed_bands=[[1M, 6G]]"]
    with pytest.raises(InputError, match=words):
        plan(*(f"radio.{each}" for each in usual + overrides))


def test_a_b210_does_not_send_across_a_recalibration():
    usual = ("radio.profile=usrp-b210", "spectrum.channels=[915M, 2440M]")
    with pytest.raises(InputError, match="the highest is 1015 MHz"):
        plan(*usual, "radio.address=1", "radio.allowed_bands=[[1M, 6G]]")
    plan(*usual, "radio.transmit=false")


@pytest.mark.parametrize(
    "text", ["2090-05-17T16:00Z", "2090-05-17 16:00:00 utc", "2090-05-17t18:00+02:00"]
)
def test_a_deadline_in_any_spelling(text):
    expected = datetime(2090, 5, 17, 16, tzinfo=timezone.utc).timestamp()
    assert device_for("usrp-b200", transmit_until=text).transmit_until == expected


def test_a_measured_noise_floor_replaces_the_guess():
    radio = plan(
        "radio.profile=usrp-b200", "radio.transmit=false", "radio.noise_floor_db=-104 dB"
    ).setup.capabilities
    assert (radio.noise_floor_db, radio.noise_floor_error_db) == (-104, 1)


def test_simulated_radios_keep_their_narrower_emission():
    assert emission(plan().setup.device, 0) == (-5e6 * 53 / 128, 5e6 * 53 / 128)


def test_a_profile_needs_no_hardware_keys_unless_it_is_hardware(tmp_path):
    text = SHIPPED["loopback"].read_text().replace("noise_floor_error_db: 1\n", "")
    (path := tmp_path / "own.yaml").write_text(text)
    assert not plan(f"radio.profile={path}").setup.profile.traits.has_peer
    path.write_text(text.replace("driver: loopback", "driver: uhd"))
    with pytest.raises(InputError, match="needs latency_s and burst_s"):
        device_for(path)


def test_check_states_the_delay_and_warns_of_crystals(config):
    config.write_text(
        "radio: {profile: hackrf-one, address: 1, frequency: 2440M, allowed_bands: [[2.4G, 2.48G]]}"
    )
    done = cogradio("check", config)
    assert "191 ms" in done.stdout
    assert "98 kHz apart" in done.stderr
    assert not cogradio("check", config, "--set", "radio.ppm=3").stderr


def test_check_warns_that_a_rough_noise_floor_keeps_a_node_silent(config):
    config.write_text(
        "radio: {profile: usrp-b210, address: 1, allowed_bands: [[902M, 928M]]}\nspectrum: {}"
    )
    assert "set radio.noise_floor_db" in cogradio("check", config).stderr
    assert not cogradio("check", config, "--set", "radio.noise_floor_db=-104").stderr

import re

import pytest
from support import ROOT, plan

from cogradio.daemon.config.plan import load_config
from cogradio.engine.errors import InputError
from cogradio.hw_profiles.profile import SHIPPED, load_profile

NESTED_ALIASES = "n0: &n0 x\n" + "".join(
    f"n{level + 1}: &n{level + 1} [{', '.join([f'*n{level}'] * 9)}]\n" for level in range(11)
)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.yaml")), ids=lambda path: path.name)
def test_examples_are_valid_and_allow_no_band(path):
    assert load_config(path).config.radio.allowed_bands == ()


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_profiles_are_valid(name):
    profile = load_profile(name, ROOT)
    device_rate = profile.sample_rate * profile.oversampling
    assert profile.sample_rates[0] <= device_rate <= profile.sample_rates[1]


@pytest.mark.parametrize(
    "text", ["915 MHz", "915e6", "915M", "915mhz", "0.915 GHz", "915_000_000", "915000 kHz"]
)
def test_spellings_of_a_frequency(text):
    assert plan(f"radio.frequency={text}").setup.device.channels_hz == (915e6,)


def test_a_config_as_windows_saves_it(config):
    config.write_bytes(
        "\ufeffRadio:\r\n  Profile: Loopback\r\nlink:\r\n  Theta_Min: 80%\r\nscenario:\r\n".encode()
    )
    assert load_config(config).config.link.theta_min == 0.8


def test_an_override_may_leave_out_its_section_or_name_an_entry_of_a_list():
    config = plan(
        "theta_min=0.8",
        "channels=[905M, 910M]",
        "scenario.primaries=[&user {p01: 0.5}, *user]",
        "scenario.primaries.0.snr_db=10",
        "rules[0].ban=vblast",
    ).config
    assert config.link.theta_min == 0.8
    assert [(user.p01, user.snr_db) for user in config.scenario.primaries] == [(0.5, 10), (0.5, 5)]
    assert config.link.rules[0].ban == "vblast"


def test_paths_start_from_the_config(config, tmp_path):
    (tmp_path / "snr.csv").write_text("time_s,snr_db\n0,5\n")
    (tmp_path / "mine.yaml").write_text(SHIPPED["loopback"].read_text().replace("2x2", "1x2"))
    setup = load_config(config, ["scenario.trace=snr.csv", "radio.profile=mine.yaml"]).setup
    assert (setup.scenario.trace, setup.device.antennas) == (tmp_path / "snr.csv", (1, 2))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("link.theta_mn=0.9", "unknown key 'link.theta_mn'; did you mean 'theta_min'"),
        (
            "link.theta_min=90",
            "link.theta_min: must be at least 0 and below 1, not 90; for 90% write 0.9",
        ),
        ("link.theta_min=.nan", "expected a number"),
        ("link.policy=gitins", "did you mean 'gittins'"),
        ("link.policy=gittins link.options.discont=0.5", "did you mean 'discount'"),
        ("link.policy=fixed", "link.method is needed"),
        ("link.policy=fixed link.method=stbc-qpsk-1/9", "did you mean 'stbc-qpsk-1/"),
        ("link.method=stbc-qpsk-1/2", "goes with 'policy: fixed'"),
        ("link.policy=rota link.options.c_min=17", "top rate is 16"),
        ("link=rota", "link: expected 'key: value'"),
        ("link.theta_min", "KEY=VALUE"),
        ("radio.profile=loopbak", "did you mean 'loopback'"),
        ("radio.profile=file", "radio.input"),
        ("radio.frequency=915", "not to 0.000915 MHz; .* did you mean 915 MHz"),
        ("spectrum.channels=[905,910]", "did you mean 905 MHz"),
        ("radio.sample_rate=2", "did you mean 2 MHz"),
        ("link.policy=whittle", "whittle is a spectrum policy, so it goes in spectrum.policy"),
        ("spectrum.policy=gittins", "gittins is a link policy"),
        ("radio.burst_s=0.1", "burst_s is a key of a radio's profile"),
        ("radio.theta_min=0.8", "did you mean link.theta_min"),
        ("snr_db=10", "did you mean scenario.snr_db"),
        ("radio.banana=1", "valid: profile, frequency, "),
        ("scenario.banana=1", "valid: fading, snr_db, "),
        ("scenario.primaries.1.snr_db=10", "scenario.primaries has 0 entries"),
        (
            "scenario.primaries=[{}] scenario.primaries.snr_db=1",
            "as in scenario.primaries.0.snr_db",
        ),
        ("radio.clock_source=banana", "radio.clock_source: such keys need hardware"),
        ("radio.profile=model radio.tx_gain=3 radio.ppm=1", "radio.tx_gain, radio.ppm: such keys"),
        ("radio.address=2", "radio.address: such keys"),
        ("radio.rx_gain=20", "radio.rx_gain: such keys"),
        ("radio.air=here", "radio.air: such keys"),
        ("radio.profile=air radio.air=a radio.address=1 radio.clock_source=x", "no 'x'"),
        ("radio.frequency=915dB", "a number of Hz"),
        ("radio.sample_rate=5", "radio.sample_rate: must be from"),
        ("radio.allowed_bands=[[902M,916M]]", "outside radio.allowed_bands"),
        ("radio.endpoint=tcp://127.0.0.1:5555", "open to anyone"),
        ("spectrum.channels=[905M,905M]", "given twice"),
        ("spectrum.channels=[905M] spectrum.channels_per_slot=2", "more than there are channels"),
        ("spectrum.options.p01=0.2", "both p01 and p11"),
        ("scenario.primaries=[{},{}]", "one for each of 1 channels"),
        ("scenario.primaries=[{p01: 2}]", r"scenario.primaries\[0\].p01"),
        ("scenario.trace=~nobody-at-all/a.csv", "No such file"),
        ("link.policy=mine.py", "name the class too"),
        ("scenario.trace=missing.npz", "missing.npz: No such file"),
        ("scenario.offset_ppm=50 radio.sample_rate=1M", "follows ±32.8 ppm"),
    ],
)
def test_bad_values_are_named(overrides, message):
    with pytest.raises(InputError, match=message):
        plan(*re.split("(?<!:) ", overrides))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "radio.profile is missing"),
        ("- radio\n", "the top level"),
        ("radio:\n  profile: loopback\n link: x\n", "line 3"),
        ("radio:\n\tprofile: loopback\n", "line 2"),
        ("radio: {profile: loopback}\nRadio: {}\n", "line 2: 'Radio' is given twice"),
        ("[" * 5000, "nested too deeply"),
        ("? [a, b]\n: 1", "line 1: a key must be a name"),
        (NESTED_ALIASES + "*n11 : 1", "aliases expand to over 4 MiB"),
        (NESTED_ALIASES + "link: {options: *n11}", "aliases expand to over 4 MiB"),
        ("a: &a [*a]", "recursive"),
    ],
    ids=range(10),
)
def test_bad_files_are_named(config, text, message):
    config.write_text(text)
    with pytest.raises(InputError, match=message):
        load_config(config)

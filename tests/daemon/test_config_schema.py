from pathlib import Path
from typing import Annotated

import pytest
import yaml
from jsonschema import Draft7Validator
from msgspec import Meta
from support import ROOT

from cogradio.daemon.config.plan import resolve_config
from cogradio.daemon.config.schema import config_schema
from cogradio.engine.errors import InputError
from cogradio.engine.validation import build
from cogradio.hw_profiles.reader.yaml_reader import parse_yaml

VALIDATOR = Draft7Validator(config_schema())
MODEL = "radio: {profile: model}\n"


def test_every_shipped_config_is_valid():
    Draft7Validator.check_schema(VALIDATOR.schema)
    configs = [*ROOT.glob("examples/**/*.yaml"), *ROOT.glob("lab/scenarios/*.yaml")]
    assert configs
    for path in configs:
        VALIDATOR.validate(yaml.safe_load(path.read_text()))


@pytest.mark.parametrize(
    "text",
    [
        "Radio: {PROFILE: Model}",
        "radio: {profile: model, frequency: 0.915 ghz, sample_rate: 5 MS/s, antennas: 2×2}",
        "radio: {profile: model, frequency: 915E6, realtime: 'Off', allowed_bands: [[902M, 1G]]}",
        MODEL + "link: {theta_min: 90 %, policy: RoTA, options: {window: 1e2}}\nspectrum:",
        MODEL + "link: {theta_min: 9e-1, method: , options: }",
        MODEL + "scenario: {snr_db: −3 dB, delay_spread_s: 0.1 µs, fading: AWGN}",
        MODEL + "spectrum: {primary_idle_time: 2 min, options: {p01: 20%, p11: [0.8]}}",
    ],
)
def test_both_accept_a_config_as_people_write_it(text):
    resolve_config(parse_yaml(text, ""), Path())
    VALIDATOR.validate(yaml.safe_load(text))


def test_pasted_text_is_read_and_tabs_are_named():
    assert parse_yaml("a:\r\n\xa0\xa0b:\xa01".encode("utf-8-sig"), "") == {"a": {"b": "1"}}
    with pytest.raises(InputError, match="not tabs"):
        parse_yaml("a:\n\tb: 1", "")


@pytest.mark.parametrize(
    "text",
    [
        "radio: {frequency: 915M}",
        "radio: {profile: model, frequncy: 915M}",
        "radio: {profile: model, frequency: 915 dB}",
        "radio: {profile: model, allowed_bands: [[902M]]}",
        MODEL + "link: {theta_min: 90}",
        MODEL + "link: {policy: rota, options: {epsilon: 0.1}}",
        MODEL + "scenario: {fading: rice}",
        MODEL + "scenario: {feedback_delay: 1.5}",
    ],
)
def test_both_refuse_a_mistake(text):
    with pytest.raises(InputError):
        resolve_config(parse_yaml(text, ""), Path())
    assert not VALIDATOR.is_valid(yaml.safe_load(text))


def test_a_size_takes_any_usual_unit():
    sizes = tuple[Annotated[float, Meta(extra={"unit": "MB"})], ...]
    assert build(sizes, ["5", "2 GB", "500k", "1 MiB"], Path()) == (5, 2000, 0.5, 1.048576)

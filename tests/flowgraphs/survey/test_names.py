from pathlib import Path

import pytest

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.iq.names import center_from_name, rate_from_name


def read_name(name):
    rate = rate_from_name(Path(name))
    return center_from_name(Path(name), rate), rate


@pytest.mark.parametrize(
    ("name", "center", "rate"),
    [
        ("g001_433.92M_250k.cu8", 433.92e6, 250e3),
        ("g868_315M_1024k.cu8", 315e6, 1024e3),
        ("HackRF-20240101_120000-433_920MHz-250KSps-250KHz.complex16s", 433.92e6, 250e3),
        ("RTL-SDR-20240101_120000-868_300MHz-2_400MSps.complex16s", 868.3e6, 2.4e6),
        ("USRP-20240101512-2_412GHz-20MSps-20MHz.complex", 2.412e9, 20e6),
        ("AirSpy R2-20240101_120000-315MHz-10MSps-10MHz.complex", 315e6, 10e6),
        ("HackRF-433_92MHz-1MSps-1MHz.complex", 433.92e6, 1e6),
        ("name-f4.339200e+08-s2.500000e+05-t20240101120000.cfile", 433.92e6, 250e3),
        ("5m-f2.412000e+09-s2.000000e+07-t20240101120000.cfile", 2.412e9, 20e6),
        ("gqrx_20240101_120000_433920000_1800000_fc.raw", 433.92e6, 1.8e6),
        ("baseband_433920000Hz_12-00-00_01-01-2024.wav", 433.92e6, None),
        ("baseband_7100000Hz_12-00-00_01-01-2024_40m.wav", 7.1e6, None),
        ("SDRSharp_20240101_120000Z_100100000Hz_IQ.wav", 100.1e6, None),
        ("SDRSharp_20240101_120000Z_868712500Hz_IQ_125k.cs16", 868712500, 125e3),
        ("15-29-17_92783258Hz.wav", 92783258, None),
        ("HDSDR_20240101_120000Z_198kHz_RF.wav", 198e3, None),
        ("sensor_2_433.92M_250k.cu8", 433.92e6, 250e3),
        ("take_01_433M_250k.cu8", 433e6, 250e3),
        ("2024-01-15_12-30-15_433M_250k.cu8", 433e6, 250e3),
        ("433.92M_433920kHz_2.4e6sps.cs8", 433.92e6, 2.4e6),
        ("868.3M_2.4M_2400k.cs8", 868.3e6, 2.4e6),
        ("f433.92M_250k.cs8", None, 250e3),
        ("capture.cs8", None, None),
    ],
)
def test_what_a_name_says(name, center, rate):
    assert read_name(name) == (center, rate)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("remote_433,92M_250k.cs8", "433,92M .* --center"),
        ("remote_868_300MHz_250k.cs8", "868_300MHz .* --center"),
        ("freq433_92M_250k.cs8", "433_92M .* --center"),
        ("remote-433-92M-250k.cs8", "433-92M .* --center"),
        ("433,920,000Hz_250k.cs8", "433,920,000Hz .* --center"),
        ("433.920.000Hz_250k.cs8", "433.920.000Hz .* --center"),
        ("remote_433.92MHz_250ksps_200kHz.cs8", "433.92MHz or 200kHz .* --center"),
        ("remote_433.92M_250k_10m.cs8", "433.92M or 10m .* --center"),
        ("band_20m_250k.cs8", "20m .* --center"),
        ("remote_433.92M_2_4Msps.cs8", "2_4Msps .* --rate"),
        ("remote_433920k_250k.cs8", "433920k or 250k .* --rate"),
    ],
)
def test_ambiguous_names(name, message):
    with pytest.raises(InputError, match=f"ambiguous: {message}"):
        read_name(name)


@pytest.mark.parametrize(
    "name", ["fob433_920MHz_250k.cs8", "cc1101_433M_250k.cs8", "rx_433.92M_sr2_048Msps.cs8"]
)
def test_digits_that_end_a_word_may_also_begin_the_number(name):
    with pytest.raises(InputError, match="ambiguous"):
        center_from_name(Path(name), rate_from_name(Path(name)))

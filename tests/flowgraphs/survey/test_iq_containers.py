import gzip
import struct

import numpy as np
import pytest
import soundfile
from support import cogradio, shared_file

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.survey.activity import channel_activity, check_recording
from cogradio.flowgraphs.survey.sources import open_recording
from cogradio.flowgraphs.survey.survey import survey

COUNT = 50_000
SDRPP = "baseband_433920000Hz_12-00-00_01-01-2024.wav"


def remote(amplitude=0.3):
    """[sample, (I, Q)] at 250 kS/s: noise at -37 dBFS, and a tone at +50 kHz from 40 to 80 ms."""
    samples = 0.01 * np.random.default_rng(0).standard_normal(2 * COUNT).view(complex)
    samples[10_000:20_000] += amplitude * np.exp(0.4j * np.pi * np.arange(10_000))
    return samples.view(float).reshape(-1, 2)


def as_integers(parts, dtype):
    limits = np.iinfo(dtype)
    half = 2 ** (limits.bits - 1)
    values = np.rint((parts + 1) * half) + limits.min
    return np.clip(values, limits.min, limits.max).astype(dtype).tobytes()


def assert_remote(path, center=433.92e6, **options):
    found = survey(open_recording(path, **options))
    (burst,) = found.bursts
    assert (found.sample_rate, found.center_hz, found.duration_s) == (250e3, center, 0.2)
    assert (burst.start_s, burst.end_s) == pytest.approx((0.04, 0.08), abs=3e-4)
    assert burst.frequency_hz == pytest.approx(center + 50e3, abs=500)
    assert found.noise_floor_db == pytest.approx(-36.7, abs=0.6)


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body


def auxi(center):
    time = struct.pack("<8H", 2024, 1, 1, 1, 12, 0, 0, 0)
    return chunk(b"auxi", (2 * time + struct.pack("<2I", center, 250_000)).ljust(164, b"\0"))


def wav(before=b"", after=b"", size=None):
    """16-bit. `size` replaces the lengths in the header."""
    fmt = chunk(b"fmt ", struct.pack("<2H2I2H", 1, 2, 250_000, 1_000_000, 4, 16))
    data = chunk(b"data", as_integers(remote(), np.int16), size)
    return chunk(b"RIFF", b"WAVE" + fmt + before + data + after, size)


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_wav_samples_are_what_libsndfile_reads(tmp_path, caplog, container, subtype):
    path = tmp_path / SDRPP
    soundfile.write(path, remote(), 250_000, subtype, format=container)
    expected = soundfile.read(path)[0].view(complex).T
    assert np.allclose(open_recording(path).read(0, COUNT), expected, atol=1e-7)
    assert_remote(path)
    assert not caplog.text


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(
    ("name", "noted"),
    [
        ("HDSDR_20240101_120000Z_433920kHz_RF.wav", False),
        ("renamed_433,92M.wav", False),
        ("doorbell_434MHz.wav", True),
    ],
)
def test_the_auxi_chunk_gives_the_centre(tmp_path, caplog, place, name, noted):
    (tmp_path / name).write_bytes(wav(**{place: auxi(433_920_400)}))
    assert_remote(tmp_path / name, 433_920_400)
    assert ("taken from its header" in caplog.text) == noted
    assert_remote(tmp_path / name, 1e9, center_hz=1e9)


@pytest.mark.parametrize(
    "metadata",
    [
        auxi(0),
        auxi(5_800_000_000 % 2**32),
        chunk(b"auxi", '<?xml version="1.0"?><SDR-XML-Root></SDR-XML-Root>'.encode("utf-16-le")),
    ],
    ids=["zero", "wrapped", "xml"],
)
def test_an_auxi_chunk_without_a_usable_centre(tmp_path, metadata):
    center = 5_800_000_000 if metadata == auxi(5_800_000_000 % 2**32) else 433_920_000
    path = tmp_path / f"SDRSharp_20240101_120000Z_{center}Hz_IQ.wav"
    path.write_bytes(wav(before=metadata))
    assert_remote(path, center)


@pytest.mark.parametrize("size", [0, 40_000, 900_000, 2**31 - 1, 2**32 - 1])
def test_a_header_that_was_never_finished(tmp_path, caplog, size):
    (tmp_path / SDRPP).write_bytes(wav(before=auxi(433_920_000), size=size) + b"\1")
    assert_remote(tmp_path / SDRPP)
    assert "all 50,000 samples" in caplog.text


def test_an_rf64_header_that_was_never_finished(tmp_path):
    path = tmp_path / SDRPP
    soundfile.write(path, remote(), 250_000, "PCM_16", format="RF64")
    data = bytearray(path.read_bytes())
    data[20:44] = bytes(24)  # the three lengths of ds64
    path.write_bytes(data)
    assert_remote(path)


def test_a_length_that_wrapped_at_4_gb(tmp_path):
    with (tmp_path / SDRPP).open("wb") as file:
        file.write(wav())
        file.seek(2**32, 1)  # a hole, which takes no space
        file.write(auxi(868_000_000))
    opened = open_recording(tmp_path / SDRPP)
    assert opened.count == COUNT + 2**30
    assert opened.tunings == [(0, 868e6)]


@pytest.mark.parametrize(
    ("name", "channels", "subtype", "cause"),
    [
        ("mono.wav", 1, "PCM_16", "2 channels"),
        ("ulaw.wav", 2, "ULAW", "ULAW"),
        ("audio_433920000Hz_12-00-00_01-01-2024.wav", 2, "PCM_16", "demodulated"),
        ("HDSDR_20240101_120000Z_7100kHz_AF.wav", 2, "PCM_16", "demodulated"),
    ],
)
def test_wav_files_that_hold_no_iq(tmp_path, name, channels, subtype, cause):
    soundfile.write(tmp_path / name, remote()[:, :channels], 48_000, subtype)
    with pytest.raises(InputError, match=cause):
        open_recording(tmp_path / name)


@pytest.mark.parametrize("length", [0, 10, 30, 44, 400])
def test_a_wav_file_with_hardly_any_samples(tmp_path, length):
    (tmp_path / SDRPP).write_bytes(wav()[:length])
    with pytest.raises(InputError, match=r"not a usable WAV|empty|too short"):
        open_recording(tmp_path / SDRPP)


def test_a_scenario_plays_a_wav_file(tmp_path):
    (tmp_path / SDRPP).write_bytes(wav())
    activity = channel_activity(tmp_path / SDRPP, [433.97e6], 40e3)
    assert activity.times_s == pytest.approx([0, 0.04, 0.08], abs=1e-3)
    assert np.isfinite(activity.snr_db[:, 0]).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("extension", "dtype"),
    [
        ("complex16s", np.int8),
        ("complex16u", np.uint8),
        ("complex32s", np.int16),
        ("complex32u", np.uint16),
        ("complex", np.float32),
    ],
)
def test_urh_files(tmp_path, extension, dtype):
    path = tmp_path / f"HackRF-20240101_120000-433_920MHz-250KSps-250KHz.{extension}"
    is_float = dtype is np.float32
    path.write_bytes(remote().astype(dtype).tobytes() if is_float else as_integers(remote(), dtype))
    assert_remote(path)


def test_a_flag_or_key_settles_an_ambiguous_name(tmp_path):
    path = tmp_path / "remote_433,92M_250k.cs8"
    path.write_bytes(as_integers(remote(), np.int8))
    assert "--center" in cogradio("sense", path, status=2).stderr
    with pytest.raises(InputError, match=r"as in scenario\.recording_center: 433"):
        check_recording(path, [433.92e6])
    assert_remote(path, center_hz=433.92e6)


def test_compressed_iq_is_not_read_as_samples(tmp_path):
    path = tmp_path / "g001_433.92M_250k.cu8.gz"
    path.write_bytes(gzip.compress(as_integers(remote(), np.uint8)))
    with pytest.raises(InputError, match="unpack it"):
        open_recording(path)


@pytest.mark.parametrize("amplitude", [0.05, 0.9, 3])
@pytest.mark.parametrize(
    ("dtype", "right", "wrong", "look"),
    [
        (np.int8, "cs8", "cu8", "signed"),
        (np.uint8, "cu8", "cs8", "unsigned"),
        (np.int16, "cs16", "cu16", "signed"),
        (np.uint16, "cu16", "cs16", "unsigned"),
    ],
)
def test_the_wrong_signedness(tmp_path, amplitude, dtype, right, wrong, look):
    path = tmp_path / "remote_433.92M_250k.bin"
    path.write_bytes(as_integers(remote(amplitude), dtype))
    assert not open_recording(path, format=right).notes
    with pytest.raises(InputError, match=f"look {look}.*--format {right}"):
        open_recording(path, format=wrong)


def test_a_recording_that_is_clipped_to_a_square_wave_is_read(tmp_path):
    path = tmp_path / "remote_433.92M_250k.cu8"
    path.write_bytes(as_integers(remote(amplitude=1000), np.uint8))
    assert survey(open_recording(path)).bursts[0].start_s == pytest.approx(0.04, abs=1e-3)


def test_floats_taken_for_integers_are_noted(tmp_path, caplog):
    path = tmp_path / "remote_433.92M_250k.cs16"
    remote().astype(np.float32).tofile(path)
    survey(open_recording(path))
    assert "is its format right?" in caplog.text


@pytest.mark.parametrize("steps", [0.17, 0.22, 0.3, 0.5])
@pytest.mark.parametrize("offset", [0, 0.2])
@pytest.mark.parametrize("lost", [0, 40_000, 120_000])
def test_noise_under_one_adc_step(tmp_path, steps, offset, lost):
    parts = np.rint(np.random.default_rng(lost).normal(offset, steps, (200_000, 2)))
    power = 2 * np.mean((parts / 128) ** 2)
    parts[30_000 : 30_000 + lost] = 0
    parts.astype(np.int8).tofile(tmp_path / "quiet_1000k.cs8")
    found = survey(open_recording(tmp_path / "quiet_1000k.cs8"))
    assert found.noise_floor_db == pytest.approx(10 * np.log10(power), abs=0.4)
    assert (found.bursts, found.carriers) == ([], [])


@pytest.mark.parametrize(
    ("name", "rate", "count"),
    [
        ("HackRF-20240101_120000-433_920MHz-250KSps-250KHz.complex16s", 250e3, 3),
        ("RTL-SDR-20240101_120000-433_920MHz-2_400MSps.complex16s", 2.4e6, 3),
        ("name-f4.339200e+08-s2.500000e+05-t20240101120000.cfile", 250e3, 2),
        (SDRPP, 250e3, 3),
        ("HDSDR_20240101_120000Z_433920kHz_RF.wav", 250e3, 2),
    ],
)
def test_ordinary_recordings(name, rate, count):
    found = survey(open_recording(shared_file(f"data/ordinary/{name}")))
    assert (found.sample_rate, found.center_hz) == (rate, 433.92e6)
    offsets = [(burst.frequency_hz - 433.92e6) / rate for burst in found.bursts]
    assert offsets == pytest.approx([0.2] * count, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "format", "cause"),
    [
        ("ordinary/remote_433,92M_250k.cs8", None, "ambiguous"),
        ("ordinary/remote_433.92MHz_250ksps_200kHz.cs8", None, "ambiguous"),
        ("ordinary/remote_433.92M_250k_10m.cs8", None, "ambiguous"),
        ("ordinary/signed_433.92M_250k.bin", "cu8", "look signed"),
        ("iq_doorbell_868.3M_250k.cu8", "cs8", "look unsigned"),
    ],
)
def test_ordinary_refusals(name, format, cause):
    with pytest.raises(InputError, match=cause):
        open_recording(shared_file(f"data/{name}"), format=format)


@pytest.mark.parametrize("name", ["quiet0", "quiet_gap0"])
def test_ordinary_quiet_recordings(name):
    found = survey(open_recording(shared_file(f"data/ordinary/{name}_433.92M_1000k.cs8")))
    assert found.noise_floor_db == pytest.approx(-54.4, abs=0.2)

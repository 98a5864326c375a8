"""A whole survey, beside stock tools that only compute the spectra or only parse the file."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from gnuradio import blocks, fft, gr
from scipy import signal

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.sim.propagation import noise
from cogradio.flowgraphs.survey.sources import open_recording
from cogradio.flowgraphs.survey.survey import survey
from cogradio.lab.bench.harness.command import cogradio, timed
from cogradio.lab.bench.harness.result import Row, side_by_side

_RATE, _BINS = 2_400_000, 256  # the bins that a survey takes at this rate
_SAMPLES = 8 * _RATE
_FEW_SAMPLES = _RATE // 5
_CHANNELS_HZ = (200e3, -300e3, 650e3, -700e3)
_SWEEPS = 600
_HOPS = 8
_HOP_BINS = 400
_PLAIN_SCRIPT = """import sys, numpy, scipy.signal
samples = numpy.fromfile(sys.argv[1], numpy.complex64)
scipy.signal.spectrogram(samples, detrend=False, return_onesided=False)"""
# The peak that a parent is told of includes its own, so the command reads its status itself.
_WITH_STATUS = """import atexit, cogradio.cli.main
atexit.register(lambda: print(open("/proc/self/status").read()))
cogradio.cli.main.main()"""


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory(prefix="cogradio-") as scratch:
        folder = Path(scratch)
        sparse = _record(folder / "sparse_2400k.cu8", _SAMPLES, 4, 1)
        return [
            *_speed("sparse-cu8", sparse),
            *_speed("sparse-cf32", _record(folder / "sparse_2400k.cf32", _SAMPLES, 4, 1)),
            *_speed("crowded-cu8", _record(folder / "crowded_2400k.cu8", _SAMPLES, 60, 4)),
            _sweeps(folder / "sweeps.csv"),
            _start(_record(folder / "short_2400k.cf32", _FEW_SAMPLES, 10, 1)),
            *_tenfold(sparse),
        ]


def _speed(name: str, path: Path) -> list[Row]:
    jobs = (partial(_seconds, job, path) for job in (_survey, _gnuradio, _scipy))
    ours, *peers = (1e-6 * _SAMPLES / seconds for seconds in side_by_side(*jobs, rounds=3))
    return [
        Row.more(f"sense-{name}-{tool}", ours, peer, 2.0, "MS per CPU second")
        for tool, peer in zip(("gnuradio", "scipy"), peers, strict=True)
    ]


def _sweeps(path: Path) -> Row:
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        for sweep, hop in np.ndindex(_SWEEPS, _HOPS):
            levels = rng.normal(-60, 0.7, _HOP_BINS) + 20 * (rng.random(_HOP_BINS) < 0.005)
            when = f"2024-01-01, 00:{sweep // 60:02}:{sweep % 60:02}"
            low = (50 + hop) * 2_000_000
            cells = (when, low, low + 2_000_000, 2e6 / _HOP_BINS, 20, *levels.round(2).tolist())
            print(", ".join(map(str, cells)), file=file)
    parse = partial(np.loadtxt, delimiter=",", usecols=range(2, 6 + _HOP_BINS))
    jobs = (partial(_seconds, job, path) for job in (_survey, parse))
    ours, peer = (1e-6 * path.stat().st_size / each for each in side_by_side(*jobs, rounds=3))
    return Row.more("sense-sweeps", ours, peer, 2.0, "MB per CPU second")


def _start(path: Path) -> Row:
    ours, peer = side_by_side(
        lambda: cogradio("sense", path).cpu_s,
        lambda: timed("the SciPy script", sys.executable, "-c", _PLAIN_SCRIPT, path).cpu_s,
        rounds=3,
    )
    return Row.less("sense-start", ours, peer, 2.0, "CPU seconds for a whole process")


def _tenfold(usual: Path) -> list[Row]:
    long = usual.with_name(f"long_{usual.name}")
    with long.open("wb") as file:
        file.writelines([usual.read_bytes()] * 10)
    short_s, long_s = side_by_side(
        *(partial(_seconds, _survey, p) for p in (usual, long)), rounds=1
    )
    short_mb, long_mb = map(_peak_megabytes, (usual, long))
    return [
        Row.less(f"sense-tenfold-{name}", ours, peer, 1 / 1.1, unit)
        for name, ours, peer, unit in (
            ("time", long_s, 10 * short_s, "CPU seconds, beside ten files of the usual size"),
            ("memory", long_mb, short_mb, "MB at most, beside a file of the usual size"),
        )
    ]


def _peak_megabytes(path: Path) -> float:
    command = [sys.executable, "-c", _WITH_STATUS, "sense", str(path)]
    (kib,) = re.findall(r"VmHWM:\s*(\d+)", subprocess.check_output(command, text=True))
    return int(kib) * 1024e-6


def _record(path: Path, count: int, bursts_per_s: float, channels: int) -> Path:
    """Noise, and on each channel QPSK packets of 0.3 to 3 ms at random times."""
    rng = np.random.default_rng(0)
    piece = min(count, _RATE)
    with path.open("wb") as file:
        for _ in range(count // piece):
            samples = noise(1, piece, 2e-4, rng)[0]
            for _ in range(round(channels * bursts_per_s * piece / _RATE)):
                symbols = np.repeat(1j ** rng.integers(4, size=rng.integers(18, 180)), 40)
                burst = rng.uniform(0.03, 0.1) * np.convolve(symbols, np.hanning(40) / 20)
                turns = rng.choice(_CHANNELS_HZ[:channels]) / _RATE * np.arange(len(burst))
                at = rng.integers(piece - len(burst))
                samples[at : at + len(burst)] += burst * np.exp(2j * np.pi * turns)
            parts = samples.view(np.float32)
            file.write((128 * parts + 128).astype(np.uint8) if path.suffix == ".cu8" else parts)
    return path


def _survey(path: Path) -> None:
    if not survey(open_recording(path)).burst_count:
        raise RadioError("the survey found no burst, so its speed means nothing")


def _gnuradio(path: Path) -> None:
    """The survey's spectrogram: Hann windows that overlap by half, two in each row."""
    graph = gr.top_block()
    is_cu8 = path.suffix == ".cu8"
    source = blocks.file_source(_BINS * (1 if is_cu8 else 4), str(path))  # half a block
    if is_cu8:
        octets, floats = source, blocks.char_to_float(_BINS)  # signed, which costs the same
        graph.connect(octets, source := floats)
    late = blocks.skiphead(4 * _BINS, 1)
    row = blocks.add_ff(_BINS)
    graph.connect(source, late)
    for port, halves in enumerate((source, late)):
        transform = fft.fft_vcc(_BINS, True, np.hanning(_BINS).tolist(), True, 1)
        whole = blocks.stream_to_vector(4 * _BINS, 2)
        power = blocks.complex_to_mag_squared(_BINS)
        graph.connect(halves, whole, transform, power, (row, port))
    graph.connect(row, blocks.null_sink(4 * _BINS))
    graph.run()


def _scipy(path: Path) -> None:
    with path.open("rb") as file:
        while len(parts := np.fromfile(file, "u1" if path.suffix == ".cu8" else "f4", 2**17)):
            samples = parts.astype(np.float32, copy=False).view(np.complex64)
            signal.spectrogram(
                samples, 1, "hann", _BINS, _BINS // 2, detrend=False, return_onesided=False
            )


def _seconds(job: Callable[[Path], object], path: Path) -> float:
    started = time.process_time()
    job(path)
    return time.process_time() - started

"""The SNR at which nine frames in ten pass: beside a genie, and beside the peers on like frames.

Both sides meet the same channels and noise. SNR is per receive antenna and occupied carrier.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from cogradio.engine.errors import RadioError
from cogradio.engine.fading import RayleighFading
from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.modem.formats import MODES, SISO, Format
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.mimo.quality import measure as measure_quality
from cogradio.flowgraphs.modem.numerology import BINS, OCCUPIED, TX_RMS
from cogradio.flowgraphs.modem.receiver import Receiver
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.flowgraphs.sim.abstraction import response
from cogradio.flowgraphs.sim.channels import ORTHOGONAL
from cogradio.flowgraphs.sim.propagation import add_burst, noise
from cogradio.lab.bench.harness.result import Row
from cogradio.lab.bench.peers import genie, gr_ofdm, liquid
from cogradio.lab.bench.peers.signals import (
    GAP_SAMPLES,
    LIKE_FORMAT,
    MCS_RANGE,
    count_intact,
    our_frames,
)

_FRAMES = 400
_GENIE_MARGIN_DB = 1.5
_NOISE_POWER = TX_RMS**2 * BINS / OCCUPIED  # makes |H|² the SNR
_CLOCK_OFFSET, _CARRIER_OFFSET = 10e-6, 0.0115  # 10 ppm, at 915 MHz and 5 MS/s
_DELAY_SPREAD = 0.5  # samples
# With twice this, liquid-dsp loses over a tenth of its frames at any SNR.
_PEERS_DELAY_SPREAD = 0.25
_SEARCH_DB = -15.0, 65.0


def measure() -> list[Row]:
    rows = [
        beside_genie(Format.named(f"{mode}-{mcs}"), fading)
        for mode in MODES
        for mcs in MCS_RANGE
        for fading in ("awgn", "rayleigh")
    ]
    return rows + [row for fading in ("awgn", "rayleigh") for row in _beside_peers(fading)]


def _threshold_db(frames: int, passed: Callable[[np.float32], float]) -> float:
    """By bisection. `passed` counts the good frames at an amplitude."""
    low, high = _SEARCH_DB
    while high - low > 0.05:
        middle = (low + high) / 2
        if passed(np.float32(power_ratio(middle / 2))) >= 0.9 * frames:
            high = middle
        else:
            low = middle
    if high == _SEARCH_DB[1]:
        raise RadioError(f"a receiver loses over a tenth of its frames even at {high:g} dB")
    return high


def _channels(
    antennas: int, fading: str, spread: float, rng: np.random.Generator
) -> list[np.ndarray]:
    if fading == "awgn":
        return [ORTHOGONAL[:antennas, :antennas].copy()] * _FRAMES
    shape = antennas, antennas
    fadings = (RayleighFading(shape, 0, 0.1, spread, rng) for _ in range(_FRAMES))
    return [each.taps(0).astype(np.complex64, order="C") for each in fadings]


def _heard(burst: np.ndarray, taps: np.ndarray, delay: float, has_offsets: bool) -> np.ndarray:
    samples = np.zeros((len(taps), burst.shape[1] + GAP_SAMPLES), np.complex64)
    offsets = (_CLOCK_OFFSET, _CARRIER_OFFSET) if has_offsets else (0.0, 0.0)
    add_burst(samples, burst, taps, delay, *offsets, 0.0)
    return samples


def _ours(air: np.ndarray) -> int:
    return count_intact(Receiver(len(air)).push(air))


def beside_genie(form: Format, fading: str, frames: int = _FRAMES) -> Row:
    rng = np.random.default_rng(0)
    antennas = 1 if form.mode == SISO else 2
    header = DataHeader(1, 2, 0, 0, *form, form.standard_length)
    real = []
    ideal = []
    for taps in _channels(antennas, fading, _DELAY_SPREAD, rng)[:frames]:
        beam = measure_quality(response(taps), 1.0, 0.0).beam
        burst = data_frame(header, rng.bytes(header.length), antennas, beam)
        delay = rng.uniform(64, 96)
        real.append(_heard(burst, taps, delay, True))
        clean = _heard(burst, taps, delay, False)
        start = round(
            delay + np.average(range(taps.shape[2]), weights=(abs(taps) ** 2).sum((0, 1)))
        )
        ideal.append((clean, noise(antennas, clean.shape[1], _NOISE_POWER, rng), start))
    signal = np.hstack(real)
    hiss = np.hstack([hiss for _, hiss, _ in ideal])
    ours = _threshold_db(frames, lambda amplitude: _ours(amplitude * signal + hiss))
    told = _threshold_db(
        frames,
        lambda amplitude: sum(
            genie.decodes(amplitude * clean, hiss, _NOISE_POWER, start, form)
            for clean, hiss, start in ideal
        ),
    )
    return _row(f"sensitivity-{form.name}-{fading}", ours, told, -_GENIE_MARGIN_DB, "a genie")


def _beside_peers(fading: str) -> list[Row]:
    rng = np.random.default_rng(0)
    length = LIKE_FORMAT.standard_length
    payloads = [rng.bytes(length) for _ in range(_FRAMES)]
    channels = _channels(1, fading, _PEERS_DELAY_SPREAD, rng)
    delays = rng.uniform(64, 96, _FRAMES)

    def threshold_db(frames: list[np.ndarray], receive: Callable[[np.ndarray], float]) -> float:
        gain = np.float32(TX_RMS / np.std(frames))
        signal = np.hstack(
            [
                _heard(gain * frame[np.newaxis], taps, delay, True)
                for frame, taps, delay in zip(frames, channels, delays, strict=True)
            ]
        )
        hiss = noise(1, signal.size, _NOISE_POWER, np.random.default_rng(1))
        return _threshold_db(_FRAMES, lambda amplitude: receive(signal + hiss / amplitude))

    ours = threshold_db(our_frames(payloads), _ours)
    stock = threshold_db(gr_ofdm.frames(payloads), lambda air: gr_ofdm.receive(air, length)[0])
    theirs = threshold_db(liquid.frames(payloads), liquid.receive)
    row = partial(_row, ours=ours, least_lead_db=0.0)
    return [
        row(f"sensitivity-stock-{fading}", peer=stock, who="ofdm_rx"),
        row(f"sensitivity-liquid-{fading}", peer=theirs, who="liquid-dsp"),
    ]


def _row(name: str, ours: float, peer: float, least_lead_db: float, who: str) -> Row:
    ratio = power_ratio(peer - ours)
    target = power_ratio(least_lead_db)
    return Row(name, ours, peer, ratio, target, f"dB of SNR for 90% PSR, beside {who}")

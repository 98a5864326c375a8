"""Measuring each method's PSR curve: real frames over random channels, then a fit."""

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import minimize

from cogradio.engine.fading import RayleighFading
from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.modem.curves import MeasuredCurve
from cogradio.flowgraphs.modem.formats import SISO, VBLAST, Format, offered_methods
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.mimo.quality import measure
from cogradio.flowgraphs.modem.numerology import BINS, OCCUPIED, TX_RMS
from cogradio.flowgraphs.modem.receiver import DataFrame, Receiver
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.flowgraphs.sim.abstraction import detected_snrs, effective_snr_db, response
from cogradio.flowgraphs.sim.channels import ORTHOGONAL
from cogradio.flowgraphs.sim.propagation import add_burst, noise

_NOISE_POWER = TX_RMS**2 * BINS / OCCUPIED  # makes |H|² the SNR
_DELAY_SPREADS = (None, 0.25, 0.5, 1.0)  # samples, well within the cyclic prefix; None is AWGN
_TYPICAL_SPREAD = 0.5
_CLOCK_OFFSET = 5e-6
_CARRIER_OFFSET = 0.005
_STAIR_DB = 0.5


def measure_curves(frames: int) -> dict[str, MeasuredCurve]:
    names = [method.name for method in (*offered_methods(1, 1), *offered_methods(2, 2))]
    curves = Parallel(n_jobs=-1)(
        delayed(measure_curve)(name, frames, seed) for seed, name in enumerate(names)
    )
    return dict(zip(names, curves, strict=True))


def measure_curve(name: str, frames: int, seed: int) -> MeasuredCurve:
    form = Format.named(name)
    rng = np.random.default_rng(seed)
    # Shannon's bound is near enough to start from: a staircase then finds the threshold.
    level_db = 10 * np.log10(2 ** (float(form.rate) / (2 if form.mode == VBLAST else 1)) - 1) + 4
    beta = power_ratio(level_db) / 2
    snrs = []
    passed = []
    for _ in range(2):
        for frame in range(frames // 2):
            taps = _random_taps(form, _DELAY_SPREADS[frame % len(_DELAY_SPREADS)], rng)
            taps, beam, detected = _scaled(taps, form, beta, level_db + rng.normal(0, 0.8))
            snrs.append(detected)
            passed.append(_passes(form, taps, beam, rng))
            level_db += (-1 if passed[-1] else 1) * _STAIR_DB * (1 if frame < 30 else 0.1)
        beta, level_db, width_db = _fit(snrs, np.array(passed), beta, level_db)

    def reported_db() -> float:
        *_, detected = _scaled(_random_taps(form, _TYPICAL_SPREAD, rng), form, beta, level_db)
        return 10 * np.log10(np.expm1(np.log1p(detected).mean()))

    selectivity_db = np.median([reported_db() for _ in range(frames // 8)]) - level_db
    return MeasuredCurve(*(float(f"{x:.4g}") for x in (beta, level_db, width_db, selectivity_db)))


def _random_taps(form: Format, spread: float | None, rng: np.random.Generator) -> np.ndarray:
    shape = (int(rng.integers(1, 3)), 1) if form.mode == SISO else (2, 2)
    if spread is None:
        return ORTHOGONAL[: shape[0], : shape[1]]
    return RayleighFading(shape, 0, 0.1, spread, rng).taps(0)


def _scaled(
    taps: np.ndarray, form: Format, beta: float, level_db: float
) -> tuple[np.ndarray, int, np.ndarray]:
    """Taps scaled to about an effective SNR, with their best beam and their detected SNRs."""
    beam = measure(response(np.ascontiguousarray(taps)), 1.0, 0.0).beam
    gain_db = level_db
    for _ in range(6):
        scaled = (taps * power_ratio(gain_db / 2)).astype(np.complex64, order="C")
        detected = detected_snrs(response(scaled), beam, 1.0, 0.0)[form.mode]
        gain_db += level_db - effective_snr_db(detected, detected.min(), beta)
    return scaled, beam, detected


def _passes(form: Format, taps: np.ndarray, beam: int, rng: np.random.Generator) -> bool:
    payload = rng.bytes(form.standard_length)
    burst = data_frame(DataHeader(1, 2, 0, 0, *form, len(payload)), payload, taps.shape[1], beam)
    samples = noise(len(taps), burst.shape[1] + 600, _NOISE_POWER, rng)
    add_burst(samples, burst, taps, rng.uniform(200, 232), _CLOCK_OFFSET, _CARRIER_OFFSET, 0.0)
    return any(
        isinstance(got, DataFrame) and got.intact for got in Receiver(len(taps)).push(samples)
    )


def _fit(
    snrs: list[np.ndarray], passed: np.ndarray, beta: float, level_db: float
) -> tuple[float, float, float]:
    """The likeliest β, threshold and width."""
    rows = np.array(snrs, float)
    lowest = rows.min(axis=1)

    def surprise(guess: np.ndarray) -> float:
        beta, width_db = np.exp(guess[::2])
        effective = lowest - beta * np.log(
            np.exp((lowest[:, np.newaxis] - rows) / beta).mean(axis=1)
        )
        odds = (10 * np.log10(effective) - guess[1]) / width_db
        return np.logaddexp(0, np.where(passed, -odds, odds)).sum()

    best = minimize(
        surprise,
        [np.log(beta), level_db, np.log(0.4)],
        method="Nelder-Mead",
        options={"xatol": 0.005, "fatol": 0.05},
    ).x
    return np.exp(best[0]), best[1], np.exp(best[2])

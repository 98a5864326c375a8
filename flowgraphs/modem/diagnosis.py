"""Why samples yield no frames, and what to do about it. The receiver never calls this."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.modem.correction import Correction, decode, find_correction
from cogradio.flowgraphs.modem.numerology import FEEDBACK_SAMPLES, MAX_CARRIER_OFFSET

EXCERPT_SAMPLES = 2**16  # a good length: it holds a header at the highest rate that is tried
_BLOCK = 256
_BURST_DB = 2.5  # over the quiet times; noise alone stays below 2
_PEAK_DB = 4.0  # over the median of the spectrum, whose edges a receiver's filter lowers
_LEAST_LEVELS = 16  # with fewer, the outermost level of a faint signal would pass for a limit

Cause = Literal[
    "iq_swapped",
    "carrier_offset",
    "sample_rate",
    "dc_offset",
    "weak_frames",
    "not_finite",
    "too_short",
    "no_signal",
    "clipping",
    "other_signal",
    "noise",
]


class Finding(NamedTuple):
    """A cause, and a sentence for the operator that names it and says what to do."""

    cause: Cause
    message: str


def diagnose(excerpts: Sequence[np.ndarray], sample_rate: float) -> list[Finding]:
    """What keeps the receiver from finding frames; nothing, if it does find one.

    Each excerpt is an unbroken piece [antenna, time] of one stream. Swapped I and Q, an offset or
    another sample rate is named only if a frame's header decodes once it is corrected.
    """
    if any(map(decode, excerpts)):
        return []
    if not all(np.isfinite(samples).all() for samples in excerpts):
        return [
            Finding("not_finite", "some samples are NaN or infinite: check their number format")
        ]
    usable = [_normalised(each) for each in excerpts if each.shape[1] >= FEEDBACK_SAMPLES]
    if not usable:
        return [Finding("too_short", "there are too few samples to hold a frame")]
    for samples in usable:
        if correction := find_correction(samples):
            return _explain(correction, samples, sample_rate)
    return [_describe(usable)]


def _normalised(samples: np.ndarray) -> np.ndarray:
    """So that no power overflows a float32, whatever the samples' scale."""
    parts = np.ascontiguousarray(samples, np.complex64).view(np.float32)
    return (parts / (abs(parts).max() or np.float32(1))).view(np.complex64)


def _explain(correction: Correction, samples: np.ndarray, sample_rate: float) -> list[Finding]:
    findings = []
    modem_rate = sample_rate / correction.rate_ratio
    offset_hz = correction.offset * sample_rate
    limit_hz = MAX_CARRIER_OFFSET * modem_rate
    if correction.is_swapped:
        message = "I and Q are swapped, which mirrors the spectrum: swap them back, or negate Q"
        findings.append(Finding("iq_swapped", message))
    if abs(offset_hz) > limit_hz:
        message = (
            f"the carrier offset is {offset_hz / 1e3:+.4g} kHz, and the receiver follows only"
            f" ±{limit_hz / 1e3:.3g} kHz: tune the receiver that much"
            f" {'higher' if offset_hz > 0 else 'lower'}, or shift the samples by"
            f" {-offset_hz / 1e3:+.4g} kHz"
        )
        findings.append(Finding("carrier_offset", message))
    if correction.rate_ratio != 1:
        message = (
            f"the frames were sent at a sample rate of about {modem_rate / 1e6:.3g} MS/s, not"
            f" {sample_rate / 1e6:.4g} MS/s: receive at the sender's exact rate, or resample to it"
        )
        findings.append(Finding("sample_rate", message))
    if findings:
        return findings
    if (abs(samples.mean(axis=1)) ** 2).sum() > samples.var(axis=1).sum():
        return [Finding("dc_offset", "a DC offset hides the frames: subtract the samples' mean")]
    return [Finding("weak_frames", "the frames are too weak to decode: raise the SNR")]


def _describe(excerpts: Sequence[np.ndarray]) -> Finding:
    """What can be said when no correction brings out a frame."""
    if all((samples == samples[:, :1]).all() for samples in excerpts):
        return Finding(
            "no_signal", "the samples never change, so they hold not even noise: check their source"
        )
    if share := max(map(_clipped_share, excerpts)):
        return Finding(
            "clipping",
            f"a strong signal has clipped up to {share:.0%} of the samples, which can hide frames:"
            " lower the receiver's gain",
        )
    if any(map(_has_signal, excerpts)):
        return Finding(
            "other_signal",
            "there is a signal, but it is not cogradio's waveform, or it is too weak or distorted"
            " to decode: check the frequency and the sender",
        )
    return Finding(
        "noise",
        "nothing stands out from the noise: check that the sender is on, and check the frequency,"
        " the antenna and the gain",
    )


def _clipped_share(samples: np.ndarray) -> float:
    """Of I and Q values, if more lie at the limits than in the quarter of the range inside them."""
    parts = samples.view(np.float32)
    middle = (parts.max() + parts.min()) / 2  # integer formats have uneven limits
    sizes = abs(parts - middle)
    at_limit = np.mean(sizes >= 0.9999 * sizes.max())
    near_limit = np.mean(sizes >= 0.75 * sizes.max()) - at_limit
    is_clipped = at_limit > max(near_limit, 0.01) and len(np.unique(parts)) >= _LEAST_LEVELS
    return float(at_limit) if is_clipped else 0.0


def _has_signal(samples: np.ndarray) -> bool:
    """Whether some time or some frequency has clearly more power than the others."""
    centred = samples - samples.mean(axis=1, keepdims=True)
    blocks = centred[:, : centred.shape[1] // _BLOCK * _BLOCK].reshape(len(samples), -1, _BLOCK)
    over_time = (abs(blocks) ** 2).mean(axis=(0, 2))
    # Fewer bins for fewer samples, so that each bin is the mean of 64 readings or more.
    bins = min(_BLOCK, 2 ** int(np.log2(blocks.size // 64)))
    spectra = np.fft.fft(blocks.reshape(-1, bins) * np.hanning(bins))
    over_frequency = (abs(spectra) ** 2).mean(axis=0)
    has_burst = over_time.max() > power_ratio(_BURST_DB) * np.quantile(over_time, 0.1)
    has_peak = over_frequency.max() > power_ratio(_PEAK_DB) * np.median(over_frequency)
    return bool(has_burst or has_peak)

"""Finding the correction under which samples decode: I/Q swap, carrier offset and sample rate.

Each trial goes through the receiver, and counts only if a header's CRC-32 holds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft

from cogradio.flowgraphs.modem import sync
from cogradio.flowgraphs.modem.numerology import (
    BINS,
    MAX_SYMBOLS,
    SYMBOL,
    SYNC_PERIOD,
    SYNC_PERIODS,
)
from cogradio.flowgraphs.modem.receiver import Frame, Receiver

LEAST_RATE_RATIO = 0.45
MOST_RATE_RATIO = 25.0
_RATIO_TOLERANCE = 0.002  # a header decodes with so much error in the rate
_RATIO_CANDIDATES = 3
_LAG_STEPS = 16  # in a sample
# Half the receiver's range apart, nearest first, so that every offset is well inside one trial.
_SHIFTS = sorted(np.arange(-SYNC_PERIOD, SYNC_PERIOD) / (2 * SYNC_PERIOD), key=abs)
_SURE_OFFSET = 0.02  # nearer to ±1/32, the sync field leaves the sign in doubt


class Correction(NamedTuple):
    """How the samples differ from what the receiver expects."""

    is_swapped: bool  # I and Q, which mirrors the spectrum
    offset: float  # of the carrier, in cycles per given sample, once I and Q are in order
    rate_ratio: float  # given samples for each of the modem's


def decode(samples: np.ndarray) -> list[Frame]:
    """The frames in `samples` [antenna, time], with a last one whose end is cut off."""
    receiver = Receiver(len(samples))
    silence = np.zeros((len(samples), MAX_SYMBOLS * SYMBOL), np.complex64)
    return receiver.push(samples) + receiver.push(silence)


def find_correction(samples: np.ndarray) -> Correction | None:
    """One under which a frame is found, once the DC offset is taken off."""
    centred = samples - samples.mean(axis=1, keepdims=True)
    for ratio in _rate_ratios(centred):
        for is_swapped in (False, True):
            resampled, centre = _resample(centred.conj() if is_swapped else centred, ratio)
            if (offset := _find_offset(resampled)) is not None:
                return Correction(is_swapped, _wrapped(centre + offset / ratio), ratio)
    return None


def _wrapped(cycles: float) -> float:
    return (cycles + 0.5) % 1 - 0.5


def _rate_ratios(samples: np.ndarray) -> Iterator[float]:
    """A cyclic prefix comes again 64 modem samples later, so the autocorrelation peaks there."""
    yield 1.0
    size = fft.next_fast_len(samples.shape[1])
    power = (abs(fft.fft(samples, size)) ** 2).sum(axis=0)
    # A steady tone would correlate at every lag, and hide the peak.
    power = np.minimum(power, 10 * np.quantile(power, 0.99))
    # Interpolation needs the band in the middle. One that fills the spectrum shows no centre.
    centred = [np.roll(power, size // 2 - round(size * at)) for at in (0, _mean_frequency(power))]
    correlation = abs(fft.ifft(centred, size * _LAG_STEPS)).max(axis=0)
    ends = np.array([LEAST_RATE_RATIO, MOST_RATE_RATIO]) * BINS * _LAG_STEPS
    lags = np.arange(int(ends[0]), min(int(ends[1]), len(correlation) // 2))
    heights = correlation[lags]
    peaks = lags[(heights > correlation[lags - 1]) & (heights >= correlation[lags + 1])]
    # The weight keeps a narrow band's own sidelobes, which fall as 1/lag, from winning.
    scores = correlation[peaks] * np.sqrt(peaks)
    for lag in peaks[np.argsort(-scores)[:_RATIO_CANDIDATES]]:
        ratio = float(lag / (BINS * _LAG_STEPS))
        if abs(ratio - 1) > _RATIO_TOLERANCE:
            yield ratio


def _mean_frequency(power: np.ndarray) -> float:
    """In cycles per sample. The mean is circular, so white noise does not move it."""
    turns = np.exp(2j * np.pi * fft.fftfreq(len(power)))
    return float(np.angle(power @ turns)) / (2 * np.pi)


def _resample(samples: np.ndarray, ratio: float) -> tuple[np.ndarray, float]:
    """The signal's band at the modem's rate, and its centre in cycles per given sample."""
    if ratio == 1:
        return samples, 0.0
    spectrum = fft.fft(samples)
    size = samples.shape[1]
    centre = round(size * _mean_frequency((abs(spectrum) ** 2).sum(axis=0))) if ratio > 1 else 0
    resized = np.zeros((len(samples), round(size / ratio)), np.complex64)
    half = min(size, resized.shape[1]) // 2
    bins = np.arange(-half, half)
    resized[:, bins] = spectrum[:, (bins + centre) % size]
    return fft.ifft(resized), centre / size


def _find_offset(samples: np.ndarray) -> float | None:
    """In cycles per sample, if a frame is found at any offset."""
    padded = np.pad(samples, ((0, 0), (sync.LOOK_BEHIND, 0)))
    period = np.arange(2 * SYNC_PERIOD)
    for shift in _SHIFTS:
        mixer = np.exp(-2j * np.pi * shift * period).astype(np.complex64)
        shifted = padded * np.tile(mixer, padded.shape[1] // len(mixer) + 1)[: padded.shape[1]]
        if frames := decode(shifted):
            residual = float(np.median([_offset_of(frame, shifted) for frame in frames]))
            if abs(residual) < _SURE_OFFSET:
                return float(shift) + residual
    return None


def _offset_of(frame: Frame, samples: np.ndarray) -> float:
    """In cycles per sample, from the sync field without its edges, as the receiver measures it."""
    start = max(frame.start + SYNC_PERIOD - sync.WINDOW_ADVANCE, sync.LOOK_BEHIND)
    return sync.carrier_offset(samples, start, SYNC_PERIODS - 1) / (2 * np.pi)

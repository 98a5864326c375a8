"""What a recording holds when nobody sends: noise, a DC offset and unbroken carriers."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_opening, median_filter
from scipy.special import gammainc, gammaincinv

from cogradio.flowgraphs.survey.findings import runs
from cogradio.flowgraphs.survey.spectra import ABSURD, BLOCKS, CELL, Spectra

_SAMPLED, _EXCERPT = 2**21, 2**14  # samples in all, and at least in each place
_QUIET_SHARE = 0.02  # the least time for which a frequency must be idle
_TILE = 4  # rows
_NEIGHBOURS = 9  # bins
_LOUDEST_NOISE = 1e-3
_RAREST_SILENCE = 1e-6  # a run of zeros that is less likely is a dropout
_DC_DRIFT = 0.01  # the share of the offset's power that may remain after subtracting it
_WIDEST_CARRIER = 0.4  # of the band; wider ones cannot be told from a filter's passband


class Carrier(NamedTuple):
    """Describes a signal that is on for the whole recording, by its FFT bins and power."""

    first: int  # bins
    stop: int
    centroid: float
    power: float


class Background(NamedTuple):
    """Holds the noise, DC offset and continuous carriers that bursts are detected against."""

    dc: np.ndarray  # of each antenna
    noise: np.ndarray  # power in each bin, without carriers
    level: np.ndarray  # what a burst must stand out from, in each bin
    envelope: float  # and over the whole band
    carriers: list[Carrier]
    floor: float  # mean power per sample of noise and DC; 0 for digital silence


def measure_background(spectra: Spectra, spans: list[range]) -> Background:
    size = spectra.size
    step = spectra.file.step
    excerpts = _excerpts(spectra, spans)
    dc = _offsets(excerpts)
    views = [spectra.of(excerpt, dc) for excerpt in excerpts]
    del excerpts
    power, envelope = (np.concatenate(view) for view in zip(*views, strict=True))
    del views
    sounding = envelope > 0
    quiet = float(quiet_level(envelope[sounding], CELL / 4)) if sounding.any() else 0.0
    # Rounding hides noise below its own, and float32 arithmetic adds some.
    least = max(step**2 / 6, 1e-9 * float(envelope.mean()), 1e-30)
    lost = _dropouts(envelope, max(quiet, least))
    power = power[~lost.reshape(len(power), -1).any(axis=1)]
    tiles = power[: len(power) // _TILE * _TILE].reshape(-1, _TILE, size).mean(axis=1)
    flat = np.full(size, max(least, 1e-4 * quiet), np.float32)
    silence = Background(0 * dc, flat, flat, float(flat[0]), [], 0.0)
    if not (len(tiles) and quiet):
        return silence

    level = np.maximum(_quiet_spectrum(tiles, power, step**2 / 6), 1e-3 * least)
    if np.median(level) > 4 * max(quiet, least):  # the only pauses are shorter than a row
        level = np.full(size, max(quiet, 1e-3 * least))
    dc_power = float(np.mean(abs(dc) ** 2))
    noise, carriers = _separate_carriers(level, tiles, least, dc_power)
    steady = float(noise.mean() + sum(carrier.power for carrier in carriers))
    if quiet > least and lost.mean() > 0.1:
        # Zeros are lost samples, unless what lies between them is no noise.
        loud = len(runs(lost)) > 2 and max(_LOUDEST_NOISE, envelope.max() / 10) < quiet
        if loud or steady > 100 * noise.mean():
            return silence
    # Cells of zeros had no offset taken from them.
    floor = float(noise.mean() + dc_power * sounding[~lost].mean())
    level = np.maximum(level, _least_plausible(noise))
    # Stop bands are not trusted to stay empty, and a short recording's estimate is rough.
    level = np.maximum(level, max(least, noise.mean() / 4)) * (1 + 1 / np.sqrt(len(tiles)))
    level[size // 2 - 1 : size // 2 + 2] += _DC_DRIFT * dc_power * size * np.array([1, 4, 1]) / 6
    return Background(
        dc, np.maximum(noise, least), level.astype(np.float32), max(steady, least), carriers, floor
    )


def quiet_level(power: np.ndarray, shape: float, rounding: float = 0) -> np.ndarray:
    """The mean, along the first axis, of the lowest cluster of Gamma(shape) readings.

    It starts from a low quantile and moves to the mean of the readings under a cut, allowing for
    the noise that the cut removes. Unlike a median, this holds where most readings are signal.
    Noise weaker than the ADC's `rounding` comes as rare single steps, which scatter more than
    Gamma readings do, so the cut is never lower than for noise of that power.
    """
    cut = gammaincinv(shape, 0.97)
    kept = gammainc(shape + 1, cut) / 0.97
    level = np.quantile(power, _QUIET_SHARE, axis=0) * shape / gammaincinv(shape, 0.1)
    for _ in range(8):
        under = power <= (np.maximum(level, rounding) * cut / shape).astype(np.float32)
        level = (power * under).sum(axis=0) / np.maximum(under.sum(axis=0), 1) / kept
    return level


def _dropouts(envelope: np.ndarray, quiet: float) -> np.ndarray:
    """Which cells are in runs of zeros too long for noise under one ADC step to explain.

    If a cell of noise is all zeros with probability p, n in a row are so with probability p^n.
    """
    silent = envelope == 0
    noise = ~silent & (envelope < 4 * quiet)
    chance = (noise[:-1] & silent[1:]).sum() / (noise.sum() + 1)
    lengths = np.diff(runs(silent)).ravel()
    lost = silent.copy()
    lost[silent] = np.repeat(chance**lengths < _RAREST_SILENCE, lengths)
    return lost


def _quiet_spectrum(tiles: np.ndarray, rows: np.ndarray, rounding: float) -> np.ndarray:
    """Each bin's own lowest cluster, which a faint and frequent signal can blur, or its mean while
    the whole band is at its quietest."""
    totals = rows.mean(axis=1)  # of rows, since a pause may be shorter than a tile
    fewest = np.sort(totals)[: 8 * _TILE][-1]
    calm = rows[totals <= max(1.5 * np.quantile(totals, _QUIET_SHARE), fewest, 2 * rounding)]
    return np.minimum(quiet_level(tiles, _TILE * BLOCKS, rounding), 1.1 * calm.mean(axis=0))


def _least_plausible(level: np.ndarray) -> np.ndarray:
    """With few readings, a bin's lowest cluster can be a chance handful, far below those nearby."""
    return 0.7 * median_filter(level, _NEIGHBOURS, mode="wrap")


def _excerpts(spectra: Spectra, spans: list[range]) -> list[np.ndarray]:
    """Samples from all over the spans, or nearly all of them if they are few."""
    size = spectra.size
    file = spectra.file
    length = max(_EXCERPT, 2 * _TILE * size) + size // 2
    places = []
    for span in spans:
        settled = span.start + int(min(0.02 * len(span), 0.1 * file.sample_rate))
        places.append(np.arange(settled, span.stop - size - size // 2, length))
    stops = np.repeat([span.stop for span in spans], [len(each) for each in places])
    starts = np.concatenate(places)
    wanted = min(len(starts), max(4, _SAMPLED // length // file.antennas))
    # At random, since even steps could keep time with a periodic transmitter.
    chosen = np.sort(np.random.default_rng(0).choice(len(starts), wanted, replace=False))
    counts = (np.minimum(stops - starts, length) - size // 2) // size * size + size // 2
    return [file.read(int(starts[n]), int(counts[n])) for n in chosen]


def _offsets(excerpts: list[np.ndarray]) -> np.ndarray:
    """Each antenna's mean while it is quiet."""
    offsets = np.zeros(len(excerpts[0]), np.complex64)
    for antenna in range(len(offsets)):
        cells = [excerpt[antenna].view(np.float32).reshape(-1, 2 * CELL) for excerpt in excerpts]
        with np.errstate(all="ignore"):
            sums = np.concatenate([np.einsum("nt->n", each.view(np.complex64)) for each in cells])
            energies = np.concatenate([np.einsum("nt,nt->n", each, each) for each in cells])
        if (usable := (energies > 0) & (energies < ABSURD)).any():
            quiet = energies < 3 * quiet_level(energies[usable], CELL / 4)
            offsets[antenna] = sums[usable & quiet].mean() / CELL
    return offsets


def _separate_carriers(
    level: np.ndarray, tiles: np.ndarray, least: float, dc_power: float
) -> tuple[np.ndarray, list[Carrier]]:
    """The noise under the peaks of `level`, and those peaks, which it raises to their median."""
    size = len(level)
    noise = level.copy()
    carriers = []
    filled = np.maximum(level, _least_plausible(level))
    baseline = grey_opening(filled, int(_WIDEST_CARRIER * size) | 1, mode="wrap")
    ratio = level / np.maximum(baseline, max(least, baseline.mean() / 4))
    for first, stop in runs(ratio > 2):
        usual = np.maximum(np.median(tiles[:, first:stop], axis=0), level[first:stop])
        bins = np.arange(first, stop)
        excess = usual - baseline[first:stop]
        middle = size // 2
        spike = first <= middle < stop and level[middle] > level[[middle - 2, middle + 2]].sum()
        if spike and (ratio[middle] < 300 or excess.sum() / size < dc_power):
            # The receiver's own flicker about DC, unless a burst is there for most of the time.
            level[first:stop] = np.minimum(2 * usual, 10 * level[first:stop])
        elif ratio[first:stop].max() > 4:
            excess = np.minimum(excess, 10 * level[first:stop])
            centroid = float(bins @ excess / excess.sum())
            power = float(excess.sum() / size)
            carriers.append(Carrier(int(first), int(stop), centroid, power))
            noise[first:stop], level[first:stop] = baseline[first:stop], excess + noise[first:stop]
    return noise, carriers

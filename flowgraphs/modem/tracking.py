"""Following the phase through a frame.

What is left of the carrier offset turns every carrier alike; a sample-clock offset turns each in
proportion to its frequency. So the phase of carrier k in symbol s is

    (rate + slope × k) × (s − origin)

where `origin` is the moment that the channel estimate describes. Both are fitted to the whole
frame at once, and a moving average of the pilots then takes out the oscillators' slow wander.
"""

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, conj, load, partwise, spread, store, total
from cogradio.flowgraphs.modem.fft import phasors
from cogradio.flowgraphs.modem.numerology import (
    BINS,
    CARRIER_OF_BIN,
    OCCUPIED_BINS,
    PILOT_BINS,
    PILOTS,
    SYMBOL,
)

PILOT_CARRIERS = CARRIER_OF_BIN[PILOT_BINS].astype(np.float64)
GROUP_CARRIERS = np.array(
    [
        CARRIER_OF_BIN[OCCUPIED_BINS[n == OCCUPIED_BINS // LANES]].mean()
        for n in range(BINS // LANES)
    ]
)
_TYPICAL_SLOPE = 30e-6 * 2 * np.pi * SYMBOL / BINS  # a prior, which keeps noise out of the slope
_RATE_STEPS = LANES  # candidates on each side of zero, a radian per frame apart
_WANDER_REACH = 8


@kernel
def pilot_products(grid: np.ndarray, channel: np.ndarray, symbols: int) -> np.ndarray:
    """heard × conj(expected) for each [symbol, pilot], summed over antennas; spare lanes are 0."""
    products = np.zeros((symbols, LANES), np.complex64)
    last_stream = channel.shape[1] - 1
    for antenna in range(len(grid)):
        for symbol in range(symbols):
            for pilot in range(len(PILOT_BINS)):
                at = PILOT_BINS[pilot]
                expected = channel[antenna, symbol & last_stream, at] * PILOTS[symbol, pilot]
                products[symbol, pilot] += grid[antenna, symbol, at] * expected.conjugate()
    return products


@kernel
def known_products(grid: np.ndarray, channel: np.ndarray, sent: np.ndarray) -> np.ndarray:
    """The same for each [symbol, group of eight bins], where all that was sent is known."""
    products = np.empty((sent.shape[1], BINS // LANES), np.complex64)
    for symbol in range(sent.shape[1]):
        for n in range(0, BINS, LANES):
            sums = spread(0)
            for antenna in range(len(grid)):
                expected = load(sent, (0, symbol, n)) * load(channel, (antenna, 0, n))
                expected = expected + load(sent, (1, symbol, n)) * load(channel, (antenna, 1, n))
                sums = sums + load(grid, (antenna, symbol, n)) * conj(expected)
            products[symbol, n // LANES] = total(sums)
    return products


@kernel
def _coarse_rate(products: np.ndarray, origin: float) -> float:
    symbols = len(products)
    steps = phasors(np.exp(1j * _RATE_STEPS / symbols), -1 / symbols, 2 * _RATE_STEPS)
    scores = phasors(np.exp(-1j * _RATE_STEPS * origin / symbols), origin / symbols, len(steps))
    low = high = spread(0)
    for symbol in range(symbols - 1, -1, -1):  # Horner's rule
        common = total(load(products, (symbol, 0)))
        low, high = low * load(steps, 0) + common, high * load(steps, LANES) + common
    store(scores, 0, load(scores, 0) * low)
    store(scores, LANES, load(scores, LANES) * high)
    best = _RATE_STEPS
    for n in range(len(scores)):
        if scores[n].real > scores[best].real:
            best = n
    return (best - _RATE_STEPS) / symbols


@kernel
def _turn_back(
    products: np.ndarray, carriers: np.ndarray, origin: float, rate: float, slope: float
) -> None:
    phases = np.zeros((2, LANES), np.complex64)
    for group in range(len(carriers)):
        speed = np.float32(rate + slope * carriers[group])
        lead = speed * np.float32(origin)
        phases[0, group] = complex(np.cos(lead), np.sin(lead))
        phases[1, group] = complex(np.cos(speed), -np.sin(speed))
    turn = load(phases, (0, 0))
    step = load(phases, (1, 0))
    for symbol in range(len(products)):
        store(products, (symbol, 0), load(products, (symbol, 0)) * turn)
        turn = turn * step


@kernel
def fit_drift(
    products: np.ndarray, carriers: np.ndarray, origin: float, noise: float
) -> tuple[float, float]:
    """The likeliest rate and slope, by Newton's method. They are taken out of `products`."""
    rate = _coarse_rate(products, origin)
    slope = 0.0
    _turn_back(products, carriers, origin, rate, slope)
    prior = noise / (2 * _TYPICAL_SLOPE**2)
    moments = np.empty(LANES, np.complex64)
    for _ in range(2):
        rate_pull = 0.0
        slope_pull = -prior * slope
        rate_weight = 0.0
        mixed_weight = 0.0
        slope_weight = prior
        sums = spread(0)
        for symbol in range(len(products)):
            lever = symbol - origin
            sums = sums + partwise(load(products, (symbol, 0)), spread(complex(lever**2, lever)))
        store(moments, 0, sums)
        for group in range(len(carriers)):
            pull = float(moments[group].imag)
            weight = float(moments[group].real)
            k = carriers[group]
            weight = max(weight, abs(pull) * len(products) / 2)
            rate_pull = rate_pull + pull
            slope_pull = slope_pull + pull * k
            rate_weight += weight
            mixed_weight += weight * k
            slope_weight += weight * k * k
        determinant = rate_weight * slope_weight - mixed_weight**2
        if not determinant > 0:
            break
        more_rate = (rate_pull * slope_weight - slope_pull * mixed_weight) / determinant
        more_slope = (slope_pull * rate_weight - rate_pull * mixed_weight) / determinant
        _turn_back(products, carriers, origin, more_rate, more_slope)
        rate = rate + more_rate
        slope = slope + more_slope
    return rate, slope


@kernel
def wander(products: np.ndarray) -> np.ndarray:
    """For each symbol, the unit phasor that undoes the mean phase of the pilots around it."""
    symbols = len(products)
    running = np.zeros(symbols + 1, np.complex128)
    for symbol in range(symbols):
        running[symbol + 1] = running[symbol] + total(load(products, (symbol, 0)))
    corrections = np.empty(symbols, np.complex64)
    for symbol in range(symbols):
        mean = (
            running[min(symbol + _WANDER_REACH + 1, symbols)]
            - running[max(symbol - _WANDER_REACH, 0)]
        )
        corrections[symbol] = mean.conjugate() * (1 / np.sqrt(mean.real**2 + mean.imag**2))
    return corrections


@kernel
def undo_drift(
    grid: np.ndarray, first: int, stop: int, origin: float, rate: float, slope: float
) -> None:
    lowest = rate - slope * (BINS // 2)
    steps = phasors(np.exp(-1j * lowest), -slope, BINS)
    elapsed = first - origin
    turns = phasors(np.exp(-1j * lowest * elapsed), -slope * elapsed, BINS)
    for symbol in range(first, stop):
        for n in range(0, BINS, LANES):
            turn = load(turns, n)
            for antenna in range(len(grid)):
                store(grid, (antenna, symbol, n), load(grid, (antenna, symbol, n)) * turn)
            store(turns, n, turn * load(steps, n))


@kernel
def undo_wander(grid: np.ndarray, first: int, corrections: np.ndarray) -> None:
    for antenna in range(len(grid)):
        for symbol in range(first, len(corrections)):
            for n in range(0, BINS, LANES):
                at = (antenna, symbol, n)
                store(grid, at, load(grid, at) * corrections[symbol])

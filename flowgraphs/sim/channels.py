"""A scenario's channel as an impulse response [receive, transmit, delay] at any moment.

Responses are scaled so that |H|² on a subcarrier is the SNR with all power on that one antenna.
"""

from collections.abc import Callable

import numpy as np

from cogradio.engine.fading import RayleighFading
from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.modem.numerology import BINS
from cogradio.flowgraphs.sim.scenario import Scenario
from cogradio.flowgraphs.sim.traces.reader import Trace, read_trace

Channel = Callable[[float], np.ndarray]

ORTHOGONAL = np.array([[[1], [1]], [[1], [-1]]], np.complex64)
_CARRIERS = np.arange(-26, 27)
_DELAYS = np.arange(-5, 10)  # about a measurement's mean delay: what a cyclic prefix holds
_TAPS_TO_CARRIERS = np.exp(-2j * np.pi * np.outer(_CARRIERS, _DELAYS) / BINS)
_CARRIERS_TO_TAPS = np.linalg.pinv(_TAPS_TO_CARRIERS)


def build_channels(
    scenario: Scenario,
    count: int,
    antennas: tuple[int, int],
    sample_rate: float,
    rng: np.random.Generator,
) -> list[Channel]:
    """One for each frequency. Rayleigh channels fade apart; a trace serves all alike."""
    transmit, receive = antennas
    flat = ORTHOGONAL[:receive, :transmit].copy()
    if scenario.trace is not None:
        trace = read_trace(scenario.trace, antennas, scenario.trace_hints)
        return [_replay(trace, scenario.trace_speed, flat)] * count
    amplitude = power_ratio(scenario.snr_db / 2)
    if scenario.fading == "awgn":
        return [lambda _: amplitude * flat] * count

    def fading() -> Channel:
        spread = scenario.delay_spread_s * sample_rate
        model = RayleighFading(
            (receive, transmit), scenario.doppler_hz, scenario.correlation, spread, rng
        )
        return lambda time_s: model.taps(time_s, amplitude)

    return [fading() for _ in range(count)]


def amplified(channel: Channel, gain_db: float) -> Channel:
    amplitude = power_ratio(gain_db / 2)
    return (lambda time_s: amplitude * channel(time_s)) if gain_db else channel


def _replay(trace: Trace, speed: float, flat: np.ndarray) -> Channel:
    if trace.rows.ndim == 1:
        return lambda time_s: (
            power_ratio(float(trace.rows[trace.row_at(time_s * speed)]) / 2) * flat
        )
    measured = trace.rows.shape[1]
    places = np.linspace(_CARRIERS[0], _CARRIERS[-1], measured)
    stretch = np.array([np.interp(_CARRIERS, places, unit) for unit in np.eye(measured)]).T
    fit = _CARRIERS_TO_TAPS @ stretch
    return lambda time_s: _fit_taps(trace.rows[trace.row_at(time_s * speed)], fit)


def _fit_taps(response: np.ndarray, fit: np.ndarray) -> np.ndarray:
    """The short filter nearest to a measured [subcarrier, receive, transmit], at the same power."""
    by_path = response.reshape(len(response), -1)
    # The measuring receiver's own timing error shows as a phase slope across the band.
    slope = np.angle(np.vdot(by_path[:-1], by_path[1:]))
    taps = fit @ (by_path * np.exp(-1j * slope * np.arange(len(by_path)))[:, np.newaxis])
    fitted = _TAPS_TO_CARRIERS @ taps
    wanted_power = np.vdot(by_path, by_path).real / len(by_path)
    taps *= np.sqrt(wanted_power * len(fitted) / (np.vdot(fitted, fitted).real + 1e-30))
    return taps.T.reshape(*response.shape[1:], -1).astype(np.complex64, order="C")

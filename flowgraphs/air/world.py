"""A scenario as it unfolds, for both simulated radios: channels, primary users, and the oracle."""

import numpy as np

from cogradio.engine.jit import kernel
from cogradio.engine.primaries import Occupancy
from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.air.channels import build_channels
from cogradio.flowgraphs.model.abstraction import detected_snrs, margins, response
from cogradio.flowgraphs.modem.curves import measured_curves
from cogradio.flowgraphs.modem.formats import Format, offered_methods
from cogradio.flowgraphs.settings import RadioSetup


class World:
    """Each part has a random stream of its own, so two runs with one seed meet the same world,
    whatever they send."""

    def __init__(self, setup: RadioSetup) -> None:
        scenario = self._scenario = setup.scenario
        fading, primaries, self._losses, self.rng = map(
            np.random.default_rng, np.random.SeedSequence(setup.seed).spawn(4)
        )
        self.channels = build_channels(
            scenario, len(setup.channels_hz), setup.antennas, setup.sample_rate, fading
        )
        self._occupancy = Occupancy(scenario.primaries, primaries)
        self._all_idle = (False,) * len(self.channels)
        self.loses_feedback = self._losses.random() < scenario.feedback_loss
        self.distortion = (
            0.0 if scenario.distortion_db is None else power_ratio(scenario.distortion_db)
        )

        methods = offered_methods(*setup.antennas)
        self.is_broken = np.array([scenario.breaks(method.name) for method in methods])
        self._rates = np.array([method.rate for method in methods]) * ~self.is_broken
        self._modes = np.array([Format.named(method.name).mode for method in methods])
        curves = (measured_curves()[method.name] for method in methods)
        self._curves = np.array(
            [(curve.beta, curve.threshold_db, curve.width_db) for curve in curves]
        )

    @property
    def busy(self) -> tuple[bool, ...]:
        return self._occupancy.busy or self._all_idle

    def next_slot(self) -> None:
        if self._scenario.primaries:
            self._occupancy.step()
        if self._scenario.feedback_loss:
            self.loses_feedback = self._losses.random() < self._scenario.feedback_loss

    def noise(self, channel: int) -> float:
        """Relative to the noise floor. A primary user is Gaussian, like the noise."""
        return (
            1 + power_ratio(self._scenario.primaries[channel].snr_db) if self.busy[channel] else 1.0
        )

    def judge(
        self, taps: np.ndarray, beam: int, noise: float
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The channel by bin, each method's log odds were it not broken, and the best rate ×
        PSR."""
        return _judge(taps, beam, noise, self.distortion, self._modes, self._curves, self._rates)


@kernel
def _judge(
    taps: np.ndarray,
    beam: int,
    noise: float,
    distortion: float,
    modes: np.ndarray,
    curves: np.ndarray,
    rates: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    channel = response(taps)
    odds = margins(detected_snrs(channel, beam, noise, distortion), modes, curves)
    best = 0.0
    for method in range(len(rates) - 1, -1, -1):
        if rates[method] > best and odds[method] > -12:
            best = max(best, rates[method] / (1 + np.exp(-odds[method])))
    return channel, odds, best

"""A scenario as it unfolds, for both simulated radios: channels, primary users, and the oracle."""

import math
from itertools import zip_longest

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.mac.lockstep.device import TURN_SAMPLES
from cogradio.flowgraphs.modem.curves import measured_curves
from cogradio.flowgraphs.modem.formats import Format, offered_methods
from cogradio.flowgraphs.modem.numerology import STANDARD_FRAME_SAMPLES
from cogradio.flowgraphs.sim.abstraction import detected_snrs, margins, response
from cogradio.flowgraphs.sim.channels import Channel, amplified, build_channels
from cogradio.flowgraphs.sim.primaries import build_primaries
from cogradio.flowgraphs.sim.settings import SimSettings


class World:
    """Each part has a random stream of its own, so two runs with one seed meet the same world,
    whatever they send."""

    def __init__(self, settings: SimSettings, turn: int = TURN_SAMPLES) -> None:
        scenario = self._scenario = settings.scenario
        fading, primaries, losses, own = np.random.SeedSequence(settings.seed).spawn(4)
        self._losses = np.random.default_rng(losses)
        self.rng = np.random.default_rng(own)
        self._sample_rate = settings.device.sample_rate
        self._fading = np.random.default_rng(fading)
        self._seeds = primaries
        self._paths = dict[tuple[float, float], Channel]()
        self._populate(settings, primaries)
        self.floor = 1.0  # the receivers' noise, over the profile's
        self._turn = turn
        self._slot = 0
        self.loses_feedback = False
        self.begin_slot(0)
        self.distortion = (
            0.0 if scenario.distortion_db is None else power_ratio(scenario.distortion_db)
        )

        methods = offered_methods(*settings.device.antennas)
        self.is_broken = np.array([scenario.breaks(method.name) for method in methods])
        self._rates = np.array([method.rate for method in methods]) * ~self.is_broken
        self._modes = np.array([Format.named(method.name).mode for method in methods])
        curves = (measured_curves()[method.name] for method in methods)
        self._curves = np.array(
            [(curve.beta, curve.threshold_db, curve.width_db) for curve in curves]
        )

    def set_channels(self, settings: SimSettings) -> None:
        """The present slot begins again. A frequency that stays goes on fading as it was."""
        self._populate(settings, self._seeds.spawn(1)[0])
        self._slot -= 1
        self.begin_slot(self._start)

    def _populate(self, settings: SimSettings, seeds: np.random.SeedSequence) -> None:
        scenario = settings.scenario
        channels_hz = settings.device.channels_hz
        count = len(settings.device.channels_hz)
        self._primaries = build_primaries(scenario, channels_hz, self._sample_rate, seeds)
        self._powers = [0.0] * count
        self.busy = (False,) * count
        fresh = build_channels(
            scenario, count, settings.device.antennas, self._sample_rate, self._fading
        )
        keys = zip_longest(channels_hz, scenario.channel_gains_db, fillvalue=0.0)
        self._paths = {
            (hertz, gain_db): self._paths.get((hertz, gain_db), amplified(new, gain_db))
            for (hertz, gain_db), new in zip(keys, fresh, strict=True)
        }
        self.channels = list(self._paths.values())

    def begin_slot(self, start: int) -> None:
        scenario = self._scenario
        self._start = start
        if self._primaries:
            powers = self._primaries.begin_slot(self._slot, start / self._sample_rate)
            self._powers, self.busy = powers.tolist(), tuple((powers > 0).tolist())
        if scenario.feedback_loss:
            self.loses_feedback = self._losses.random() < scenario.feedback_loss
        if scenario.noise_drift_db or scenario.noise_offset_db:
            swing = math.sin(2 * math.pi * self._slot / scenario.noise_drift_slots) / 2
            self.floor = power_ratio(scenario.noise_offset_db + scenario.noise_drift_db * swing)
        self._slot += 1

    def noise(self, channel: int) -> float:
        """Over the profile's floor, as the slot begins. A primary user is Gaussian, like noise."""
        return self.floor * (1 + self._powers[channel])

    def change(self, channel: int, start: int) -> tuple[int, float]:
        """In a turn from `start`: after how many samples the noise changes, and to what."""
        if self._primaries is None:
            return self._turn, self.floor
        end_s = (start + self._turn) / self._sample_rate
        share, power = self._primaries.change(channel, start / self._sample_rate, end_s)
        return int(share * self._turn), self.floor * (1 + float(power))

    def is_interrupted(self, channel: int, start: int) -> bool:
        """Whether a primary user begins during a frame from `start`, on a channel that was idle."""
        at, noise = self.change(channel, start)
        return at < STANDARD_FRAME_SAMPLES and noise > self.floor and not self.busy[channel]

    def judge(
        self, taps: np.ndarray, beam: int, noise: float
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The channel by bin, each method's log odds if unbroken, and the best rate × PSR."""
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

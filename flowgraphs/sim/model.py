"""The `model` radio: the loopback's slots and scenarios with no samples, for sweeps."""

import math
import random
from collections import deque

import numpy as np
from msgspec import structs

from cogradio.engine.simd.jit import kernel
from cogradio.engine.units import power_ratio
from cogradio.engine.vocabulary import (
    Capabilities,
    Choice,
    FrameResult,
    Grant,
    Measurements,
    Report,
    Truth,
)
from cogradio.flowgraphs.mac.feedback import EFFECTIVE_SNR_OF_MODE, AckTracker, SentFrame
from cogradio.flowgraphs.mac.lockstep.device import TURN_SAMPLES
from cogradio.flowgraphs.modem.formats import MODES, VBLAST, Format, offered_modes
from cogradio.flowgraphs.modem.header import ACK_BITS, FRAME_IDS, HIGHEST_DB, LOWEST_DB
from cogradio.flowgraphs.modem.mimo.beam import DEFAULT_BEAM
from cogradio.flowgraphs.modem.mimo.quality import measure
from cogradio.flowgraphs.modem.numerology import (
    DATA_HEADER_SYMBOLS,
    OCCUPIED,
    STANDARD_FRAME_SAMPLES,
)
from cogradio.flowgraphs.sensing.band_plan import whole_blocks
from cogradio.flowgraphs.sim.reporting import FaultyReporting
from cogradio.flowgraphs.sim.settings import SimSettings
from cogradio.flowgraphs.sim.world import World

# A data header is so much better than the sturdiest payload of its mode, in log odds.
_DATA_HEADER_ODDS = 2.5


class LinkModel:
    """Follows grants as a loopback does, and draws each reading and outcome from a formula."""

    start_s = 0.0

    def __init__(self, settings: SimSettings, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self.world = World(settings)
        self._sample_rate = settings.device.sample_rate
        self._noise_floor_db = settings.device.profile.noise_floor_db
        self._plan = settings.device.band_plan
        self._settling = settings.device.settling_samples
        self._reporting = FaultyReporting(settings.scenario, settings.seed)
        self._draw = random.Random(settings.seed)  # for single numbers, ten times as fast as NumPy
        methods = self.capabilities.methods
        self._lengths = [Format.named(method.name).standard_length for method in methods]
        self._sturdiest = [number - method.order for number, method in enumerate(methods)]
        modes = offered_modes(*settings.device.antennas)
        self._feedback_method = self._sturdiest[len(methods) // 2]  # Alamouti, where it is offered
        self._effective = [(MODES[mode], EFFECTIVE_SNR_OF_MODE[mode]) for mode in modes]
        self._has_spread = VBLAST in modes
        self._grants: deque[Grant] = deque()
        self._tracker = AckTracker()
        self._beams: dict[int, int] = {}
        self._now = self._frame_id = self._acks = 0
        self.odds = np.empty(0)  # of the last frame, for the lab's references

    def move_to(self, settings: SimSettings) -> None:
        """Take up other channels."""
        self.world.set_channels(settings)
        self.capabilities = structs.replace(
            self.capabilities, channels_hz=settings.device.channels_hz
        )
        self._plan = settings.device.band_plan
        self._beams = {}

    def submit(self, grant: Grant) -> None:
        self._grants.append(grant)

    def next_report(self) -> Report:
        grant = self._grants.popleft()
        start = self._now
        start_s = start / self._sample_rate
        energies_db: dict[int, float] = {}
        for _, channels in self._plan.looks(grant.sensed) if grant.sensing_samples else ():
            samples = whole_blocks(grant.sensing_samples)
            self._now += self._settling + samples
            energies_db.update((channel, self._sense(channel, samples)) for channel in channels)
        readings, used = grant.follow(energies_db)
        results = list[FrameResult]()
        truth = Truth(self.world.busy)
        if used:
            results, best_return = self._send(grant, start_s, used)
            is_interrupted = self.world.is_interrupted(used.channel, self._now)
            truth = Truth(truth.busy, best_return, is_interrupted)
        self._now += TURN_SAMPLES
        self.world.begin_slot(self._now)
        reported = self._reporting.end_slot((*results, *self._tracker.end_slot()))
        duration_s = (self._now - start) / self._sample_rate
        return Report(grant.slot, start_s, duration_s, readings, used, reported, truth)

    def settle(self) -> tuple[FrameResult, ...]:
        return (*self._reporting.release(), *self._tracker.give_up())

    def _sense(self, channel: int, samples: int) -> float:
        radio = self.capabilities
        terms = samples / radio.sensing_block * radio.sensing_terms * radio.sensing_antennas
        power = self.world.noise(channel) * self._draw.gammavariate(terms, 1 / terms)
        return self._noise_floor_db + 10 * math.log10(power)

    def _send(
        self, grant: Grant, start_s: float, choice: Choice
    ) -> tuple[list[FrameResult], float]:
        channel = choice.channel
        method = choice.method
        world = self.world
        frame_id = self._frame_id
        self._frame_id = (self._frame_id + 1) % FRAME_IDS
        self._tracker.enter(
            SentFrame(grant.slot, start_s, frame_id, channel, method, self._lengths[method])
        )
        noise = world.noise(channel) * power_ratio(-grant.power_db)
        taps = world.channels[channel](self._now / self._sample_rate)
        beam = self._beams.get(channel, DEFAULT_BEAM)
        response, self.odds, best_return = world.judge(taps, beam, noise)
        odds = feedback_odds = self.odds
        at, later = world.change(channel, self._now)
        if at < TURN_SAMPLES and later > world.noise(channel):  # the code cannot bridge a burst
            feedback_odds = world.judge(taps, beam, later * power_ratio(-grant.power_db))[1]
            odds = feedback_odds if at < STANDARD_FRAME_SAMPLES else odds

        # One draw serves header and payload: the same noise meets both.
        luck = self._logistic()
        heard = self.odds[self._sturdiest[method]] + _DATA_HEADER_ODDS > luck
        intact = heard and odds[method] > luck and not world.is_broken[method]
        self._acks = (self._acks << 1 | bool(intact)) % 2**ACK_BITS
        answered = feedback_odds[self._feedback_method] > self._logistic()
        jitter = self._draw.gauss(0, 1)
        if not (heard and answered) or world.loses_feedback:
            return [], best_return

        levels, self._beams[channel] = _estimate(response, noise, jitter)
        effective = {name: levels[place] for name, place in self._effective}
        measured = Measurements(levels[0], levels[1] if self._has_spread else None, effective)
        return self._tracker.acknowledge(frame_id, self._acks, measured), best_return

    def _logistic(self) -> float:
        uniform = self._draw.random() or 0.5
        return math.log(uniform / (1 - uniform))


@kernel
def _estimate(
    channel: np.ndarray, noise: float, jitter: float
) -> tuple[tuple[float, float, float, float, float], int]:
    """What feedback would carry. An SNR errs by the noise in estimating both signal and noise."""
    snr, spread, single, stbc, vblast, beam = measure(channel, noise, 0.0)
    terms = DATA_HEADER_SYMBOLS * OCCUPIED * len(channel)
    error = jitter * 4.34 * np.sqrt((1 + 2 * 10 ** (-snr / 10)) / terms)
    levels = np.array([snr + error, spread, single + error, stbc + error, vblast + error])
    for n in range(len(levels)):
        levels[n] = np.rint(2 * min(max(levels[n], LOWEST_DB), HIGHEST_DB)) / 2
    return (levels[0], levels[1], levels[2], levels[3], levels[4]), beam

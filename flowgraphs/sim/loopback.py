"""The `loopback` device: a near node that sends and a far node that answers, in lockstep."""

from pathlib import Path

import numpy as np

from cogradio.engine.units import power_ratio
from cogradio.engine.vocabulary import Truth
from cogradio.flowgraphs.devices.clock import SampleClock
from cogradio.flowgraphs.iq.recording import RecordingWriter
from cogradio.flowgraphs.mac.lockstep.device import (
    TURN_SAMPLES,
    TURNAROUND_SAMPLES,
    Answer,
    Listen,
    Order,
    Turn,
)
from cogradio.flowgraphs.sim.medium import FAR, NEAR, Medium
from cogradio.flowgraphs.sim.settings import SimSettings

_LONGEST_SILENCE = 2**21  # samples; the far node loses the rest of a stall, as in an overflow


class Loopback:
    """The far node hears one unbroken stream, always on the channel that the near node sends on."""

    exhausted = False

    def __init__(self, settings: SimSettings, clock: SampleClock, sink: Path | None) -> None:
        self.antennas: tuple[int, ...] = settings.device.antennas
        self._medium = Medium(settings)
        self._clock = clock
        self._sample_rate = settings.device.sample_rate
        frequency = (
            settings.device.channels_hz[0] if len(settings.device.channels_hz) == 1 else None
        )
        self._recording = sink and RecordingWriter(
            sink, settings.device.antennas[FAR], settings.device.sample_rate, frequency
        )
        self._turn = Turn(0, 0, 0, None)
        self._taps = np.empty(0)
        self._answer: Answer | None = None
        self._far_time = self._far_heard = 0
        self._truth: Truth | None = None
        self._look_of = settings.device.band_plan.look_of
        self._tuned = 0
        self._settling = settings.device.settling_samples * settings.device.oversampling

    def set_channels(self, settings: SimSettings) -> None:
        self._medium.world.set_channels(settings)
        self._medium = Medium(settings, self._medium.world)
        self._look_of = settings.device.band_plan.look_of
        self._tuned = 0

    def obey(self, order: Order) -> tuple[int, np.ndarray] | None:
        if isinstance(order, Listen):
            return NEAR, self._look(order)
        if isinstance(order, Turn):
            return FAR, self._carry_burst(order)
        if order.burst is not None:
            self._answer = order
        return (NEAR, self._carry_answer()) if order.heard == self._far_heard else None

    def truth(self) -> Truth | None:
        truth = self._truth
        self._truth = None
        return truth

    def _look(self, listen: Listen) -> np.ndarray:
        """As on a real radio, the first samples are still of the frequency before."""
        samples = self._medium.look(NEAR, listen.look, listen.duration)
        if self._settling:
            samples[:, : self._settling] = self._medium.look(NEAR, self._tuned, self._settling)
        self._tuned = listen.look
        return samples

    def _carry_burst(self, turn: Turn) -> np.ndarray:
        """What the far node hears, up to the moment at which it would answer."""
        self._turn = turn
        self._answer = None
        self._tuned = self._look_of[turn.channel]
        silence = min(turn.start - self._far_time, _LONGEST_SILENCE)
        length = TURN_SAMPLES - turn.duration + TURNAROUND_SAMPLES
        samples = self._medium.turn(FAR, turn.channel, turn.start, -silence, silence + length)
        world = self._medium.world
        best_return = None
        if turn.burst is not None:
            self._taps = self._medium.taps(turn.channel, turn.start / self._sample_rate)
            noise = world.noise(turn.channel) * power_ratio(-turn.power_db)
            *_, best_return = world.judge(self._taps, turn.beam, noise)
            self._medium.spoil(turn.burst, turn.method)
            self._medium.add(samples, silence, NEAR, turn.channel, turn.burst, self._taps)
        self._truth = Truth(
            world.busy,
            best_return,
            turn.burst is not None and world.is_interrupted(turn.channel, turn.start),
        )
        if self._recording:
            self._recording.write(samples)
        self._far_time = turn.start + length
        self._far_heard += silence + length
        return samples

    def _carry_answer(self) -> np.ndarray:
        """What the near node hears, from the end of its burst to the end of the slot."""
        turn = self._turn
        answer = self._answer
        samples = self._medium.turn(
            NEAR, turn.channel, turn.start, TURN_SAMPLES - turn.duration, turn.duration
        )
        if (
            answer is not None
            and answer.burst is not None
            and not self._medium.world.loses_feedback
        ):
            at = answer.start - (self._far_heard - TURNAROUND_SAMPLES)
            self._medium.add(samples, at, FAR, turn.channel, answer.burst, self._taps)
        self._medium.world.begin_slot(turn.start + TURN_SAMPLES)
        self._clock.wait_until(turn.start + TURN_SAMPLES)
        return samples

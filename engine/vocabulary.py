"""What the engine and a radio say to each other."""

import math
from collections.abc import Mapping
from typing import Annotated, Literal, Protocol

from msgspec import Meta, Struct

Outcome = Literal["ack", "nack", "timeout", "fault"]
OUTCOMES: tuple[Outcome, ...] = ("ack", "nack", "timeout", "fault")
Index = Annotated[int, Meta(ge=0)]
MAX_SENSING_SAMPLES = 2**20


class Curve(Struct, frozen=True):
    """PSR = logistic((SNR − threshold) / width), at the effective SNR reported for the mode."""

    threshold_db: float
    width_db: float
    selectivity_db: float = 0.0  # the part of the threshold that typical multipath accounts for


class Method(Struct, frozen=True):
    """One way to send a frame: a MIMO mode with a modulation and a code."""

    name: str
    mode: str
    rate: float  # information bits per subcarrier use
    order: int  # within its mode, from 0 for the sturdiest
    curve: Curve | None = None  # as designed; this radio's may differ


class Capabilities(Struct, frozen=True):
    """What a radio can do. Grants and reports name methods and channels by their place here."""

    waveform: str
    methods: tuple[Method, ...]
    channels_hz: tuple[float, ...]
    sample_rate: float
    sensing_antennas: int = 1
    sensing_block: int = 1  # it senses for a whole number of so many samples
    sensing_terms: float = 1.0  # the independent powers in a block of one antenna
    noise_floor_db: float = 0.0  # on the scale of its energy readings
    noise_floor_error_db: float = 0.0  # how far off that may be
    realtime: bool = False
    open_loop: bool = False  # its outcomes are not those of the granted frames
    slot_s: float = 0.0  # if every slot lasts the same
    has_peer: bool = False  # it must meet another node, which may keep it from the chosen channel
    software: dict[str, str] = {}  # versions, for the run log


class Choice(Struct, frozen=True):
    """A channel that a grant allows, and how to use it."""

    channel: Index
    method: Index
    threshold_db: float | None = None  # send only on a reading below this; None: do not sense


class Reading(Struct, frozen=True):
    """Reports the energy sensed on one channel, and whether the channel was judged idle."""

    channel: int
    energy_db: float  # mean power per sample
    idle: bool


class Grant(Struct, frozen=True, tag="grant"):
    """The plan for one slot: sense every choice, and send on the first that reads idle."""

    slot: Index
    expires_s: float  # radio time after which the slot must not start
    choices: Annotated[tuple[Choice, ...], Meta(min_length=1)]
    sensing_samples: Index = 0
    power_db: Annotated[float, Meta(ge=-100, le=0)] = 0.0  # relative to the radio's full power
    thresholds_db: tuple[float, ...] = ()  # by channel, for a node that its peer takes elsewhere

    @classmethod
    def silent(cls, slot: int, expires_s: float) -> "Grant":
        """A slot in which nothing is sent, not even an ACK or a beacon."""
        return cls(slot, expires_s, (Choice(0, 0, -math.inf),), sensing_samples=1)

    @property
    def sensed(self) -> list[int]:
        return [choice.channel for choice in self.choices if choice.threshold_db is not None]

    def choice_on(self, channel: int) -> Choice:
        """For a node that finds itself there. Where no threshold is given, it must not send."""
        for choice in self.choices:
            if choice.channel == channel:
                return choice
        threshold_db = self.thresholds_db[channel] if self.thresholds_db else -math.inf
        return Choice(channel, self.choices[0].method, threshold_db)

    def objection(self, radio: Capabilities) -> str | None:
        """Why that radio cannot follow it, if it cannot."""
        channels = len(radio.channels_hz)
        methods = len(radio.methods)
        if len(self.choices) > channels:
            return f"{len(self.choices)} choices, of {channels} channels"
        for choice in self.choices:
            if choice.channel >= channels or choice.method >= methods:
                return f"{choice} is not among {channels} channels and {methods} methods"
        if len(self.thresholds_db) not in (0, channels):
            return f"{len(self.thresholds_db)} thresholds, for {channels} channels"
        is_sensing = self.sensed or self.thresholds_db
        if is_sensing and not 0 < self.sensing_samples <= MAX_SENSING_SAMPLES:
            return f"a threshold needs 1 to {MAX_SENSING_SAMPLES} sensing samples"
        return None

    def follow(self, energies_db: Mapping[int, float]) -> tuple[tuple[Reading, ...], Choice | None]:
        """The readings, given the energy in each sensed channel, and the choice to send on."""
        readings = []
        usable = []
        for choice in self.choices:
            if choice.threshold_db is not None:
                energy_db = energies_db[choice.channel]
                readings.append(Reading(choice.channel, energy_db, energy_db < choice.threshold_db))
            if choice.threshold_db is None or readings[-1].idle:
                usable.append(choice)
        return tuple(readings), usable[0] if usable else None


class Measurements(Struct, frozen=True, omit_defaults=True):
    """What the far end made of a frame's channel. A radio may leave out any of it."""

    snr_db: float | None = None
    eigen_spread_db: float | None = None
    effective_snr_db: dict[str, float] = {}  # by mode

    def snr_for(self, mode: str) -> float | None:
        return self.effective_snr_db.get(mode, self.snr_db)

    def credible_snr_for(self, mode: str) -> float | None:
        """None for NaN, or for a value that no receiver measures."""
        snr_db = self.effective_snr_db.get(mode, self.snr_db)
        return snr_db if snr_db is not None and -40 < snr_db < 80 else None


class FrameResult(Struct, frozen=True):
    """Reports how one frame fared, with the receiver's measurements if there are any."""

    slot: int
    time_s: float
    frame_id: int
    channel: int
    method: int
    payload_bytes: int
    outcome: Outcome
    measurements: Measurements = Measurements()


class Truth(Struct, frozen=True):
    """What only a simulator knows. It is for scoring: no policy is ever handed it."""

    busy: tuple[bool, ...]  # by channel
    best_return: float | None = None  # the best rate × PSR, if a frame was sent
    interrupted: bool = False  # a primary user began during the frame, on a channel that was idle


class Peering(Struct, frozen=True):
    """How things stand between a node and its peer."""

    linked: bool
    rx_gain_db: float
    counters: dict[str, int] = {}  # of frames and packets at each stage, since the radio started


class Report(Struct, frozen=True, tag="report"):
    """What came of one grant.

    Feedback can be lost or late, so `results` holds the frames that were settled during the slot,
    which need not be the ones sent in it. A slot's frames are all settled together.
    """

    slot: int
    time_s: float
    duration_s: float
    readings: tuple[Reading, ...] = ()
    used: Choice | None = None  # None: the slot carried no data
    results: tuple[FrameResult, ...] = ()
    truth: Truth | None = None
    last: bool = False  # the radio has no more to give, as at the end of a recording
    peering: Peering | None = None
    notices: tuple[str, ...] = ()  # for the operator
    power_db: float = 0.0  # of its grant; the daemon fills it in


class Radio(Protocol):
    """Defines what the engine drives: a real or simulated radio that turns grants into reports."""

    capabilities: Capabilities
    start_s: float  # its clock when the session began

    def submit(self, grant: Grant) -> None: ...

    def next_report(self) -> Report:
        """Wait for the report on the oldest grant that has none yet."""

    def settle(self) -> tuple[FrameResult, ...]:
        """Stop waiting for feedback, and return the frames that were still open."""


class Observer(Protocol):
    """Receives each slot's report and each frame's result, for example to log or score them."""

    def on_report(self, report: Report) -> None:
        """A slot has ended. Its `results` follow through `on_result`."""

    def on_result(self, result: FrameResult) -> None: ...

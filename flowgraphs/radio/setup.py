"""All that a radio process is told, once its config has been checked."""

from pathlib import Path

from msgspec import Struct

from cogradio.engine.vocabulary import Capabilities, Method
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.iq.recording import recording_files
from cogradio.flowgraphs.mac.settings import MacSettings, TrafficKind
from cogradio.flowgraphs.mac.timing import SlotTiming
from cogradio.flowgraphs.modem.formats import offered_methods
from cogradio.flowgraphs.modem.numerology import BINS, WAVEFORM_ID
from cogradio.flowgraphs.network.settings import PayloadSettings
from cogradio.flowgraphs.sim.scenario import Scenario
from cogradio.flowgraphs.sim.settings import SimSettings
from cogradio.hw_profiles.profile import Profile


class RadioSetup(Struct, frozen=True):
    """Each package is handed its own part of this: `device`, `mac` or `sim`."""

    device: DeviceSettings
    scenario: Scenario
    seed: int = 0
    realtime: bool = False
    source: Path | None = None  # the recording to read
    sink: Path | None = None  # the recording to write
    air: Path | None = None
    address: int | None = None
    peer_profile: Profile | None = None
    traffic: TrafficKind = "saturate"
    payloads: PayloadSettings | None = None
    # What the engine is told of the floor. A simulator's true floor follows the profile alone.
    noise_floor_db: float = 0.0
    noise_floor_error_db: float = 0.0

    @property
    def profile(self) -> Profile:
        return self.device.profile

    @property
    def mac(self) -> MacSettings:
        return MacSettings(
            device=self.device,
            timing=self.timing,
            methods=self._methods,
            address=self.address,
            traffic=self.traffic,
            payloads=self.payloads,
            seed=self.seed,
        )

    @property
    def sim(self) -> SimSettings:
        return SimSettings(self.device, self.scenario, self.seed)

    @property
    def timing(self) -> SlotTiming:
        profiles = [self.profile, self.peer_profile or self.profile]
        return SlotTiming.of(profiles, self.device.sample_rate)

    @property
    def capabilities(self) -> Capabilities:
        device = self.device
        traits = self.profile.traits
        sending, receiving = device.antennas
        return Capabilities(
            waveform=WAVEFORM_ID,
            methods=self._methods,
            channels_hz=device.channels_hz,
            sample_rate=device.sample_rate,
            # A loopback's sender senses with the antennas that it sends on.
            sensing_antennas=receiving if traits.uses_recordings or traits.has_peer else sending,
            sensing_block=BINS,
            sensing_terms=device.band_plan.terms,
            noise_floor_db=self.noise_floor_db,
            noise_floor_error_db=self.noise_floor_error_db,
            realtime=self.realtime or traits.has_peer,
            slot_s=self.timing.slot / device.sample_rate if traits.has_peer else 0.0,
            has_peer=traits.has_peer,
            open_loop=traits.uses_recordings,
        )

    @property
    def identity(self) -> dict[str, str]:
        """What stored knowledge is tied to, beside the waveform."""
        return {
            "driver": f"{self.profile.driver} {self.profile.device_args}".strip(),
            "device": self.device.selector or "",
            "antennas": "{}x{}".format(*self.device.antennas),
        }

    @property
    def written_files(self) -> tuple[Path, ...]:
        return recording_files(self.sink) if self.sink else ()

    @property
    def _methods(self) -> tuple[Method, ...]:
        if self.profile.traits.is_users_flowgraph:  # they are not known until it answers
            return ()
        antennas = self.device.antennas
        # A recording may hold frames from any kind of sender.
        hears_more = self.source is not None and antennas[0] == 2
        return offered_methods(*antennas) + (offered_methods(1, 1) if hears_more else ())

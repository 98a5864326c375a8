"""Whether a scenario can be played to a radio, and whether its files can be read."""

from cogradio.engine.errors import InputError, nearest
from cogradio.flowgraphs.modem.formats import offered_methods
from cogradio.flowgraphs.modem.numerology import MAX_CARRIER_OFFSET
from cogradio.flowgraphs.sim.scenario import MAX_DELAY_SPREAD, Scenario
from cogradio.flowgraphs.sim.traces.reader import read_trace
from cogradio.flowgraphs.survey.activity import check_recording


def check_scenario(
    scenario: Scenario,
    channels_hz: tuple[float, ...],
    sample_rate: float,
    antennas: tuple[int, int],
) -> None:
    for key in ("primaries", "channel_gains_db"):
        if (count := len(getattr(scenario, key))) not in (0, len(channels_hz)):
            raise InputError(
                f"scenario.{key}: needs one for each of {len(channels_hz)} channels, not {count}"
            )
    most_ppm = 1e6 * MAX_CARRIER_OFFSET * sample_rate / max(channels_hz)
    if abs(scenario.offset_ppm) > most_ppm:
        raise InputError(
            "scenario.offset_ppm: at this frequency and sample rate the receiver follows"
            f" ±{most_ppm:.3g} ppm"
        )
    if scenario.delay_spread_s * sample_rate > MAX_DELAY_SPREAD:
        raise InputError(
            f"scenario.delay_spread_s: at most {MAX_DELAY_SPREAD / sample_rate:g} s at"
            " this sample rate"
        )
    methods = [method.name for method in offered_methods(*antennas)]
    known = methods + [method.partition("-")[2] for method in methods]
    for name in scenario.broken:
        if name.lower() not in known:
            raise InputError(f"scenario.broken: there is no {name!r}{nearest(name, known)}")
    if scenario.trace is not None:
        read_trace(scenario.trace, antennas, scenario.trace_hints)
    if scenario.recording is not None:
        if scenario.primaries:
            raise InputError("scenario: give primaries or a recording of them, not both")
        try:
            check_recording(scenario.recording, channels_hz, **scenario.recording_hints)
        except InputError as error:
            raise InputError(f"scenario.recording: {error}") from None

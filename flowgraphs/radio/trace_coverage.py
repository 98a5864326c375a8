"""Telling the user when a run has played only a small part of its trace."""

import math

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.sim.traces.reader import read_trace

_SMALL_SHARE = 0.5


def coverage_notice(setup: RadioSetup, radio_time_s: float) -> str | None:
    """A sentence, if a run that lasted `radio_time_s` played less than half of its trace."""
    scenario = setup.scenario
    is_simulated = setup.profile.traits.is_simulated
    if scenario.trace is None or not is_simulated or radio_time_s <= 0:
        return None
    try:
        duration_s = read_trace(
            scenario.trace, setup.device.antennas, scenario.trace_hints
        ).duration_s
    except InputError:  # the file has gone since the run began, which takes nothing from the run
        return None
    played_s = radio_time_s * scenario.trace_speed
    if played_s >= _SMALL_SHARE * duration_s:
        return None
    return (
        f"the run covered only the first {played_s:.3g} s of the {duration_s:.6g} s in"
        f" {scenario.trace.name} ({100 * played_s / duration_s:.2g}%); run for longer, or set"
        f" scenario.trace_speed={_rounded_up(duration_s / radio_time_s):g} to cover it all"
    )


def _rounded_up(value: float) -> float:
    """To three significant digits."""
    step = 10 ** (math.floor(math.log10(value)) - 2)
    return math.ceil(value / step) * step

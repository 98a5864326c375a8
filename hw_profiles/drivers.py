"""What each driver can do. Other code asks this, and compares no driver's name."""

from typing import Literal, NamedTuple

DriverName = Literal["loopback", "model", "file", "bridge", "air", "uhd", "hackrf"]


class Driver(NamedTuple):
    """The traits that all radios of one driver share."""

    is_hardware: bool = False
    has_peer: bool = False  # it is one node, and the link's other end is another program
    is_simulated: bool = False  # its world is the config's `scenario`
    has_samples: bool = True  # if not, it needs no flowgraph, and runs in the daemon's process
    uses_recordings: bool = False  # it reads and writes files, and nobody answers it
    is_users_flowgraph: bool = False  # which names its own methods, and neither tunes nor senses
    shifts_in_fpga: bool = False  # so its oscillator can lie outside the sampled band
    has_amplifier: bool = False  # that is switched apart from the gain
    least_oversampling: int = 1  # that leaves room beside its DC spike


DRIVERS: dict[DriverName, Driver] = {
    "loopback": Driver(is_simulated=True),
    "model": Driver(is_simulated=True, has_samples=False),
    "file": Driver(uses_recordings=True),
    "bridge": Driver(is_users_flowgraph=True),
    "air": Driver(is_simulated=True, has_peer=True),
    "uhd": Driver(is_hardware=True, has_peer=True, shifts_in_fpga=True),
    "hackrf": Driver(is_hardware=True, has_peer=True, has_amplifier=True, least_oversampling=4),
}

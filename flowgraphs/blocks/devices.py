"""Opening an attached radio."""

import importlib
import sys
from types import ModuleType

from msgspec import structs

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.hardware.access import standins_only
from cogradio.flowgraphs.hardware.guard import TransmitGuard
from cogradio.flowgraphs.hardware.reopening import Reopening
from cogradio.flowgraphs.hardware.resampling import load_kernels
from cogradio.flowgraphs.node.transceiver import Transceiver
from cogradio.flowgraphs.settings import RadioSetup

_DRIVERS = {"uhd": ("usrp", "Usrp"), "hackrf": ("hackrf", "HackRf")}


def open_transceiver(setup: RadioSetup) -> TransmitGuard:
    """Listening on the first channel. From here on, a device that fails is opened again."""
    driver = load_driver(setup.profile.driver)
    setup = structs.replace(setup, device=driver.choose(setup))
    load_kernels()
    # The blocks' threads wait this long for the GIL at each call; by default, 5 ms.
    sys.setswitchinterval(2e-4)
    return TransmitGuard(Reopening(lambda: _open(setup), setup), setup)


def idle_device(setup: RadioSetup) -> None:
    """Stop a transmitter that a killed process may have left on, by opening and closing it."""
    if setup.profile.is_hardware and setup.transmit:
        device = load_driver(setup.profile.driver).choose(setup)
        _open(structs.replace(setup, device=device, tx_gain=setup.profile.tx_gains.low)).close()


def load_driver(name: str) -> ModuleType:
    standins_only()
    try:
        return importlib.import_module(f"cogradio.flowgraphs.blocks.{_DRIVERS[name][0]}")
    except ImportError as error:
        raise RadioError(
            f"GNU Radio has no {name} driver ({error}); see 'cogradio doctor'"
        ) from None


def _open(setup: RadioSetup) -> Transceiver:
    name = setup.profile.driver
    try:
        return getattr(load_driver(name), _DRIVERS[name][1])(setup)
    except (RuntimeError, IndexError) as error:
        raise RadioError(f"cannot open the radio: {error}") from None

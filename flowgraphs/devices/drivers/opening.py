"""Opening an attached radio."""

import importlib
import sys
from types import ModuleType

from msgspec import structs

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.devices.access import standins_only
from cogradio.flowgraphs.devices.guard import TransmitGuard
from cogradio.flowgraphs.devices.reopening import Reopening
from cogradio.flowgraphs.devices.resampling import load_kernels
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.devices.transceiver import Transceiver

_DRIVERS = {"uhd": ("usrp", "Usrp"), "hackrf": ("hackrf", "HackRf")}


def open_transceiver(settings: DeviceSettings) -> TransmitGuard:
    """Listening on the first channel. From here on, a device that fails is opened again."""
    driver = load_driver(settings.profile.driver)
    settings = structs.replace(settings, selector=driver.choose(settings))
    load_kernels()
    # The blocks' threads wait this long for the GIL at each call; by default, 5 ms.
    sys.setswitchinterval(2e-4)
    return TransmitGuard(Reopening(lambda: _open(settings), settings), settings)


def idle_device(settings: DeviceSettings) -> None:
    """Stop a transmitter that a killed process may have left on, by opening and closing it."""
    if settings.profile.traits.is_hardware and settings.transmit:
        device = load_driver(settings.profile.driver).choose(settings)
        _open(
            structs.replace(settings, selector=device, tx_gain=settings.profile.tx_gains.low)
        ).close()


def load_driver(name: str) -> ModuleType:
    standins_only()
    try:
        return importlib.import_module(f"{__package__}.{_DRIVERS[name][0]}")
    except ImportError as error:
        raise RadioError(
            f"GNU Radio has no {name} driver ({error}); see 'cogradio doctor'"
        ) from None


def _open(settings: DeviceSettings) -> Transceiver:
    name = settings.profile.driver
    try:
        return getattr(load_driver(name), _DRIVERS[name][1])(settings)
    except (RuntimeError, IndexError) as error:
        raise RadioError(f"cannot open the radio: {error}") from None

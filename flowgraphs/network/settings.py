"""The `payloads` section of a config. It names the key's file, and never holds the key."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from cogradio.engine.errors import InputError

DEFAULT_RETRIES = 7
PortNumber = Annotated[int, Meta(ge=1, le=65535)]


class PayloadSettings(Struct, frozen=True):
    """Configures user traffic: the key file, the TUN interface or UDP port, and retries."""

    key_file: Path
    tun: str | None = None  # the interface's name
    address: str | None = None  # with its prefix; may be left out if the interface has one
    mtu: Annotated[int, Meta(ge=576, le=65535)] | None = None  # a new interface has 1,500
    udp_port: PortNumber | None = None
    udp_forward: PortNumber | None = None  # else packets from the air go to the last sender
    retries: Annotated[int, Meta(ge=0, le=100)] = DEFAULT_RETRIES

    def __post_init__(self) -> None:
        if (self.tun is None) == (self.udp_port is None):
            raise InputError("needs either tun or udp_port, and not both")
        if self.tun is None:
            if self.address is not None or self.mtu is not None:
                raise InputError("address and mtu go with tun")
            if self.udp_forward == self.udp_port:
                raise InputError("udp_forward is udp_port, which would send every packet back")
            return
        if self.udp_forward is not None:
            raise InputError("udp_forward goes with udp_port")
        if not re.fullmatch(r"\w[\w.-]{0,14}", self.tun, re.ASCII):
            raise InputError(f"tun must be a name of 1 to 15 letters or digits, not {self.tun!r}")
        if self.address is not None and not _has_prefix(self.address):
            raise InputError(f"address must be like 10.9.0.1/24, not {self.address!r}")


def _has_prefix(address: str) -> bool:
    try:
        ipaddress.ip_interface(address)
    except ValueError:
        return False
    return "/" in address

"""What a payload can be sent as: MIMO modes, modulations, code rates, and the offered methods."""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

from cogradio.engine.vocabulary import Method
from cogradio.flowgraphs.modem.curves import measured_curves
from cogradio.flowgraphs.modem.numerology import DATA_CARRIERS, PAYLOAD_SYMBOLS

MODES = ("siso", "beamforming", "stbc", "vblast")
SISO, BEAMFORMING, STBC, VBLAST = range(4)

MODULATIONS = ("qpsk", "16qam", "64qam", "256qam")  # number n has n + 1 bits on each axis
QPSK = 0

# How often each bit of the rate 1/2 mother code is sent. The punctured ones are Yasuda's.
CODES = (
    (1,),
    (6, 6),
    (4, 4),
    (3, 3),
    (2, 2),
    (2, 1, 1, 2),
    (1, 1),
    (1, 1, 1, 0, 1, 1),
    (1, 1, 1, 0),
    (1, 1, 1, 0, 0, 1),
    (1, 1, 1, 0, 0, 1, 1, 0, 0, 1),
    (1, 1, 1, 0, 1, 0, 1, 0, 0, 1, 1, 0, 0, 1),
)
UNCODED = 0
CODE_RATES = (Fraction(1), *(Fraction(len(code), 2 * sum(code)) for code in CODES[1:]))
CODE_NAMES = ("uncoded", *map(str, CODE_RATES[1:]))

CHECK_BYTES = 4
MAX_PAYLOAD_BYTES = 2**13 - 1

# From the sturdiest up. Each needs more SNR than the one before, so none is dominated.
MCS = (
    *(("qpsk", code) for code in ("1/8", "1/6", "1/4", "1/3", "1/2", "2/3", "3/4", "5/6")),
    *(("16qam", code) for code in ("1/2", "3/5", "2/3", "3/4", "5/6")),
    *(("64qam", code) for code in ("3/5", "2/3", "3/4", "5/6")),
    *(("256qam", code) for code in ("2/3", "3/4", "5/6", "7/8", "uncoded")),
)


class Format(NamedTuple):
    """A mode, a modulation and a code, by the numbers that the header carries."""

    mode: int
    modulation: int
    code: int

    @classmethod
    def named(cls, name: str) -> "Format":
        """For instance `stbc-16qam-3/4`. Any combination works, offered or not."""
        mode, modulation, code = name.split("-")
        return cls(MODES.index(mode), MODULATIONS.index(modulation), CODE_NAMES.index(code))

    @property
    def name(self) -> str:
        return f"{MODES[self.mode]}-{MODULATIONS[self.modulation]}-{CODE_NAMES[self.code]}"

    @property
    def rate(self) -> Fraction:
        """Information bits per use of a data subcarrier."""
        streams = 2 if self.mode == VBLAST else 1
        return 2 * (self.modulation + 1) * streams * CODE_RATES[self.code]

    @property
    def standard_length(self) -> int:
        """The payload octets that fill a frame of the standard duration."""
        tail = self.code != UNCODED
        return int(self.rate * DATA_CARRIERS * PAYLOAD_SYMBOLS / 8) - CHECK_BYTES - tail


def offered_modes(tx_antennas: int, rx_antennas: int) -> tuple[int, ...]:
    if tx_antennas == 1:
        return (SISO,)
    return (BEAMFORMING, STBC, VBLAST) if rx_antennas == 2 else (BEAMFORMING, STBC)


@cache
def offered_methods(tx_antennas: int, rx_antennas: int) -> tuple[Method, ...]:
    methods = []
    for mode in offered_modes(tx_antennas, rx_antennas):
        for order, (modulation, code) in enumerate(MCS):
            form = Format.named(f"{MODES[mode]}-{modulation}-{code}")
            measured = measured_curves().get(form.name)
            curve = measured.offered if measured else None
            methods.append(Method(form.name, MODES[mode], float(form.rate), order, curve))
    return tuple(methods)

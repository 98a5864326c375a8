"""The receiving half of the packet link: segments into packets, in order and once."""

from dataclasses import dataclass, field

from cogradio.flowgraphs.network.counters import LinkCounters
from cogradio.flowgraphs.network.segments import FLOOR, FLOORS, SEGMENT, WINDOW_PACKETS

Segment = tuple[int, int, bytes, int]  # distance from the floor, offset, octets, is it the last


@dataclass(slots=True)
class _Partial:
    """A retry is cut anew, so segments may overlap in any way."""

    octets: bytearray = field(default_factory=bytearray)
    have: int = 0  # a bit for each octet
    ended: bool = False

    def add(self, offset: int, octets: bytes, last: int) -> bool:
        """True once the packet is whole."""
        if offset > len(self.octets):
            self.octets += bytes(offset - len(self.octets))
        self.octets[offset : offset + len(octets)] = octets
        self.have |= (1 << len(octets)) - 1 << offset
        self.ended |= bool(last)
        return self.ended and self.have + 1 == 1 << len(self.octets)


class Reassembler:
    """Rebuilds packets from received segments, and delivers them in order and at most once."""

    def __init__(self, counters: LinkCounters) -> None:
        self._counters = counters
        self._floor = self._next = 0
        self._partial: dict[int, _Partial] = {}
        self._whole: dict[int, bytes] = {}

    def take(self, body: bytes) -> list[bytes]:
        segments = _parse(body)
        if segments is None:
            self._counters.frames_malformed += 1
            return []
        self._floor += (FLOOR.unpack_from(body)[0] - self._floor) % FLOORS
        packets = self._skip_to_floor() if self._floor > self._next else []
        for distance, offset, octets, last in segments:
            number = self._floor + distance
            if number < self._next or number in self._whole:
                continue
            if offset or not last:
                partial = self._partial.get(number) or self._partial.setdefault(number, _Partial())
                if not partial.add(offset, octets, last):
                    continue
                octets = bytes(partial.octets)
            self._partial.pop(number, None)
            self._whole[number] = octets
        while self._next in self._whole:
            packets.append(self._whole.pop(self._next))
            self._next += 1
        self._counters.frames_taken += 1
        self._counters.delivered += len(packets)
        self._counters.delivered_octets += sum(map(len, packets))
        return packets

    def _skip_to_floor(self) -> list[bytes]:
        packets = []
        for number in range(self._next, min(self._floor, self._next + WINDOW_PACKETS)):
            self._partial.pop(number, None)
            if number in self._whole:
                packets.append(self._whole.pop(number))
        self._counters.skipped += self._floor - self._next - len(packets)
        self._next = self._floor
        return packets


def _parse(body: bytes) -> list[Segment] | None:
    segments = []
    at = FLOOR.size
    while at + SEGMENT.size <= len(body):
        distance, offset, size = SEGMENT.unpack_from(body, at)
        if distance >= WINDOW_PACKETS:
            return None
        start = at + SEGMENT.size
        at = start + size // 2
        segments.append((distance, offset, body[start:at], size & 1))
    return segments if at == len(body) else None

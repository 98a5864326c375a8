"""The sending half of the packet link: selective repeat, by ranges of octets."""

import heapq
from collections import deque
from dataclasses import dataclass

from cogradio.flowgraphs.network.counters import LinkCounters
from cogradio.flowgraphs.network.segments import (
    FLOOR,
    FLOORS,
    MAX_PACKET,
    MAX_SEGMENT,
    MIN_ROOM,
    SEGMENT,
    WINDOW_OCTETS,
    WINDOW_PACKETS,
)

Piece = tuple[int, int, int, int]  # packet number, start, end, and how often it has been sent


@dataclass(slots=True)
class _Packet:
    octets: bytes
    pieces: int = 1  # waiting or in flight; none once it is acked or given up
    begun: bool = False


class Sender:
    """Each unacknowledged octet is in exactly one piece, which waits or is in flight."""

    def __init__(self, retries: int, counters: LinkCounters) -> None:
        self._retries = retries
        self._counters = counters
        self._token = 0
        self._clear()

    def _clear(self) -> None:
        self._window: deque[_Packet] = deque()  # from the floor on
        self._floor = self._window_octets = self._waiting_octets = 0
        self._waiting: list[Piece] = []  # a heap, so the oldest goes first
        self._in_flight: dict[int, tuple[int, list[Piece]]] = {}  # by token: floor, pieces
        # The peer holds packets back until it hears a floor past each one that was given up.
        self._floor_needed = self._floor_sent = self._floor_acked = 0

    def reset(self) -> None:
        """Number from zero again. A begun packet may have arrived, so it is not sent again."""
        unsent = [packet.octets for packet in self._window if not packet.begun]
        self._counters.abandoned += sum(p.begun and p.pieces > 0 for p in self._window)
        self._clear()
        for octets in unsent:
            self._enter(octets)

    @property
    def pending(self) -> int:
        if self._waiting or self._floor_sent < min(self._floor_needed, self._floor):
            return FLOOR.size + SEGMENT.size * len(self._waiting) + self._waiting_octets
        return 0

    @property
    def full(self) -> bool:
        return len(self._window) >= WINDOW_PACKETS or self._window_octets >= WINDOW_OCTETS

    def offer(self, packet: bytes) -> bool:
        self._counters.offered += 1
        if self.full or len(packet) > MAX_PACKET:
            self._counters.refused += 1
            return False
        self._enter(packet)
        return True

    def fill(self, room: int) -> tuple[int, bytes]:
        if room < MIN_ROOM:
            raise ValueError(f"a frame needs room for {MIN_ROOM} octets, not {room}")
        waiting = self._waiting
        floor = self._floor
        parts = [FLOOR.pack(floor % FLOORS)]
        pieces = []
        room = min(room, MAX_SEGMENT) - FLOOR.size - SEGMENT.size
        while waiting and room > 0:
            number, start, end, sent = heapq.heappop(waiting)
            packet = self._window[number - floor]
            if end - start > room:
                heapq.heappush(waiting, (number, start + room, end, sent))
                packet.pieces += 1
                end = start + room
            packet.begun = True
            size = 2 * (end - start) + (end == len(packet.octets))
            parts += SEGMENT.pack(number - floor, start, size), packet.octets[start:end]
            pieces.append((number, start, end, sent + 1))
            room -= SEGMENT.size + end - start
            self._waiting_octets -= end - start
            self._counters.segments_resent += sent > 0
        self._token += 1
        self._in_flight[self._token] = floor, pieces
        self._floor_sent = floor
        self._counters.frames_filled += 1
        return self._token, b"".join(parts)

    def settle(self, token: int, acked: bool) -> None:
        if token not in self._in_flight:
            return
        floor, pieces = self._in_flight.pop(token)
        if acked:
            self._floor_acked = max(self._floor_acked, floor)
        else:
            self._floor_sent = self._floor_acked
        for piece in pieces:
            number, start, end, sent = piece
            if number < self._floor or not (packet := self._window[number - self._floor]).pieces:
                continue  # given up meanwhile
            if acked:
                packet.pieces -= 1
                self._counters.acked += not packet.pieces
            elif sent <= self._retries:
                heapq.heappush(self._waiting, piece)
                self._waiting_octets += end - start
            else:
                self._give_up(number)
        while self._window and not self._window[0].pieces:
            self._window_octets -= len(self._window.popleft().octets)
            self._floor += 1

    def _enter(self, octets: bytes) -> None:
        heapq.heappush(self._waiting, (self._floor + len(self._window), 0, len(octets), 0))
        self._window.append(_Packet(octets))
        self._window_octets += len(octets)
        self._waiting_octets += len(octets)

    def _give_up(self, number: int) -> None:
        self._window[number - self._floor].pieces = 0
        self._floor_needed = max(self._floor_needed, number + 1)
        self._counters.given_up += 1
        older = []
        while self._waiting and self._waiting[0][0] <= number:
            piece = heapq.heappop(self._waiting)
            if piece[0] < number:
                older.append(piece)
            else:
                self._waiting_octets -= piece[2] - piece[1]
        for piece in older:
            heapq.heappush(self._waiting, piece)

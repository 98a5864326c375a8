"""The body of a data frame: a floor, and then as many segments of packets as fit.

    floor     4 octets   number of the oldest packet that the sender still tries, modulo 2³²
    and for each segment:
    distance  2 octets   the packet's number less the floor
    offset    2 octets   where the segment starts in its packet
    size      2 octets   twice its length, plus one if it ends the packet
    octets

Numbers are little-endian. A body with no segment only moves the floor. Nothing may follow the
last segment, so a frame is never padded.
"""

import struct

FLOOR = struct.Struct("<I")
SEGMENT = struct.Struct("<HHH")
FLOORS = 2**32

MIN_ROOM = FLOOR.size + SEGMENT.size + 1
MAX_SEGMENT = 2**15 - 1
MAX_PACKET = 2**16 - 1

# From the floor to the newest packet; this bounds the memory of both ends. The longest burst
# holds 276 kB, and its feedback may be several turns late.
WINDOW_PACKETS = 4096
WINDOW_OCTETS = 2**21

"""Authentication of frames between two nodes that share a key. Nothing is encrypted.

A session is a pair of random 64-bit nonces, one from each node. A node begins one when an
authentic control frame echoes its open challenge, which is then spent. So no clock or stored
state is needed, and no recording can begin a session or end one. After a restart, four control
frames establish both ends.

    control   flags 1 | count 5 | own nonce 8 | peer's nonce 8 | [challenge 8 | echo 8] | body | tag
    data      count 4 | body | tag

A node without a session sends its challenge and echo as the first pair. One with a session adds
them only to answer a stranger, and its frame still counts in that session. Control frames grow by
30 octets, or 46 with an answer, so a body of 21 always fits in 67. Data frames grow by 12.

The tag is 8 octets of HMAC-SHA-256 over the header and the frame, with keys from HKDF: one for all
control frames, which a restarted node can therefore recognise, and one for each direction of a
session's data. Counts only rise, so frames of a kind must be sent in the order of their sealing.
The data count has 64 bits, of which the low 32 are sent.
"""

import secrets
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from cryptography.hazmat.primitives import constant_time, hashes
from cryptography.hazmat.primitives.hmac import HMAC
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from cogradio.flowgraphs.network.counters import SessionCounters
from cogradio.flowgraphs.network.keys import KEY_OCTETS

_TAG = 8
_NONCE = 8
_DATA_COUNT = 4
_CONTROL_COUNT = 5
_PAIRS_AT = 1 + _CONTROL_COUNT
DATA_OVERHEAD = _DATA_COUNT + _TAG
CONTROL_OVERHEAD = _PAIRS_AT + 2 * _NONCE + _TAG
MAX_CONTROL_OVERHEAD = CONTROL_OVERHEAD + 2 * _NONCE

_IN_SESSION, _ESTABLISHED, _ANSWERING = 1, 2, 4  # flags
_ATTEMPTS = 4  # control frames that a node volunteers after each step of a handshake

# For a link without payloads: restarts are noticed as usual, but anyone can make such frames.
NO_KEY = bytes(KEY_OCTETS)


class _Tagger:
    def __init__(self, key: bytes, purpose: bytes) -> None:
        derived = HKDF(hashes.SHA256(), KEY_OCTETS, None, b"cogradio 1 " + purpose).derive(key)
        self._keyed = HMAC(derived, hashes.SHA256())

    def tag(self, header: bytes, octets: bytes, count: int = 0) -> bytes:
        mac = self._keyed.copy()
        mac.update((count << 16 | len(header)).to_bytes(10, "little") + header + octets)
        return mac.finalize()[:_TAG]

    def verifies(self, header: bytes, sealed: bytes, count: int = 0) -> bool:
        return constant_time.bytes_eq(self.tag(header, sealed[:-_TAG], count), sealed[-_TAG:])


@dataclass(slots=True)
class _Live:
    ours: bytes
    theirs: bytes
    outward: _Tagger
    inward: _Tagger
    data_sent: int = 0
    data_heard: int = 0
    control_heard: int = 0


class Session:
    """`on_begin` is called as each session begins, before any of its frames is returned."""

    def __init__(self, key: bytes, on_begin: Callable[[], None] = lambda: None) -> None:
        self.counters = SessionCounters()
        self.established = False  # the peer has shown that it is in this session too
        # The body of the last control frame, if that was authentic but could be a recording.
        self.unproven: bytes | None = None
        self._key = key
        self._on_begin = on_begin
        self._control = _Tagger(key, b"control")
        self._live: _Live | None = None
        self._control_sent = self._owed = 0
        self._strangers: deque[bytes] = deque(maxlen=16)  # nonces heard since we last spoke
        self._renew_challenge()

    @property
    def wants_to_speak(self) -> bool:
        """A handshake needs a control frame. False for a node that hears nobody."""
        return self._owed > 0

    def seal(self, header: bytes, body: bytes) -> bytes:
        live = self._live
        if live is None:
            raise RuntimeError("data needs a session")
        live.data_sent += 1
        octets = live.data_sent.to_bytes(8, "little")[:_DATA_COUNT] + body
        return octets + live.outward.tag(header, octets, live.data_sent)

    def open(self, header: bytes, sealed: bytes) -> bytes | None:
        live = self._live
        if live is not None and len(sealed) >= DATA_OVERHEAD:
            # A replay is taken for a frame 2³² later, which its tag does not fit.
            count = live.data_heard + 1
            count += (int.from_bytes(sealed[:_DATA_COUNT], "little") - count) % 256**_DATA_COUNT
            if live.inward.verifies(header, sealed, count):
                live.data_heard = count
                self._confirm()
                self.counters.fresh += 1
                return sealed[_DATA_COUNT:-_TAG]
        self.counters.refused += 1
        return None

    def seal_control(self, header: bytes, body: bytes) -> bytes:
        if self._strangers:
            # At random, so that a well-timed recording cannot always displace the real peer.
            self._echo = secrets.choice(self._strangers)
            self._strangers.clear()
        if self._live is None:
            flags = 0
            pairs = self._challenge + (self._echo or bytes(_NONCE))
        else:
            flags = _IN_SESSION | _ESTABLISHED * self.established
            pairs = self._live.ours + self._live.theirs
            if self._echo:
                flags = flags | _ANSWERING
                pairs = pairs + self._challenge + self._echo
        self._control_sent += 1
        self._owed = max(0, self._owed - 1)
        count = self._control_sent.to_bytes(_CONTROL_COUNT, "little")
        octets = bytes([flags]) + count + pairs + body
        return octets + self._control.tag(header, octets)

    def open_control(self, header: bytes, sealed: bytes) -> bytes | None:
        """The body of a fresh frame. After None, `unproven` tells a stranger from a forgery."""
        self.unproven = None
        if len(sealed) < CONTROL_OVERHEAD or not self._control.verifies(header, sealed):
            self.counters.refused += 1
            return None
        flags = sealed[0]
        count = int.from_bytes(sealed[1:_PAIRS_AT], "little")
        body_at = _PAIRS_AT + _NONCE * (4 if flags & _ANSWERING else 2)
        nonces = [sealed[at : at + _NONCE] for at in range(_PAIRS_AT, body_at, _NONCE)]
        pairs = list(zip(nonces[::2], nonces[1::2], strict=True))
        body = sealed[body_at:-_TAG]

        live = self._live
        reflected = self._challenge in nonces[::2] or (live and live.ours in nonces[::2])
        known = live is not None and (live.theirs, live.ours) in pairs
        if reflected or (live and known and count <= live.control_heard):
            self.counters.refused += 1
            return None
        if live is None or not known:
            answers = [theirs for theirs, echo in pairs if echo == self._challenge]
            if not answers:
                self._strangers.append(pairs[-1][0])
                self.unproven = body
                self._owed = _ATTEMPTS
                self.counters.unproven += 1
                return None
            live = self._begin(answers[0])

        live.control_heard = count
        if flags & _IN_SESSION and pairs[0] == (live.theirs, live.ours):
            self._confirm()
            self._owed = 0 if flags & _ESTABLISHED else 1
        else:
            self._owed = _ATTEMPTS
        self.counters.fresh += 1
        return body

    def _begin(self, theirs: bytes) -> _Live:
        ours = self._challenge
        outward, inward = (_Tagger(self._key, b"data " + n) for n in (ours + theirs, theirs + ours))
        self._live = _Live(ours, theirs, outward, inward)
        self.established = False
        self._renew_challenge()
        self.counters.sessions += 1
        self._on_begin()
        return self._live

    def _confirm(self) -> None:
        self.established = True
        if self._echo or self._strangers:
            # The peer is still here, so an answer to a challenge that we gave out would be old.
            self._renew_challenge()

    def _renew_challenge(self) -> None:
        self._challenge = secrets.token_bytes(_NONCE)
        self._echo = b""
        self._strangers.clear()

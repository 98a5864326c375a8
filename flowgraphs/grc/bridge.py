"""The block that makes a flowgraph a radio for `cogradio run`: feedback in, decisions out."""

import contextlib
import math
import threading
from collections.abc import Sequence
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import pmt
from gnuradio import gr

from cogradio.engine.errors import InputError, RadioError
from cogradio.engine.validation import from_folder
from cogradio.engine.vocabulary import Capabilities, Measurements, Outcome
from cogradio.flowgraphs.grc import messages
from cogradio.flowgraphs.grc.block import Block
from cogradio.flowgraphs.grc.gate import FrameGrant, Gate, GateSettings
from cogradio.flowgraphs.grc.messages import Pmt, field, symbol
from cogradio.flowgraphs.grc.methods import read_methods
from cogradio.flowgraphs.host.endpoints import bridge_endpoint, resolve_radio_endpoint
from cogradio.flowgraphs.transport.responder import Responder
from cogradio.flowgraphs.transport.sockets import radio_sockets


class Bridge(Block):
    """Each message on `in` stands for a frame, and waits there for the daemon's decision."""

    def __init__(
        self,
        methods: Sequence[Any],
        endpoint: str = "",
        *,
        timeout_s: float = 0.5,
        max_wait_s: float = 1.0,
        frame_ids: int = 4096,
        self_paced: bool = False,
        frequency: float = 915e6,
        sample_rate: float = 1e6,
        publish: str = "",
        curve_keys: str = "",
    ) -> None:
        super().__init__("bridge")
        amounts = {"timeout_s": timeout_s, "max_wait_s": max_wait_s, "frame_ids": frame_ids}
        for name, amount in (
            amounts | {"frequency": frequency, "sample_rate": sample_rate}
        ).items():
            if not (isinstance(amount, Real) and float(amount) > 0):
                raise InputError(f"{name} must be a number above 0, not {amount!r}")
        self._rules = GateSettings(timeout_s, max_wait_s, math.ceil(frame_ids), self_paced)
        self._methods = read_methods(methods)
        self._capabilities = Capabilities(
            waveform=" ".join(method.name for method in self._methods),
            methods=self._methods,
            channels_hz=(float(frequency),),
            sample_rate=float(sample_rate),
            realtime=True,
            software={"gnuradio": gr.version()},
        )
        keys = from_folder(Path(), curve_keys) if curve_keys else None
        self.endpoint = resolve_radio_endpoint(
            endpoint or bridge_endpoint(), Path(), "endpoint", keys
        )
        stream = publish and resolve_radio_endpoint(publish, Path(), "publish", keys)
        self._sockets = partial(radio_sockets, self.endpoint, stream, keys)
        self._stopping = threading.Event()
        self._open()  # here and not in `start`, whose exceptions never reach the user's code
        self.offer("out", "decision", "dropped")
        self.accept("in", self._ask)
        self.accept("ack", lambda message: self._conclude(_outcome(message), message))
        self.accept("nack", partial(self._conclude, "nack"))
        self.accept("snr", lambda message: self._gate.measure(_reading(message)))

    def start(self) -> bool:
        try:
            if self._stopping.is_set():  # as after `lock` and `unlock`
                waiting = self._gate.withdraw()
                self._open()
                for message in waiting:
                    self._ask(message)
        except (InputError, RadioError) as error:
            self.log.error(f"no daemon can join: {error}")
            return False
        self.log.info(f"ready for a daemon at {self.endpoint}")
        self._thread.start()
        return True

    def stop(self) -> bool:
        self._stopping.set()
        self._gate.close()
        if self._thread.is_alive():
            self._thread.join()
        self._resources.close()
        return True

    def _open(self) -> None:
        self._resources = contextlib.ExitStack()
        sockets = self._resources.enter_context(self._sockets())
        gate = partial(Gate, self._capabilities, self._rules, self._release, self._drop)
        self._responder = Responder(gate, {"driver": "bridge"}, *sockets)
        self._resources.callback(self._responder.close)
        self._gate: Gate = self._responder.station
        self._thread = threading.Thread(target=self._serve, name="cogradio bridge", daemon=True)
        self._stopping.clear()

    def _serve(self) -> None:
        while not self._stopping.is_set():
            self._responder.step()

    def _ask(self, message: Pmt) -> None:
        is_pdu = messages.is_pdu(message)
        if is_pdu:
            messages.metadata(message)  # refused now, and not once it has used up a grant
        self._gate.offer(message, pmt.blob_length(pmt.cdr(message)) if is_pdu else 0)

    def _release(self, message: Pmt | None, decision: FrameGrant) -> None:
        is_pdu = message is not None and messages.is_pdu(message)
        fields = messages.metadata(message) if is_pdu else pmt.make_dict()
        for key, value in (
            ("frame_id", pmt.from_long(decision.frame_id)),
            ("method", symbol(self._methods[decision.method].name)),
            ("index", pmt.from_long(decision.method)),
            ("power_db", pmt.from_double(decision.power_db)),
        ):
            fields = pmt.dict_add(fields, symbol(key), value)
        self.publish("decision", fields)
        if is_pdu:
            self.publish("out", pmt.cons(fields, pmt.cdr(message)))

    def _drop(self, message: Pmt) -> None:
        self.warn(
            "dropped",
            f"dropped a frame: no decision came at {self.endpoint}; 'cogradio run' is absent,"
            " muted or behind",
        )
        self.publish("dropped", message)

    def _conclude(self, outcome: Outcome, message: Pmt) -> None:
        fields = messages.metadata(message)
        frame_id = None
        is_bare = pmt.is_bool(message) or pmt.is_null(message) or messages.is_pdu(message)
        if pmt.is_null(fields) and not is_bare:  # a number could be an id, or a truth value
            raise InputError(
                f"expected a PDU, a dictionary, true or false, not {messages.shown(message)}"
            )
        if (given := field(fields, "frame_id")) is not None:
            frame_id = messages.whole_number(given, "frame_id", self._rules.frame_ids - 1)
        try:
            measured = _measurements(fields)
        except InputError as error:
            measured = Measurements()
            self.warn("measurements", f"took an outcome without its measurements: {error}")
        if not self._gate.conclude(frame_id, outcome, measured):
            self.warn(
                "stray",
                "ignored feedback that no frame awaits: it is a repeat, or came after the timeout"
                f" of {self._rules.timeout_s:g} s",
            )


def _outcome(message: Pmt) -> Outcome:
    verdict = message if pmt.is_bool(message) else field(messages.metadata(message), "ack")
    if verdict is None:
        return "ack"
    if pmt.is_bool(verdict):
        return "ack" if pmt.to_bool(verdict) else "nack"
    return "ack" if messages.whole_number(verdict, "ack", 1) else "nack"


def _reading(message: Pmt) -> Measurements:
    if (measured := _measurements(messages.metadata(message))) != Measurements():
        return measured
    is_named = pmt.is_pair(message) and pmt.is_symbol(pmt.car(message))  # by Variable to Message
    return Measurements(messages.number(pmt.cdr(message) if is_named else message, "an SNR"))


def _measurements(fields: Pmt) -> Measurements:
    snr_db, spread_db = (
        None if (value := field(fields, key)) is None else messages.number(value, key)
        for key in ("snr_db", "eigen_spread_db")
    )
    by_mode = field(fields, "effective_snr_db")
    effective = {
        pmt.write_string(mode): messages.number(value, "effective_snr_db")
        for mode, value in (() if by_mode is None else messages.entries(by_mode))
    }
    return Measurements(snr_db, spread_db, effective)

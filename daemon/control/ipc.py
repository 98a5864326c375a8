"""The socket between `ctl` and a daemon. `ctl` imports this, so it must stay light.

Each connection carries one request and one answer, in MessagePack.
"""

import contextlib
import itertools
import logging
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from cogradio.daemon.control.places import control_sockets, runtime_file
from cogradio.engine.errors import InputError, RadioError, printable
from cogradio.engine.policies import PolicyError
from cogradio.engine.validation import from_folder
from cogradio.flowgraphs.host.locks import InUseError, claimed_socket
from cogradio.hw_profiles.reader.yaml_reader import MAX_BYTES, read_yaml

Handler = Callable[[str, Sequence[str]], Any]
_REQUEST_S = 2.0

log = logging.getLogger(__name__)


class _Request(Struct):
    command: str
    arguments: tuple[str, ...] = ()


class _Answer(Struct, omit_defaults=True):
    result: Any = None
    refusal: str | None = None  # of bad input
    failure: str | None = None


def find_daemon(config: Path) -> Path:
    """The socket of the daemon that runs this config, even if the file has since been spoilt."""
    flaw = None
    try:
        named = read_yaml(config)["daemon"]["control"].removeprefix("ipc://")
        if _is_served(path := from_folder(config.parent, named)):
            return path
    except InputError as error:
        flaw = error
    except (KeyError, TypeError, AttributeError):
        pass  # it names none
    live = list(filter(_is_served, control_sockets(config)))
    if len(live) > 1:
        raise InputError(
            f"{len(live)} daemons run {config}; choose with --control: "
            + ", ".join(f"ipc://{each}" for each in live)
        )
    if not live:
        raise flaw or RadioError(f"no daemon is running {config}, or it is another user's")
    return live[0]


def ask(path: Path, command: str, arguments: Sequence[str] = (), timeout_s: float = 5.0) -> Any:
    for argument in arguments:
        if printable(argument) != argument:
            raise InputError(f"{argument} is not UTF-8 text")
    try:
        with socket.socket(socket.AF_UNIX) as line:
            line.settimeout(timeout_s)
            line.connect(str(path))
            line.sendall(msgspec.msgpack.encode(_Request(command, tuple(arguments))))
            line.shutdown(socket.SHUT_WR)
            with line.makefile("rb") as reply:
                answer = msgspec.msgpack.decode(reply.read(), type=_Answer)
    except TimeoutError:
        raise RadioError(f"the daemon at {path} did not answer in {timeout_s:g} s") from None
    except OSError as error:
        raise RadioError(f"cannot reach a daemon at {path}: {error.strerror or error}") from None
    except msgspec.DecodeError:
        raise RadioError(f"the daemon at {path} ended without an answer") from None
    if answer.refusal is not None:
        raise InputError(answer.refusal)
    if answer.failure is not None:
        raise RadioError(answer.failure)
    return answer.result


@contextlib.contextmanager
def serving(handle: Handler, config: Path, named: str | None) -> Iterator[None]:
    """At `named`, which one daemon alone may hold, and at a socket that follows from the path."""
    with contextlib.ExitStack() as stack:
        if named:
            stack.enter_context(_served(Path(named.removeprefix("ipc://")), handle))
        try:
            _clear_away_dead(runtime_file(config, "ctl").parent)
            for number in itertools.count():  # runs of one config may go on side by side
                with contextlib.suppress(InUseError):
                    stack.enter_context(_served(runtime_file(config, f"{number}.ctl"), handle))
                    break
        except InputError as error:
            if not named:
                log.warning(f"'cogradio ctl' cannot reach this run: {error}")
        yield


@contextlib.contextmanager
def _served(path: Path, handle: Handler) -> Iterator[None]:
    with claimed_socket(path, "daemon"), _Server(path, handle) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, path: Path, handle: Handler) -> None:
        super().__init__(str(path), _Caller, bind_and_activate=False)
        self.handle = handle
        try:
            self.server_bind()
            path.chmod(0o600)  # before anybody can connect
            self.server_activate()
        except OSError as error:
            self.server_close()
            raise InputError(f"cannot bind {path}: {error.strerror or error}") from None


class _Caller(socketserver.StreamRequestHandler):
    timeout = _REQUEST_S
    server: _Server

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # it has left, or says nothing
            if message := self.rfile.read(MAX_BYTES):
                answer = msgspec.to_builtins(self._answer(message), enc_hook=str)
                self.wfile.write(msgspec.msgpack.encode(printable(answer)))

    def _answer(self, message: bytes) -> _Answer:
        try:
            request = msgspec.msgpack.decode(message, type=_Request)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return _Answer(refusal=f"malformed request: {error}")
        try:
            return _Answer(self.server.handle(request.command, request.arguments))
        except (InputError, PolicyError) as error:
            return _Answer(refusal=str(error))
        except (RadioError, OSError) as error:
            return _Answer(failure=str(error))


def _clear_away_dead(folder: Path) -> None:
    """The sockets of daemons that were killed."""
    for path in folder.glob("*.ctl"):
        with contextlib.suppress(InputError), claimed_socket(path, "daemon"):
            pass


def _is_served(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as line:
        line.setblocking(False)
        try:
            line.connect(str(path))
        except OSError as error:
            return isinstance(error, BlockingIOError)  # a daemon that hangs, behind a full queue
    return True

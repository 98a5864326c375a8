"""Two `cogradio run`s on a simulated air, each in a network namespace with a TUN interface."""

import contextlib
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.network.keys import create_key
from cogradio.lab.bench.harness.command import COMMAND

_START_S = 300.0  # a first run has its kernels to compile


class Host:
    """Runs one node of a benchmark link in its own network namespace, with a TUN interface."""

    def __init__(self, folder: Path, address: int, sections: dict[str, Any]) -> None:
        self.ip = f"10.9.0.{address}"
        self.config = folder / f"{address}.yaml"
        self.log = folder / f"{address}.jsonl"
        radio = {"profile": "air", "air": "air", "address": address, **sections.get("radio", {})}
        payloads = {"key_file": "key", "tun": "cog0", "address": f"{self.ip}/24"}
        self.config.write_text(json.dumps(sections | {"radio": radio, "payloads": payloads}))
        self._messages = folder / f"{address}.err"
        # The namespace outlives each run, and ends when this process does.
        self._store = subprocess.Popen(
            ["unshare", "--map-root-user", "--net", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._processes = [self._store]
        if not (self._store.stdout and self._store.stdout.readline()):
            raise RadioError("this needs network namespaces, which 'unshare' cannot make here")

    def start(self, *command: object, **options: Any) -> subprocess.Popen[bytes]:
        enter = ["nsenter", "--preserve-credentials", "-U", "-n", "-t", self._store.pid]
        self._processes.append(subprocess.Popen([*map(str, (*enter, *command))], **options))
        return self._processes[-1]

    def start_node(self) -> None:
        with self._messages.open("wb") as messages:
            self.node = self.start(
                *(*COMMAND, "run", self.config),
                *("--log", self.log, "--force", "--json"),
                stdout=subprocess.PIPE,
                stderr=messages,
            )

    def wait_for_link(self) -> None:
        deadline = time.monotonic() + _START_S
        while "linked to" not in self._messages.read_text():
            if self.node.poll() is not None or time.monotonic() > deadline:
                raise RadioError(f"the link did not come up: {self._messages.read_text()}")
            time.sleep(0.05)

    def stop_node(self) -> dict[str, Any]:
        """Its figures."""
        self.node.terminate()
        return json.loads(self.node.communicate()[0])

    def close(self) -> None:
        for process in reversed(self._processes):
            with process:
                process.terminate()


@contextlib.contextmanager
def linked_pair(**sections: Any) -> Iterator[list[Host]]:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cogradio-")))
        create_key(folder / "key")
        hosts = [stack.enter_context(contextlib.closing(Host(folder, n, sections))) for n in (1, 2)]
        for host in hosts:
            host.start_node()
        for host in hosts:
            host.wait_for_link()
        yield hosts

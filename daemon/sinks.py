"""Where a service's slots are recorded: its logs and its metrics."""

import contextlib
from io import FileIO
from pathlib import Path
from typing import Literal

from cogradio.daemon.service import Service
from cogradio.daemon.telemetry.metrics_server import serve_metrics
from cogradio.daemon.telemetry.run_log import RunLog
from cogradio.daemon.telemetry.run_log_segments import Segments
from cogradio.flowgraphs.host.locks import claimed

Start = Literal["cold", "warm"]


class Sinks:
    """Whatever can be refused is opened before the radio is. All of it closes with `stack`."""

    def __init__(self, service: Service, stack: contextlib.ExitStack) -> None:
        self._service = service
        self._stack = stack
        config = service.plan.config
        daemon = service.plan.config.daemon
        self._segments = self._metrics = None
        if daemon.log:
            self._segments = stack.enter_context(Segments(daemon.log, int(1e6 * daemon.log_cap_mb)))
            stack.enter_context(claimed(daemon.log.resolve(), "command"))  # against a --log
        if daemon.metrics:
            from cogradio.daemon.telemetry.metrics import Metrics  # its client is slow to import

            self._metrics = Metrics(config, service.capabilities, self._segments)
            stack.enter_context(serve_metrics(self._metrics, daemon.metrics))
            service.observers.append(self._metrics)

    def begin(self, start: Start, log_path: Path | None) -> None:
        """Once the radio has said what it can do."""
        service = self._service
        (config, setup) = self._service.plan
        if self._metrics:
            self._metrics.capabilities = service.capabilities
        files: list[FileIO | Segments] = [self._segments] if self._segments else []
        if log_path:
            files.append(self._stack.enter_context(FileIO(log_path, "w")))
        for file in files:
            run_log = RunLog(file, config, service.capabilities, setup.seed, start)
            self._stack.callback(run_log.finish)
            service.observers.append(run_log)

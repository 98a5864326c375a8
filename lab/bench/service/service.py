"""What the log, the metrics and the live view cost together."""

import contextlib
import gc
import io
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path

from cogradio.daemon.config.plan import Plan, resolve_config
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.radio.connection import open_radio
from cogradio.daemon.session import LiveViewFactory
from cogradio.daemon.telemetry.metrics import Metrics
from cogradio.daemon.telemetry.metrics_server import serve_metrics
from cogradio.daemon.telemetry.run_log import RunLog
from cogradio.daemon.telemetry.run_log_segments import Segments
from cogradio.engine.link.settings import LinkSettings
from cogradio.lab.bench.harness.result import Row, side_by_side

View = Callable[[LinkSettings], LiveViewFactory]  # the CLI's, which this layer may not import

_THREE_CHANNELS = ("spectrum.channels=[905M, 910M, 915M]", "scenario.primaries=[{}, {}, {}]")
_CAP_BYTES = 10**7  # small, so that segments rotate and are deleted on the way


def measure(view: View) -> list[Row]:
    return [_cost("loopback", 1000, view), _cost("model", 5000, view)]


def plan_for(profile: str) -> Plan:
    return resolve_config({"radio": {"profile": profile}}, Path(), _THREE_CHANNELS)


class _Terminal(io.TextIOWrapper):
    def isatty(self) -> bool:
        return True


@contextlib.contextmanager
def observed(plan: Plan, cycle: Cycle, view: View) -> Iterator[Callable[[int], object]]:
    """Yields a call that runs so many slots under all three, and then scrapes the metrics."""
    capabilities = plan.setup.capabilities
    os.environ["TERM"] = "xterm"  # nothing would be drawn on a dumb one
    with (
        tempfile.TemporaryDirectory() as folder,
        Segments(Path(folder, "log"), _CAP_BYTES) as segments,
        serve_metrics(metrics := Metrics(plan.config, capabilities, segments), "0") as port,
        _Terminal(Path(os.devnull).open("wb"), "utf-8") as terminal,
        contextlib.redirect_stdout(terminal),
        view(plan.config.link)(capabilities) as live,
    ):
        run_log = RunLog(segments, plan.config, capabilities, seed=0)

        def run(slots: int) -> None:
            cycle.run([run_log, metrics, live], slots)
            with contextlib.closing(HTTPConnection("127.0.0.1", port)) as scraper:
                scraper.request("GET", "/metrics")
                scraper.getresponse().read()

        yield run


def _cost(profile: str, slots: int, view: View) -> Row:
    plan = plan_for(profile)

    def rate(run: Callable[[int], object]) -> float:
        started = time.perf_counter()
        run(slots)
        return slots / (time.perf_counter() - started)

    def watched() -> float:
        with observed(plan, cycle, view) as run:
            return rate(run)

    with open_radio(plan) as radio:
        cycle = Cycle(plan.config, radio, seed=0)
        gc.freeze()  # as a session does
        ours, bare = side_by_side(watched, lambda: rate(lambda n: cycle.run([], n)), rounds=15)
    unit = "slots a second with log, metrics and view, beside none"
    return Row.more(f"service-{profile}", ours, bare, 0.9, unit)

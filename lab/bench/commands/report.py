"""`cogradio report` on a million slots: beside the limit, a bare parse, and a tenth as many."""

import itertools
import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from cogradio.lab.bench.harness.command import cogradio
from cogradio.lab.bench.harness.result import Row

_SLOTS = 10**6
_RUN_SLOTS = 5000
_LIMIT_S = 10.0
_CONFIG = """
radio: {profile: model}
spectrum: {channels: [905M, 910M, 915M]}
scenario: {primaries: [{}, {}, {}]}
"""


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        config, run, short, long = (Path(folder, name) for name in ("yaml", "run", "short", "long"))
        config.write_text(_CONFIG)
        cogradio("run", config, "--slots", _RUN_SLOTS, "--log", run)
        with long.open("wb") as file:
            file.writelines(itertools.islice(_repeated(run), 1 + _SLOTS))
        with long.open("rb") as file:
            short.write_bytes(b"".join(itertools.islice(file, 1 + _SLOTS // 10)))
        few, many = (cogradio("report", log).cpu_s for log in (short, long))
        parse = _parse_s(long)
    return [
        Row.less("report", many, _LIMIT_S, 1.0, "CPU seconds, beside the limit"),
        Row.less("report-parse", many, parse, 1.0, "CPU seconds, beside json.loads of each line"),
        Row.less("report-growth", many, 10 * few, 1.0, "CPU seconds, beside linear growth"),
    ]


def _repeated(log: Path) -> Iterator[bytes]:
    """A run's log, with its slots again and again, later and later."""
    header, *texts = log.read_bytes().splitlines(keepends=True)
    lines = list(map(json.loads, texts))
    period_s = 2 * lines[-1]["time_s"] - lines[-2]["time_s"]
    yield header
    while True:
        for line in lines:
            yield msgspec.json.encode(line) + b"\n"
            line["slot"] += _RUN_SLOTS
            line["time_s"] += period_s


def _parse_s(log: Path) -> float:
    started = time.process_time()
    with log.open(encoding="utf-8") as file:
        for text in file:
            json.loads(text)
    return time.process_time() - started

"""A service's side of systemd: the notify socket, and messages that suit the journal."""

import contextlib
import logging
import os
import re
import socket
import sys
import time
from collections import Counter

_WINDOW_S = 60.0
_MOST_ALIKE, _MOST_IN_ALL = 10, 200  # in a window
_PRIORITIES = {logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}  # syslog's


def notify(*fields: str) -> None:
    """As sd_notify(3): nothing without systemd, and never a wait or a failure."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as pipe:
            pipe.sendto(
                "\n".join(fields).encode(), socket.MSG_DONTWAIT, re.sub("^@", "\0", address)
            )


def watchdog_s() -> float | None:
    """The longest that systemd lets this process go without a WATCHDOG=1."""
    limit = os.environ.get("WATCHDOG_USEC", "")
    pid = str(os.getpid())
    is_ours = limit.isdecimal() and int(limit) and os.environ.get("WATCHDOG_PID", pid) == pid
    return int(limit) / 1e6 if is_ours else None


def log_as_service() -> None:
    stream = os.fstat(sys.stderr.fileno())
    is_journal = os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
    for handler in logging.getLogger("cogradio").handlers:
        handler.addFilter(RateLimit())
        if is_journal:
            handler.setFormatter(_JournalFormat())


class RateLimit(logging.Filter):
    """Messages that differ only in their numbers count as alike. Errors always pass."""

    def __init__(self) -> None:
        super().__init__()
        self._passed = Counter[str]()
        self._ends_s = 0.0
        self._left_out = 0

    def filter(self, record: logging.LogRecord) -> bool:
        if (now_s := time.monotonic()) >= self._ends_s:
            self._passed = Counter()
            self._ends_s = now_s + _WINDOW_S
        kind = re.sub(r"[-\d.]+", "", record.getMessage())
        is_flood = self._passed[kind] >= _MOST_ALIKE or self._passed.total() >= _MOST_IN_ALL
        if is_flood and record.levelno < logging.ERROR:
            self._left_out += 1
            return False
        self._passed[kind] += 1
        if self._left_out:
            record.msg = f"{record.getMessage()} ({self._left_out} earlier messages were left out)"
            record.args = None
            self._left_out = 0
        return True


class _JournalFormat(logging.Formatter):
    """The journal adds the time and the name itself, and reads each line's priority."""

    def format(self, record: logging.LogRecord) -> str:
        prefix = f"<{_PRIORITIES.get(record.levelno, 3)}>"
        return "\n".join(prefix + line for line in record.getMessage().splitlines())

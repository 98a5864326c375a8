"""The time by which a radio must be silent, unless it hears from its daemon again."""

import time

SILENCE_S = 1.0  # after the daemon's last message
HEARTBEAT_S = 0.05  # a daemon that has nothing else to say is asked to speak this often


class DaemonDeadline:
    """It runs on the host's clock, since queued grants may reach far ahead in radio time."""

    def __init__(self) -> None:
        self._expires_s = 0.0

    def renew(self) -> None:
        self._expires_s = time.monotonic() + SILENCE_S

    @property
    def remaining_s(self) -> float:
        return self._expires_s - time.monotonic()

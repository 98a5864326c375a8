"""The rulebook, applied to a link's channels as they are now.

A cap on power goes by the SNR at full power, or it would chase its own effect. A ban goes by the
SNR at the power that the frame is sent with.
"""

from collections.abc import Callable, Mapping, Sequence

from cogradio.engine.link.objective import POWER_STEP_DB
from cogradio.engine.link.policy import renumbered
from cogradio.engine.link.rules import Permit, Rulebook


class Warden:
    def __init__(
        self, rules: Rulebook, channels_hz: Sequence[float], snr_on: Callable[[int], float | None]
    ) -> None:
        self.rules, self._channels_hz = rules, dict(enumerate(channels_hz))
        self._snr_on = snr_on  # a channel, at full power
        # A radio that has sent on a channel outside its grant may do so again, on the last one.
        self.lingering: int | None = None

    def most_power_db(self, channels: Sequence[int]) -> float:
        """A grant has one power for all its channels."""
        return min(self.permit(channel, 0.0).most_power_db for channel in channels)

    def permit(self, channel: int, power_db: float) -> Permit:
        permit = self._permit(channel, power_db)
        if self.lingering is None:
            return permit
        return permit.joined(self._permit(self.lingering, power_db))

    def raised(self, channel: int, method: int, power_db: float, most_power_db: float) -> float:
        """The least power from `power_db` up at which the method is still allowed."""
        while power_db < most_power_db and not self.permit(channel, power_db).allowed[method]:
            power_db += POWER_STEP_DB
        return min(power_db, most_power_db)

    def renumber(self, moves: Mapping[int, int], channels_hz: Sequence[float]) -> None:
        self._channels_hz = dict(enumerate(channels_hz)) or renumbered(self._channels_hz, moves)
        if self.lingering is not None:
            self.lingering = moves.get(self.lingering, -1)

    def doubts(self) -> list[str]:
        """A rule on a channel that is not in the list may be a typing error."""
        absent = sorted(self.rules.channels_hz - set(self._channels_hz.values()))
        return [f"link.rules names {hz / 1e6:g} MHz, which is not a channel here" for hz in absent]

    def _permit(self, channel: int, power_db: float) -> Permit:
        snr_db = self._snr_on(channel)
        return self.rules.permit(
            self._channels_hz.get(channel), None if snr_db is None else snr_db + power_db
        )

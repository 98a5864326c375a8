"""The rulebook, applied to a link's channels as they are now.

A cap on power goes by the SNR at full power, or it would chase its own effect. A ban goes by the
SNR at the power that the frame is sent with.
"""

from collections.abc import Callable, Mapping, Sequence

from cogradio.engine.link.constraints.objective import POWER_STEP_DB
from cogradio.engine.link.constraints.rules import Permit, Rulebook
from cogradio.engine.link.policy import Situation, renumbered
from cogradio.engine.units import mhz
from cogradio.engine.vocabulary import Capabilities


class RuleEnforcer:
    """Applies the operator's method bans and power caps at each channel's latest SNR."""

    def __init__(
        self, rules: Rulebook, radio: Capabilities | None, snr_on: Callable[[int], float | None]
    ) -> None:
        self.rules, self._snr_on = rules, snr_on  # a channel's newest, at full power
        self._channels_hz = dict(enumerate(radio.channels_hz if radio else ()))
        # A peer may take the radio to any channel, with the method and power of its first choice.
        self._strays = radio is not None and radio.has_peer
        self.check(rules)

    def check(self, rules: Rulebook) -> None:
        if self._strays:
            rules.check_everywhere(list(self._channels_hz.values()))

    def most_power_db(self, channels: Sequence[int]) -> float:
        """A grant has one power for all its channels."""
        return min(self.permit(channel, 0.0).most_power_db for channel in channels)

    def permit(self, channel: int, power_db: float) -> Permit:
        snr_db = self._snr_on(channel)
        snr_db = None if snr_db is None else snr_db + power_db
        permit = self.rules.permit(self._channels_hz.get(channel), snr_db)
        if self._strays:
            for channel_hz in sorted(self.rules.channels_hz & set(self._channels_hz.values())):
                permit = permit.joined(self.rules.permit(channel_hz, snr_db))
        return permit

    def review(self, situation: Situation, method: int, most_power_db: float) -> tuple[str, ...]:
        """Raise a lowered power until the method is allowed at it; returns the rules that bore."""
        channel = situation.channel
        power_db = situation.power_db
        powers_db = 0.0, most_power_db, power_db
        names = [name for db in powers_db for name in self.permit(channel, db).rules]
        while power_db < most_power_db and not self.permit(channel, power_db).allowed[method]:
            power_db += POWER_STEP_DB
        situation.power_db = min(power_db, most_power_db)
        return tuple(dict.fromkeys(names))

    def renumber(self, moves: Mapping[int, int], channels_hz: Sequence[float]) -> None:
        self._channels_hz = dict(enumerate(channels_hz)) or renumbered(self._channels_hz, moves)

    def doubts(self) -> list[str]:
        """A rule on a channel that is not in the list may be a typing error."""
        absent = sorted(self.rules.channels_hz - set(self._channels_hz.values()))
        return [f"link.rules names {mhz(hz)}, which is not a channel here" for hz in absent]

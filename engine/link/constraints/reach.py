"""Whether any method can hold θ_min, judged slowly enough that one fade does not decide it."""

_FRAMES = 50


class Reach:
    """Tracks, with hysteresis, whether any method can meet the PSR floor θ_min."""

    def __init__(self) -> None:
        self.is_lost = False
        self._contrary = 0

    def changes(self, can_hold: bool) -> bool:
        """Take one frame's prospects; True when the verdict turns."""
        if can_hold == self.is_lost:
            self._contrary += 1
        elif self._contrary:
            self._contrary -= 1
        if self._contrary < _FRAMES:
            return False
        self.is_lost = not self.is_lost
        self._contrary = 0
        return True

"""Volatile knowledge: sudden changes in SNR, as when an interferer comes and goes."""

_LEAST_JUMP_DB = 2.0
_JUMP_IN_MEDIANS = 8.0  # of the forecast's error: over five standard deviations
_RETENTION = 0.998  # per measurement


class Jumps:
    """A jump moves every mode alike, by far more than the forecast usually errs.

    Taking jumps out keeps them from spoiling the forecast. How often one is undone says how likely
    the last one is to be: at once for a short burst, and hardly ever for a step.
    """

    def __init__(self) -> None:
        self.level_db = 0.0  # the sum of all jumps
        self.last_db = 0.0
        self._median_error = 0.3
        # After a jump down, and after a jump up: slots spent, and jumps back.
        self._slots, self._returns = [0.0, 0.0], [0.0, 0.0]

    def is_jump(self, errors_db: list[float]) -> bool:
        if abs(errors_db[0]) <= _LEAST_JUMP_DB:
            return False
        least = max(_LEAST_JUMP_DB, _JUMP_IN_MEDIANS * self._median_error)
        return min(errors_db) > least or max(errors_db) < -least

    def record(self, slots: int, errors_db: list[float]) -> None:
        """Take the forecast's errors on a measurement that came so many slots after the last."""
        error, side = sum(errors_db) / len(errors_db), self.last_db > 0
        self._slots[side] = _RETENTION * self._slots[side] + slots
        self._returns[side] *= _RETENTION
        if self.is_jump(errors_db):
            self._returns[side] += error * self.last_db < 0
            self.level_db += error
            self.last_db = error
        self._median_error *= 1.04 if abs(error) > self._median_error else 1 / 1.04
        if self._median_error < 0.05:
            self._median_error = 0.05

    def chance_of_return(self, slots: int) -> float:
        """That the last jump stands undone so many slots on, as a two-state Markov chain."""
        if not self.last_db:
            return 0.0
        side = self.last_db > 0
        back = min(self._returns[side] / (self._slots[side] + 3), 0.95)
        again = min(self._returns[not side] / (self._slots[not side] + 3), 0.95)
        return back and back / (back + again) * (1 - (1 - back - again) ** slots)

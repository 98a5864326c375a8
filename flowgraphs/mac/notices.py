"""What a node tells its operator: each thing once, until the link has come or gone."""


class Notices:
    """Collects messages for the operator, without repeats until the link goes up or down."""

    def __init__(self) -> None:
        self._told: set[str] = set()
        self._new: list[str] = []
        self._was_linked = False

    def add(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            self._new.append(notice)

    def take(self, is_linked: bool = False) -> tuple[str, ...]:
        if is_linked != self._was_linked:
            self._new.append("linked to the other node" if is_linked else "lost the other node")
            self._told.clear()
        new = self._new
        self._new = []
        self._was_linked = is_linked
        return tuple(new)

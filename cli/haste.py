"""For a command that may end within a second."""

import atexit
import gc


def collect_seldom() -> None:
    """Walking every imported object, during the imports and at exit, is a quarter of its time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

"""For a command that ends within a second."""

import atexit
import gc


def collect_no_garbage() -> None:
    """Walking every imported object, during the imports and at exit, is a quarter of its time."""
    gc.disable()
    atexit.register(gc.freeze)

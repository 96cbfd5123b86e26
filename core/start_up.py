"""Settings for a process of our own. A caller's process is left as it is."""

import gc


def collect_garbage_less_often() -> None:
    """By default the collector rescans the frameworks' objects all through their import."""
    gc.set_threshold(100_000, 20, 20)

"""What every process does: spare the garbage collector, log, and end with its parent."""

import atexit
import gc
import logging
import os
import signal
import sys
import threading

# A batch's objects are gone again before there are so many, and so are never searched for cycles.
_YOUNG_OBJECTS = 20_000


def collect_less() -> None:
    """Call it before the large imports, whose objects would be searched again and again."""
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    # PyTorch's Triton would report all that is left as a leak.
    if "triton" not in sys.modules:
        gc.freeze()


def start_logging(name: str) -> None:
    logging.basicConfig(format=f"%(asctime)s {name}: %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("shaftwatch_services").setLevel(logging.INFO)


def end_with_parent() -> None:
    """Terminate when standard input closes. A parent holds that pipe open until it dies."""

    def watch() -> None:
        while os.read(0, 1024):
            pass
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()

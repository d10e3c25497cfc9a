"""Let capture have a core first. An encoder can catch up, but a reader that comes late loses a frame."""

import os
import sys
import threading
from contextlib import suppress


def yield_to_capture(twice: bool = False) -> None:
    """Lower this thread's priority below capture's or, with `twice`, below the encoders' too."""
    steps = 2 if twice else 1
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(
                os.PRIO_PROCESS, threading.get_native_id(), os.getpriority(os.PRIO_PROCESS, 0) + 5 * steps
            )
    elif sys.platform == "win32":
        import ctypes

        this_thread = ctypes.c_void_p(-2)
        ctypes.windll.kernel32.SetThreadPriority(this_thread, -steps)

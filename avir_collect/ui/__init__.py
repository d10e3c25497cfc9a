"""Show sessions and reviews in windows, and pass keys to them. Qt is used here and nowhere else."""

import os
import sys
from ctypes.util import find_library

from avir_prep.errors import AvirError

_XCB_LIBRARIES = {
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-keysyms": "libxcb-keysyms1",
}


def check_qt(display_needed: bool = True) -> None:
    """Raise AvirError if Qt lacks something, since Qt itself would abort the process.

    If there is no display and none is needed, Qt is set to draw off screen.
    """
    try:
        import PyQt6.QtWidgets  # noqa: F401
    except ModuleNotFoundError as error:
        raise AvirError(
            'The recorder needs PyQt6. In AVIR\'s folder, run: pip install ".[collect]"'
        ) from error
    except ImportError as error:
        raise AvirError(
            f"Qt cannot load ({error}). On Debian or Ubuntu, install libegl1 and libgl1."
        ) from error
    if sys.platform != "linux" or os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY"):
        return
    if not os.environ.get("DISPLAY"):
        if display_needed:
            raise AvirError("There is no display for the window. Run this from a desktop.")
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")  # About what offscreen lacks.
    elif missing := [package for name, package in _XCB_LIBRARIES.items() if not find_library(name)]:
        raise AvirError(f"Qt cannot open a window. On Debian or Ubuntu, install {' '.join(missing)}.")

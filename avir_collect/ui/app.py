"""Start and stop the application around the main window."""

import gc
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import cv2

from avir_collect.capture import Capture
from avir_collect.checking.client import Checker
from avir_collect.device_choice import DeviceChoice
from avir_collect.ui.setup import SetupWindow
from avir_collect.ui.theme import show_until_interrupted, styled_application
from avir_collect.ui.window import RecorderWindow
from avir_prep.corpus.store import Store
from avir_prep.quality.thresholds import Thresholds
from avir_prep.runtime.wording import count
from avir_protocols.script import Script

Checks = tuple[Path, Thresholds]
"""The live checks need the landmark model's path, and the limits to judge by."""


@contextmanager
def recorder(
    store: Store,
    script: Script,
    capture: Capture,
    lossless: bool,
    checks: Checks | None,
    hands_free: bool = False,
) -> Iterator[RecorderWindow]:
    """Yield the recorder's window for the caller to set up, run it until it closes, and end the capture."""
    application = styled_application()
    # The Kinect keeps only its last 50 ms of sound, so no thread may hold the interpreter for long.
    sys.setswitchinterval(0.0005)
    cv2.setNumThreads(1)
    with closing(capture), ExitStack() as stack:
        checker = stack.enter_context(closing(Checker(capture.device, *checks))) if checks else None
        window = RecorderWindow(store, script, capture, lossless, checker, hands_free)
        show_until_interrupted(window)
        yield window
        gc.freeze()
        application.exec()


def run_recorder(
    corpus: Path,
    script: Script,
    choice: DeviceChoice,
    lossless: bool,
    checks: Checks | None,
    hands_free: bool,
) -> Iterator[str]:
    """Run the set-up and then the recorder until it closes, and yield the lines of a summary."""
    _application = styled_application()  # Qt ends if nothing holds it.
    setup = SetupWindow(corpus, choice)
    show_until_interrupted(setup)
    setup.exec()
    if not (setup.store and setup.capture):
        yield "The set-up was closed, and nothing was recorded."
        return
    with recorder(setup.store, script, setup.capture, lossless, checks, hands_free) as window:
        pass
    statuses = Counter(take.status for take in window.finished)
    yield (
        f"Saved {count(statuses['complete'], 'take')} in {corpus}; "
        f"{statuses['abandoned']} set aside for a redo."
    )
    for take in window.finished:
        if take.status == "interrupted":
            yield f"Interrupted, and kept: {take.speaker} {take.lighting} {take.prompt.id} ({take.reason})."
    yield f"To carry on, run this again. To build a dataset: avir-prep build-splits {corpus} --out DATASET"

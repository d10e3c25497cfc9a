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
from avir_collect.devices import Device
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
    corpus: Path, script: Script, device: Device, lossless: bool, checks: Checks | None
) -> Iterator[RecorderWindow]:
    """Yield the recorder's window for the caller to set up, and then run it until it closes."""
    store = Store.for_recording(corpus, simulated=device.simulated)
    application = styled_application()
    # The Kinect keeps only its last 50 ms of sound, so no thread may hold the interpreter for long.
    sys.setswitchinterval(0.0005)
    cv2.setNumThreads(1)
    with ExitStack() as stack:
        checker = stack.enter_context(closing(Checker(device, *checks))) if checks else None
        window = RecorderWindow(
            store, script, stack.enter_context(closing(Capture(device))), lossless, checker
        )
        show_until_interrupted(window)
        yield window
        gc.freeze()
        application.exec()


def run_recorder(
    corpus: Path, script: Script, device: Device, lossless: bool, checks: Checks | None
) -> Iterator[str]:
    """Run the recorder until its window closes, and then yield the lines of a summary."""
    with recorder(corpus, script, device, lossless, checks) as window:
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

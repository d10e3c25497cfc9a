"""Photograph the real windows on the simulated Kinect: python docs/screenshots.py FOLDER WIDTH HEIGHT"""

import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from PyQt6.QtTest import QTest

from avir_collect.capture import Capture
from avir_collect.checking.client import Checker
from avir_collect.devices.simulated import SimulatedKinect
from avir_collect.review.loader import PreviewLoader
from avir_collect.review.state import Review
from avir_collect.ui.reviewer import ReviewWindow
from avir_collect.ui.theme import styled_application
from avir_collect.ui.window import RecorderWindow
from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.pipelines.options import find_model
from avir_prep.pipelines.settings import Settings
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.runtime.cache import Cache
from avir_prep.simulate.performance import drawn_performance
from avir_protocols.protocol import load_protocol
from avir_protocols.script import load_script


def photograph(name, widget):
    widget.resize(int(sys.argv[2]), int(sys.argv[3]))
    QTest.qWait(450)
    widget.grab().save(str(Path(sys.argv[1], f"{name}.png")))


def take(page):
    page.act("press")
    QTest.qWait(1500)
    page.act("press")
    QTest.qWait(1500)


def recorder(store):
    device = SimulatedKinect(drawn_performance())
    with (
        closing(Checker(device, find_model(), load_thresholds())) as checker,
        closing(Capture(device)) as capture,
        closing(RecorderWindow(store, load_script("avir"), capture, checker=checker)) as window,
    ):
        window.show()
        window.enrolment.consent.click()
        photograph("enrol", window)
        window.enrolment.enrol.click()
        QTest.qWait(1000)
        page = window.page
        page.act("press")
        take(page)
        take(page)
        page.act("skip")
        take(page)
        page.session.go_to(50)
        photograph("lighting", window)
        page.session.go_to(15)
        photograph("operator", window)
        page.act("press")
        photograph("speaker", window.speaker_window)


def reviewer(store):
    settings = Settings.for_checking(find_model(), 30, Cache(None), load_thresholds())
    review = Review(store.root, load_protocol("avir"), None, Cache(None))
    with closing(PreviewLoader(settings)) as loader, closing(ReviewWindow(review, loader)) as window:
        window.show()
        while not window.player.showing:
            QTest.qWait(100)
        window.notice.say("")  # It names this machine's folder.
        photograph("review", window)


if __name__ == "__main__":
    application = styled_application()
    with TemporaryDirectory() as scratch:
        corpus = Store.for_recording(Path(scratch, "corpus"), simulated=True)
        for speaker in "s01", "s02", "s03":
            corpus.enrol(Speaker(speaker, Consent(True)))
        recorder(corpus)
        reviewer(corpus)

"""Photograph the real windows on the simulated Kinect: python docs/screenshots.py FOLDER WIDTH HEIGHT"""

import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from PyQt6.QtTest import QTest

from avir_collect.capture import Capture
from avir_collect.devices.simulated import SimulatedKinect
from avir_collect.ui.theme import styled_application
from avir_collect.ui.window import RecorderWindow
from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.simulate.performance import drawn_performance
from avir_protocols.script import load_script

folder, size = Path(sys.argv[1]), (int(sys.argv[2]), int(sys.argv[3]))
application, device = styled_application(), SimulatedKinect(drawn_performance())
photographs = {}


def photograph(name, widget):
    widget.resize(*size)
    QTest.qWait(450)
    photographs[name] = widget.grab()


def take():
    window.page.act("press")
    QTest.qWait(500)
    window.page.act("press")
    QTest.qWait(450)


with TemporaryDirectory() as scratch, closing(Capture(device)) as capture:
    store = Store.for_recording(Path(scratch, "corpus"), simulated=True)
    for name in "s01", "s02", "s03":
        store.enrol(Speaker(name, Consent(True)))
    with closing(RecorderWindow(store, load_script("avir"), capture)) as window:
        window.show()
        window.enrolment.consent.click()
        photograph("enrol", window)
        window.enrolment.enrol.click()
        photograph("lighting", window)
        photograph("speaker-lighting", window.speaker_window)
        window.page.act("press")
        take()
        take()
        window.page.act("skip")
        take()
        window.page.session.go_to(15)
        window.page.act("press")
        photograph("operator", window)
        photograph("speaker", window.speaker_window)
        device.faults.unplugged = True
        QTest.qWait(1200)
        photograph("unplugged", window)
for name, picture in photographs.items():
    picture.save(str(folder / f"{name}.png"))

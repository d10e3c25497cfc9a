"""Photograph the real windows on the simulated Kinect: python docs/screenshots.py FOLDER GRID-SPEAKER

The face is drawn. Its voice is that of the GRID speaker whose folder is named, so that the checks hear words.
"""

import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace
from PyQt6.QtTest import QTest

from avir_collect.capture import Capture
from avir_collect.checking.client import Checker
from avir_collect.device_choice import DeviceChoice
from avir_collect.devices.simulated import SimulatedKinect
from avir_collect.review.loader import PreviewLoader
from avir_collect.review.state import Review
from avir_collect.ui.reviewer import ReviewWindow
from avir_collect.ui.setup import SetupWindow
from avir_collect.ui.theme import styled_application
from avir_collect.ui.window import RecorderWindow
from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.pipelines.resources import find_model
from avir_prep.pipelines.settings import Settings
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.runtime.cache import Cache
from avir_prep.simulate.face import APPEARANCES, Pose, portrait
from avir_prep.simulate.performance import Performance, video_performance
from avir_protocols.protocol import load_protocol
from avir_protocols.script import Field, load_script

SIZE = 1366, 768
TAKES = 6


def photograph(name, widget):
    widget.resize(*SIZE)
    QTest.qWait(450)
    widget.grab().save(str(Path(sys.argv[1], f"{name}.png")))


def dubbed(video, look=0):
    """Give a drawn face that opens its mouth to the video's sound."""
    audio = video_performance(video).audio
    levels = np.array([part.std() for part in np.array_split(audio, round(len(audio) / 16000 * 30))])
    gaps = np.convolve(np.sqrt(levels / levels.max()), np.hanning(5) / 2, "same")
    poses = (Pose(300 + 225j + 2 * np.exp(0.3j * n), 140, gap) for n, gap in enumerate(gaps))
    return Performance([portrait((600, 480), pose, APPEARANCES[look]) for pose in poses], audio / 2)


def take(page, device, video):
    """Record one sentence. The simulated Kinect renders one performance, so another is put in its place."""
    other = SimulatedKinect(dubbed(video), colour_scale=2 / 3)
    for name, frames in other.frames.items():
        device.frames[name][:] = frames
    device._audio = other._audio
    QTest.qWait(1500)
    device.rewind()
    QTest.qWait(380)
    page.act("press")
    QTest.qWait(2200)
    page.act("press")
    QTest.qWait(2000)


def set_up(store):
    with closing(SetupWindow(store.root, DeviceChoice("simulated"))) as window:
        window.show()
        QTest.qWait(5000)
        photograph("setup", window)
        window.choose("device", "webcam")
        photograph("setup-missing", window)


def recorder(store, videos):
    usual = load_script("avir")
    texts = [video.with_suffix(".align").read_text().split()[2::3] for video in videos]
    said = [" ".join(word for word in words if word not in ("sil", "sp")).capitalize() for words in texts]
    sets = [replace(usual.sets[0], prompts=said + usual.sets[0].prompts[len(said) :]), *usual.sets[1:]]
    fields = [Field("Age band", ["18-29", "30-49", "50+"]), Field("First language")]
    script = replace(usual, sets=sets, fields=fields, rotate_lighting=False)
    device = SimulatedKinect(dubbed(videos[0]), colour_scale=2 / 3)
    with (
        closing(Checker(device, find_model(), load_thresholds())) as checker,
        closing(Capture(device)) as capture,
        closing(RecorderWindow(store, script, capture, checker=checker)) as window,
    ):
        window.show()
        window.enrolment.consent.click()
        window.enrolment.first_lighting.setCurrentIndex([own.id for own in script.lighting].index("even"))
        photograph("enrol", window)
        window.enrolment.enrol.click()
        photograph("lighting", window)
        page = window.page
        page.act("press")
        for video in videos:
            take(page, device, video)
        photograph("operator", window)
        page.act("press")
        photograph("speaker", window.speaker_window)
        device.faults.unplugged = True
        QTest.qWait(1500)
        device.faults.unplugged = False
        QTest.qWait(1000)
        photograph("interrupted", window)


def reviewer(store):
    settings = Settings.for_checking(find_model(), 30, Cache(None), load_thresholds())
    review = Review(store.root, load_protocol("avir"), None, Cache(None))
    with closing(PreviewLoader(settings)) as loader, closing(ReviewWindow(review, loader)) as window:
        window.show()
        window.list.chosen.emit(1)
        window.buttons["A"].click()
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
        set_up(corpus)
        recorder(corpus, sorted(Path(sys.argv[2]).glob("*.mpg"))[:TAKES])
        reviewer(corpus)

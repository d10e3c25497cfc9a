"""A recorder's parts, put together for a test."""

import time
from contextlib import closing, contextmanager
from functools import cache

from avir_collect.capture import Capture
from avir_collect.devices.simulated import SimulatedKinect
from avir_collect.session import Session, State
from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.simulate.performance import drawn_performance
from avir_protocols.script import Lighting, PromptSet, Script

SCRIPT = Script(
    "trial",
    [PromptSet("words", ["Bin <b>blue</b>", "1 2 3 4 5 6 7"])],
    [Lighting("low", "Low", "Dim the lamps."), Lighting("even"), Lighting("side")],
)
performance = cache(drawn_performance)


def small_kinect(faults=None, shown=None):
    device = SimulatedKinect(shown or performance(0.5), faults, colour_scale=1 / 3)
    device.warm_up_s = 0.3
    return device


def wait_for(condition, poll=lambda: None, seconds=15):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
        poll()


@contextmanager
def session_on(root, device, script=SCRIPT, lossless=False, checker=None):
    """Ready to record."""
    store = Store.for_recording(root, simulated=device.simulated)
    if not store.speaker_ids():
        store.enrol(Speaker("p1", Consent(True)))
    with (
        closing(Capture(device)) as capture,
        closing(Session(store, script, "p1", capture, lossless, checker)) as session,
    ):
        wait_for(lambda: not session.obstacle())
        session.press()
        assert session.state is State.READY
        yield session


def speak(session, seconds=0.45):
    session.press()
    assert session.state is State.RECORDING
    wait_for(lambda: not session.recording or session.recording.elapsed_s > seconds, session.poll)


def saved(session):
    wait_for(lambda: not session.recording and not session.is_saving, session.poll)
    return session.finished[-1]


def record(session, seconds=0.45):
    speak(session, seconds)
    session.press()
    return saved(session)

"""The Kinect driver, against stand-in COM objects. CI runs this under Windows Python in Wine."""

import sys
from contextlib import closing

import av
import numpy as np
import pytest

from avir_collect.devices import kinect
from avir_prep.errors import AvirError
from studio import record, saved, session_on, speak, wait_for

pytestmark = pytest.mark.skipif(
    sys.platform != "win32", reason="needs Windows COM; .ci/windows runs it in Wine"
)


@pytest.fixture
def world(monkeypatch):
    import kinect_stand_in

    kinect_stand_in.reset()
    monkeypatch.setattr(kinect.Kinect, "warm_up_s", 0.4)
    monkeypatch.setattr(kinect, "_APPEARS_WITHIN_S", 0.2)
    return kinect_stand_in.world


def test_every_stream_arrives_once_with_its_device_time(world):
    samples = []
    with closing(kinect.Kinect()) as device:
        device.start(samples.append)
        wait_for(lambda: len(samples) > 200 or device.last_error)
    assert (device.last_error, world.held, world.pending > 0) == ("", set(), True)
    streams = {name: [sample for sample in samples if sample.stream == name] for name in device.streams}
    for stream in streams.values():
        steps = np.diff([sample.time_s for sample in stream]) / stream[0].period_s
        assert (len(stream) > 15, steps.min() > 0.99, np.median(steps) < 1.01) == (True, True, True)
    assert streams["rgb"][0].data.shape == (1080, 1920, 2)
    assert (streams["rgb"][0].data == 128).all()
    for name, base in ("ir", 40_000), ("depth", 500):
        assert all((s.data == base + round(s.time_s / 0.0333333) % 1000).all() for s in streams[name])
    assert all(np.allclose(s.data, round(s.time_s / 0.016) % 100 / 100) for s in streams["audio"])


def test_dim_light_and_lost_sound_are_counted(world, tmp_path):
    world.dim, world.lost_sub_frames = True, [3]
    with session_on(tmp_path, kinect.Kinect()) as session:
        take = record(session, 1)
    colour, infrared, audio = (take.streams[name] for name in ("rgb", "ir", "audio"))
    assert (take.status, take.simulated, colour.slow) == ("complete", False, colour.count)
    assert infrared.count > 1.6 * colour.count
    assert audio.count + audio.dropped == round((audio.last_s - audio.first_s) / 0.016) + 1
    assert audio.dropped >= (audio.count + audio.dropped) // 10
    with av.open(session.store.folder_of(take) / "ir.nut") as container:
        assert next(container.decode()).to_ndarray().min() >= 40_000


def test_unplugging_interrupts_the_take_and_replugging_resumes(world, tmp_path):
    with session_on(tmp_path, kinect.Kinect()) as session:
        speak(session)
        world.plugged_in = False
        assert saved(session).status == "interrupted"
        assert "power supply" in session.notice.text
        world.plugged_in = True
        wait_for(lambda: not session.obstacle())
        session.redo()
        assert record(session).status == "complete"


def test_an_absent_sensor_is_an_error(world):
    world.plugged_in = False
    with pytest.raises(AvirError, match="No Kinect v2 was found"):
        kinect.Kinect()

"""Takes on the simulated Kinect, with no window."""

import csv
import errno
import os
import shutil
import subprocess
import threading
import time
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from avir_collect import recording
from avir_collect.capture import PRE_ROLL_S
from avir_collect.device_choice import DeviceChoice
from avir_collect.devices.kinect import Kinect
from avir_collect.devices.simulated import Faults
from avir_collect.doctor import examine
from avir_collect.progress import Mark, Progress
from avir_collect.session import TAIL_S, State
from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store, stream_path
from avir_prep.errors import AvirError
from avir_prep.media import recording as media
from avir_prep.media.audio import read_audio
from avir_prep.media.raw import AudioFormat, Sample, VideoFormat
from avir_prep.media.timing import resample
from avir_prep.media.video import read_frames
from avir_prep.runtime.files import file_digest
from avir_protocols.script import PromptSet, load_script
from helpers import collect, prep_command
from studio import SCRIPT, record, saved, session_on, small_kinect, speak, wait_for

pytestmark = pytest.mark.realtime


def frames_of(path, layout=None):
    with av.open(path) as container:
        return [frame.to_ndarray(format=layout) for frame in container.decode(video=0)]


def table_of(path):
    with path.with_suffix(".csv").open() as file:
        return [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(file)]


def digests(folder):
    return {path.name: file_digest(path) for path in folder.iterdir()}


@pytest.mark.parametrize("lossless", [False, True])
def test_a_take_reads_back_as_it_was_delivered(tmp_path, lossless):
    device = small_kinect()
    with session_on(tmp_path, device, lossless=lossless) as session:
        take = record(session, 0.5)
        folder = session.store.folder_of(take)
    assert (take.status, take.simulated, take.mirrored) == ("complete", True, True)
    assert take.streams["ir"].last_s > PRE_ROLL_S + 0.5 + TAIL_S - 0.1
    for stream in "ir", "depth":
        delivered = {frame.tobytes() for frame in device.frames[stream]}
        stored = frames_of(stream_path(folder, stream))
        assert len(stored) == take.streams[stream].count == len(table_of(stream_path(folder, stream)))
        assert all(frame.tobytes() in delivered for frame in stored)
    for frame in frames_of(stream_path(folder, "rgb"), "yuyv422")[::5]:
        assert max(cv2.PSNR(frame, original) for original in device.frames["rgb"]) > (100 if lossless else 42)
    offset_s = table_of(folder / "rgb")[5]["time_s"] - table_of(folder / "ir")[5]["time_s"]
    assert offset_s % (1 / 30) == pytest.approx(0.00625, abs=1e-4)


def test_slow_colour_keeps_every_ir_frame_and_tells_the_operator(tmp_path):
    with session_on(tmp_path, small_kinect(Faults(colour_at_15_fps=True))) as session:
        colour, infrared = (record(session, 0.8).streams[name] for name in ("rgb", "ir"))
        notice = session.notice
    assert colour.slow == colour.count
    assert infrared.count + infrared.dropped == round((infrared.last_s - infrared.first_s) * 30) + 1
    assert infrared.count > 1.6 * colour.count
    assert notice.level == "warning"
    assert "dim light" in notice.text


def test_drops_are_counted_shown_and_never_closed_up(tmp_path):
    with session_on(tmp_path, small_kinect(Faults(dropped_frames=0.15, lost_audio=0.15))) as session:
        take = record(session, 1)
        assert (session.progress.marks[0], "Dropped" in session.notice.text) == (Mark.WARNED, True)
    for stream, period_s in ("rgb", 1 / 30), ("ir", 1 / 30), ("audio", 0.016):
        counts = take.streams[stream]
        assert counts.dropped > 0
        assert counts.count + counts.dropped == round((counts.last_s - counts.first_s) / period_s) + 1
    times = [frame.time_s for frame in read_frames(session.store.folder_of(take) / "rgb.mkv")]
    assert sum(np.rint(np.diff(times) * 30) - 1) == take.streams["rgb"].dropped


@pytest.mark.parametrize(("drift", "lost"), [(0.001, 0), (0, 0.1), (-0.001, 0.1)])
def test_the_last_beep_of_two_minutes_stays_with_its_flash(tmp_path, drift, lost):
    """Uncorrected, the drift would be 120 ms."""
    video = media.StreamFile(tmp_path / "rgb.mkv", VideoFormat("bgr24", 16, 16, 30))
    for index in range(3600):
        pixels = np.full((16, 16, 3), 255 * (index >= 3570), np.uint8)
        video.write(Sample("rgb", 0, 1 / 30, pixels), 0.02 + index / 30, 0, 0)
    video.close()
    sound, random = media.StreamFile(tmp_path / "audio.mka", AudioFormat(16000)), np.random.default_rng(3)
    for instants in np.arange(7500 * 256).reshape(-1, 256) / (16000 * (1 + drift)):
        if random.random() >= lost:
            sound.write(Sample("audio", 0, 0.016, np.float32(instants >= 119.02) / 2), instants[0], 0, 0)
    sound.close()

    frames = list(resample(read_frames(tmp_path / "rgb.mkv"), 30))
    flash = next(index for index, frame in enumerate(frames) if frame.picture.luma.pixels[0, 0] > 128)
    audio = np.concatenate(
        [block for block, _ in read_audio(tmp_path / "audio.mka", frames[0].time_s, 1920000)]
    )
    assert abs(np.argmax(audio > 8000) / 16000 - flash / 30) < 1 / 30


def unplug(session, monkeypatch):
    session.capture.device.faults.unplugged = True


def unplug_and_stop(session, monkeypatch):
    unplug(session, monkeypatch)
    time.sleep(0.1)
    session.press()


def fill_the_disk(session, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    for lane in session.recording._lanes.values():
        lane._file._media._file = SimpleNamespace(closed=False, write=full, seek=full, tell=full)
    monkeypatch.setattr(recording, "write_record", full)


def run_low_on_disk(session, monkeypatch):
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**8))


def close_the_window(session, monkeypatch):
    session.close()


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (unplug, "Plug it in again"),
        (unplug_and_stop, "Check the sensor's cables"),
        (fill_the_disk, "Free some space"),
        (run_low_on_disk, "Free some space"),
        (close_the_window, "window was closed"),
    ],
)
def test_a_fault_salvages_the_take_and_spares_the_earlier_one(tmp_path, monkeypatch, fault, advice):
    with session_on(tmp_path, small_kinect()) as session:
        earlier = session.store.folder_of(record(session))
        before = digests(earlier)
        speak(session)
        fault(session, monkeypatch)
        take = saved(session)
        assert (session.cursor, session.progress.marks[:2]) == (1, [Mark.SAVED, Mark.INTERRUPTED])
        assert advice in session.notice.text
    assert [take.status for take in Store(tmp_path).takes("p1")] == ["complete", "interrupted"]
    assert len(frames_of(session.store.folder_of(take) / "rgb.mkv")) > 12
    assert digests(earlier) == before


def test_recording_goes_on_once_the_sensor_is_back(tmp_path):
    device = small_kinect()
    with session_on(tmp_path, device) as session:
        device.faults.unplugged = True
        wait_for(lambda: "Nothing is coming" in session.obstacle())
        session.press()
        assert session.state is State.READY
        device.faults.unplugged = False
        wait_for(lambda: not session.obstacle())
        assert record(session).status == "complete"


@pytest.mark.parametrize("spoken_s", [0.5, 3.5])
@pytest.mark.slow
def test_an_encoder_that_stalls_for_three_seconds_loses_nothing(tmp_path, monkeypatch, spoken_s):
    stalled, write = set(), media.StreamFile.write

    def stalling(self, sample, time_s, *rest):
        if time_s > 0.4 and sample.stream not in stalled:
            stalled.add(sample.stream)
            time.sleep(3.2)
        write(self, sample, time_s, *rest)

    monkeypatch.setattr(media.StreamFile, "write", stalling)
    with session_on(tmp_path, small_kinect()) as session:
        take = record(session, spoken_s)
        dropped_by_the_sensor = session.capture.dropped("rgb")
    colour = take.streams["rgb"]
    assert (take.status, len(stalled)) == ("complete", 4)
    assert colour.dropped <= dropped_by_the_sensor
    assert colour.last_s > spoken_s + PRE_ROLL_S
    stored = frames_of(session.store.folder_of(take) / "rgb.mkv")
    assert len(stored) + colour.dropped == round((colour.last_s - colour.first_s) * 30) + 1


def test_a_take_that_ends_during_a_sync_is_whole(tmp_path, monkeypatch):
    fsync = os.fsync

    def slow(descriptor):
        time.sleep(0.6 * (threading.current_thread().name.endswith("(_sync_then_save)") and not is_over))
        fsync(descriptor)

    is_over = False
    monkeypatch.setattr(os, "fsync", slow)
    with session_on(tmp_path, small_kinect()) as session:
        speak(session)
        session.press()
        wait_for(lambda: not session.recording, session.poll)
        is_over = True
        assert saved(session).status == "complete"


def test_a_stalled_encoder_interrupts_the_take_and_cannot_change_it_later(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "_LONGEST_BACKLOG_S", 0.5)
    monkeypatch.setattr(recording, "_STALL_S", 0.3)
    awake, write = threading.Event(), media.StreamFile.write

    def stalling(self, sample, time_s, *rest):
        if sample.stream == "rgb" and time_s > 0.6:
            awake.wait()
        write(self, sample, time_s, *rest)

    monkeypatch.setattr(media.StreamFile, "write", stalling)
    with session_on(tmp_path, small_kinect()) as session:
        speak(session, 10)
        folder = session.store.folder_of(saved(session))
        assert "colour encoder fell behind" in session.notice.text
        before = digests(folder)
        awake.set()
        session.redo()
        assert record(session).attempt == 2
    assert digests(folder) == before
    assert len(frames_of(folder / "rgb.mkv")) > 10


def test_a_killed_recorder_loses_no_take(tmp_path):
    command = prep_command("rehearse", tmp_path, "--takes", 9, "--seconds", 1.5, program="avir_collect")
    with subprocess.Popen(command) as process:
        wait_for(
            lambda: any(t.stat().st_size > 800 for t in tmp_path.glob(".staging/*/*02*/rgb.csv")), seconds=60
        )
        process.kill()
    store = Store(tmp_path)
    (salvaged,) = store.salvage_all()
    assert [take.status for take in store.takes("s01")] == ["complete", "interrupted"]
    for stream in "rgb", "ir", "depth":
        path = stream_path(store.folder_of(salvaged), stream)
        with av.open(path) as container:
            assert sum(bool(packet.size) for packet in container.demux()) >= len(table_of(path)) - 2 > 5


def test_a_script_cannot_change_under_recorded_prompts(tmp_path):
    with session_on(tmp_path, small_kinect()) as session:
        record(session)
    edited = replace(SCRIPT, sets=[PromptSet("words", ["A new first prompt", "Bin blue"])])
    with pytest.raises(AvirError, match="recorded words-01 as"), session_on(tmp_path, small_kinect(), edited):
        pass


@pytest.mark.slow
def test_rehearse_reports_on_its_takes(tmp_path):
    output = collect("rehearse", tmp_path, "--takes", 2, "--seconds", 1.2, "--fault", "drops")
    assert "Saved 2 simulated takes as speaker s01" in output
    assert "NOT READY" in output


def test_each_speaker_has_their_own_order_and_keeps_it(tmp_path):
    store = Store.for_recording(tmp_path, simulated=True)
    script = replace(load_script("avir"), shuffle_seed=7)

    def order(name, script=script):
        return [slot.prompt.id for slot in Progress(store, script, Speaker(name, Consent(True))).slots[:50]]

    assert order("p1") == order("p1") != order("p2")
    assert order("p1") != order("p1", replace(script, shuffle_seed=8))
    assert sorted(order("p1")) == sorted(order("p1", load_script("avir")))


def test_doctor_knows_the_kinects_restart_loop(monkeypatch, tmp_path):
    device = small_kinect()
    device.restart_advice = Kinect.restart_advice
    monkeypatch.setattr(DeviceChoice, "open", lambda _: device)
    diagnoses = examine(DeviceChoice(), tmp_path, False)
    next(own for own in diagnoses if own.topic == "sensor")
    for delay_s, unplugged in (1.2, True), (2.4, False):
        threading.Timer(delay_s, setattr, (device.faults, "unplugged", unplugged)).start()
    verdict, topic, text = next(diagnoses)
    diagnoses.close()
    assert (verdict, topic) == ("FAIL", "restarts")
    assert all(cause in text for cause in ("Audio enhancements", "unmute", "Remote Desktop"))


def test_doctor_reports_a_missing_kinect(tmp_path):
    collect("doctor", "--corpus", tmp_path, "--report", tmp_path / "report.txt", status=1)
    report = (tmp_path / "report.txt").read_text("utf-8")
    assert all(part in report for part in ("FAIL  sensor", "encoders", "disk speed", "Python 3"))
    assert str(tmp_path) not in report

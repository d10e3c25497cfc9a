"""A microphone's delay is measured from the sitting's speech, and corrected."""

import numpy as np
import pytest
from msgspec.structs import replace

from avir_landmarks.rig import Rig
from avir_prep.corpus.records import Consent, Speaker, StreamCounts, TakeRecord, write_record
from avir_prep.corpus.sensor import SensorProfile
from avir_prep.corpus.store import TAKE_RECORD, Store, stream_path
from avir_prep.media.raw import AudioFormat, Sample, VideoFormat
from avir_prep.media.recording import StreamFile
from avir_prep.simulate.performance import video_performance
from avir_protocols.script import Prompt
from helpers import build, clips_of


def write_webcam_take(store, name, shown, delay_s):
    sensor = SensorProfile("webcam", shown.size, Rig.guessed(shown.size[0], (0, 0)), sound_path="desk")
    prompt = Prompt(name, "set", "eins", "eins", "de")
    take = TakeRecord("p1", "even", prompt, 1, "webcam", True, False, "complete", "", sensor=sensor)
    staged = store.stage(take)
    video = StreamFile(stream_path(staged, "rgb"), VideoFormat("rgb24", *shown.size, 30))
    for index, picture in enumerate(shown.pictures):
        video.write(Sample("rgb", 0, 1 / 30, np.ascontiguousarray(picture)), index / 30, 0, 0)
    sound = StreamFile(stream_path(staged, "audio"), AudioFormat(16000))
    late = np.roll(shown.audio, round(delay_s * 16000))
    for start in range(0, len(late), 320):
        sound.write(Sample("audio", 0, 0.02, late[start : start + 320]), start / 16000, 0, 0)
    for file in video, sound:
        file.close()
    write_record(
        staged / TAKE_RECORD, replace(take, streams={"rgb": StreamCounts(), "audio": StreamCounts()})
    )
    store.publish(staged, take)


@pytest.mark.parametrize("delay_s", [0.12, -0.25])
def test_the_built_sound_is_within_a_frame_of_the_lips(data, tmp_path, delay_s):
    store, truth = Store.for_recording(tmp_path / "corpus", simulated=True), {}
    store.enrol(Speaker("p1", Consent(True)))
    for video in sorted(data.glob("grid-more/s2/*.mp*"))[:7]:
        shown = video_performance(video)
        write_webcam_take(store, video.stem, shown, delay_s)
        truth[f"p1/even/{video.stem}"] = shown.audio
    assert "was put in step" in build(store.root, tmp_path / "out")
    clips = clips_of(tmp_path / "out")
    assert clips.keys() == truth.keys()
    for name, clip in clips.items():
        spectra = np.fft.rfft(clip.audio, 2**17) * np.fft.rfft(truth[name], 2**17).conj()
        lag = (np.fft.irfft(spectra).argmax() + 2**16) % 2**17 - 2**16
        assert abs(lag / 16000) < 1 / 30
        assert float(clip.attributes["sound_delay_s"]) == pytest.approx(delay_s - lag / 16000, abs=0.005)
        assert "unequal_length" not in [finding.code for finding in clip.findings]

"""Measure and judge takes from a few frames a second. This runs in the checking process."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from avir_collect.checking.messages import SAMPLES_A_SECOND, Begin, End, Setup
from avir_landmarks.face_model import load_model
from avir_landmarks.infrared import white_level
from avir_landmarks.shape import eye_distance
from avir_landmarks.track import Face, Scene
from avir_landmarks.transfer import Transfer
from avir_prep.corpus import PICTURES, to_samples
from avir_prep.media.raw import AudioFormat, VideoFormat
from avir_prep.media.stills import Stills
from avir_prep.media.streams import FrameSet, Streams
from avir_prep.quality.findings import Finding
from avir_prep.quality.measuring.take_meter import TakeMeter
from avir_prep.quality.rules import judge
from avir_prep.quality.rules.words import with_words_checked
from avir_prep.speech.recogniser import is_installed, recogniser_for
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.tracking import follow


def serve(connection: Any, setup: Setup) -> None:
    """Answer each take with its findings, or with None, until the recorder closes the connection."""
    load_model(setup.model)  # Now, so that the first take does not wait for it.
    if is_installed():
        recogniser_for(())
    with suppress(EOFError, OSError):
        while True:
            connection.send(_Take(connection, setup, connection.recv()).findings())


class _Take:
    def __init__(self, connection: Any, setup: Setup, begin: Begin) -> None:
        self._connection, self._setup, self._begin = connection, setup, begin
        self._streams = Streams([name for name in PICTURES if name in setup.streams])
        colour, sound = setup.streams["rgb"], setup.streams["audio"]
        assert isinstance(colour, VideoFormat) and isinstance(sound, AudioFormat)
        self._colour, self._sound, self._end = colour, sound, End({}, [])
        self._number: int | None = None

    def findings(self) -> list[Finding] | None:
        setup, streams = self._setup, self._streams
        meter, tracking = (
            TakeMeter(streams, SAMPLES_A_SECOND),
            TrackingSettings(setup.model, SAMPLES_A_SECOND),
        )
        # No crop is cut here, so a typical calibration will do.
        transfer = Transfer(usual) if (usual := setup.profile.usual_calibration) else None
        for _ in meter.video.watch(follow(self._frame_sets(), streams, tracking, transfer, self._seated)):
            pass  # The meter measures the frames as they go by.
        if not (self._end.frame_times_s and meter.video.times_s):
            return None
        streams.frame_times_s, start_s = self._end.frame_times_s, meter.video.origin_s
        frames = (self._sound.frame(sample.data, sample.time_s) for sample in self._end.sound)
        count = to_samples(streams.frame_times_s["rgb"][-1] - start_s)
        blocks = [block for block, _ in streams.lay_out(frames, start_s, count)]
        samples = np.concatenate([np.zeros(0, np.int16), *blocks])
        meter.audio.hear(samples)
        result = judge(meter.measurements(), self._begin.lighting, True, setup.limits)
        return with_words_checked(result, samples, self._begin.text, (), setup.limits).findings

    def _seated(self, scene: Scene) -> Face | None:
        """Keep to the nearest face. Too few frames come here to tell a speaker by, and no crop is cut."""
        if self._number is None and scene:
            self._number = max(scene, key=lambda number: eye_distance(scene[number].points))
        return None if self._number is None else scene.get(self._number)

    def _frame_sets(self) -> Iterator[FrameSet]:
        stills = Stills(self._colour.width, self._setup.profile.mirrored)
        while not isinstance(message := self._connection.recv(), End):
            if "ir" in message.pictures and self._setup.profile.ir_bits == 16:
                self._streams.white = self._streams.white or white_level(message.pictures["ir"])
            frames = {name: stills.frame(pixels, message.time_s) for name, pixels in message.pictures.items()}
            yield FrameSet(message.time_s, frames)
        self._end = message

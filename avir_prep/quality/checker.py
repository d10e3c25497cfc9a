"""Put a take through every check but that of its words."""

from collections.abc import Iterator

import numpy as np

from avir_prep.media.take_reader import Streams
from avir_prep.quality.findings import CheckResult, Finding, found
from avir_prep.quality.rules import face, picture, timing
from avir_prep.quality.rules.sound import AudioMeter
from avir_prep.quality.signals import middle
from avir_prep.quality.thresholds import Thresholds
from avir_prep.quality.video_meter import FaceCounter, VideoMeter
from avir_prep.vision.pairing import Sightings

_LEAST_FPS_FOR_LIPS = 14
_USUAL_FRAME_S = 0.04


class QualityChecker:
    """Pass the take's frames through `watcher` and its sound to `listener`; then ask for the `inspection`."""

    def __init__(
        self,
        pictures: Streams,
        fps: float,
        lighting: str,
        limits: Thresholds,
        census: FaceCounter | None = None,
    ) -> None:
        self.video, self.audio_meter = VideoMeter(pictures, census), AudioMeter()
        self._pictures, self._fps, self._limits, self._is_dim = pictures, fps, limits, limits.is_dim(lighting)

    @property
    def seconds(self) -> float:
        return self.video.times_s[-1] + 1 / self._fps

    def inspection(self, sightings: Sightings) -> CheckResult:
        video, audio_meter = self.video, self.audio_meter
        track = face.FaceTrack(video) if any(points is not None for points in video.points) else None
        measures = {
            "seconds": self.seconds,
            "eye_distance_px": middle(track.first_eye_distances) if track else None,
            "brightness": middle(np.array(video.exposures["rgb"]))[1] if "rgb" in video.streams else None,
            "speech_dbfs": audio_meter.speech_db if audio_meter.has_sound else None,
            "snr_db": audio_meter.speech_db - audio_meter.floor_db if audio_meter.has_sound else None,
        }
        rounded = {
            name: round(float(value), 1 + (name == "seconds"))
            for name, value in measures.items()
            if value is not None
        }
        findings = [*self._of_pictures(track), *self._of_faces(sightings), *self._of_time()]
        return CheckResult([], video.streams, rounded).plus(findings, self._limits.ignore)

    def _of_pictures(self, track: face.FaceTrack | None) -> Iterator[Finding]:
        video, fps, limits = self.video, self._fps, self._limits
        yield from face.missing_mouth(video, fps, limits)
        yield from picture.integrity(video, fps, self._is_dim, limits)
        yield from picture.exposure(video, self._is_dim, limits)
        if not track:
            return
        yield from face.pose(track, video.sizes[0], fps, limits)
        stream = video.streams[track.place]
        if looks := [
            look for look in video.looks if look.stream == stream and video.points[look.number] is not None
        ]:
            yield from face.partly_covered(looks, limits)
            # Beside colour, IR has too few pixels on the face to judge focus by.
            yield from picture.focus(looks, limits) if track.place == 0 else ()
        is_unbroken = len(track.times_s) > 0.85 * len(video.times_s)
        if self.audio_meter.has_speech and fps >= _LEAST_FPS_FOR_LIPS and is_unbroken:
            yield from timing.lip_sync(track.times_s, track.upright[:, 48:60], self.audio_meter, fps, limits)

    def _of_faces(self, sightings: Sightings) -> Iterator[Finding]:
        crowded = [(time_s, faces) for time_s, faces in self.video.face_counts if faces > 1]
        crowded += [] if sightings.other_face_s is None else [(sightings.other_face_s, 2)]
        if crowded:
            times_s, counts = zip(*crowded, strict=True)
            span = min(times_s), min(max(times_s) + 1, self.seconds)
            yield found("second_face", span, max(counts), "there is more than one face")
        if (time_s := sightings.abrupt_change_s) is not None:
            yield found("face_changes", (time_s, time_s + 1 / self._fps), 1, "the face changes abruptly")

    def _of_time(self) -> Iterator[Finding]:
        pictures, limits, origin_s = self._pictures, self._limits, self.video.origin_s
        for stream in pictures.streams:
            times_s = np.array(pictures.frame_times_s[stream]) - origin_s
            yield from timing.cadence(stream, times_s, self._is_dim and stream == "rgb", limits)
        if not (self.audio_meter.has_sound and pictures.sound_span_s):
            yield found("no_sound", (0, self.seconds), 0, "it has no sound")
            return
        sound_s = pictures.sound_span_s[0] - origin_s, pictures.sound_span_s[1] - origin_s
        starts_s, ends_s = zip(
            *((pictures.frame_times_s[name][end] - origin_s for end in (0, -1)) for name in pictures.streams),
            strict=True,
        )
        yield from timing.overlap(sound_s, (min(starts_s), max(ends_s) + _USUAL_FRAME_S), limits)
        yield from self.audio_meter.findings(sound_s, limits)

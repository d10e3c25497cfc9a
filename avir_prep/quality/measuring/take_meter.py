"""Gather the measurements of a take's pictures and sound."""

import numpy as np

from avir_prep.media.streams import Streams
from avir_prep.quality.measurements import Measurements, SoundMeasurements, StreamMeasurements
from avir_prep.quality.measuring.audio_meter import AudioMeter, SoundLevels
from avir_prep.quality.measuring.face import FaceTrack, measure_face, measure_gaps
from avir_prep.quality.measuring.lips import measure_lips
from avir_prep.quality.measuring.video_meter import VideoMeter


class TakeMeter:
    """Pass the take's frames through `video` and its sound to `audio`, then ask for the `measurements`."""

    def __init__(self, streams: Streams, fps: float) -> None:
        self.video, self.audio = VideoMeter(streams), AudioMeter()
        self._streams, self._fps = streams, fps

    def measurements(self, speaker_doubt: str = "") -> Measurements:
        """Sum up what has passed."""
        video, fps, sound = self.video, self._fps, self._sound()
        has_face = np.array([points is not None for points in video.points])
        face, lips = None, None
        if has_face.any():
            track = FaceTrack(video)
            face = measure_face(video, track, fps)
            if sound and has_face.mean() > 0.85 and (levels := SoundLevels(sound.steps)).has_speech:
                lips = measure_lips(track.times_s, track.points, levels, fps)
        return Measurements(
            fps=fps,
            times_s=np.array(video.times_s),
            has_face=has_face,
            gaps=measure_gaps(video, has_face, fps),
            streams=[self._stream(place, name) for place, name in enumerate(video.streams)],
            face_counts=np.array(video.face_counts, np.uint8),
            speaker_doubt=speaker_doubt,
            cuts_s=[video.times_s[number] for number in video.cuts()],
            face=face,
            lips=lips,
            sound=sound,
        )

    def _stream(self, place: int, name: str) -> StreamMeasurements:
        video = self.video
        return StreamMeasurements(
            name=name,
            source_times_s=np.array(self._streams.frame_times_s[name]) - video.origin_s,
            flags=np.array(video.flags, np.uint8)[:, place],
            changes=np.array(video.changes[name]),
            contrasts=np.array(video.contrasts[name]),
            exposures=np.array(video.exposures[name], float),
        )

    def _sound(self) -> SoundMeasurements | None:
        steps, span_s, origin_s = self.audio.steps(), self._streams.sound_span_s, self.video.origin_s
        if not steps.size:
            return None
        return SoundMeasurements(steps, span_s and (span_s[0] - origin_s, span_s[1] - origin_s))

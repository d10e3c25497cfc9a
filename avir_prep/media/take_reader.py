"""Read a take's streams, whatever files they are in, side by side in time."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path

import av

from avir_landmarks.infrared import white_level
from avir_prep.corpus import PICTURES, SAMPLE_RATE, FrameFlag, Part, Take
from avir_prep.errors import Rejected
from avir_prep.media.audio import Samples, joined_sound, sound_between, sound_of
from avir_prep.media.container import open_media
from avir_prep.media.realsense.reader import RealSenseFile
from avir_prep.media.spans import read_span
from avir_prep.media.streams import FrameSet, Streams
from avir_prep.media.timing import LONGEST_CLIP_S, LONGEST_FREEZE_S, Frame, check_length, resample
from avir_prep.media.video import read_frames, read_pictures
from avir_prep.media.xef.reader import Xef
from avir_prep.media.xef.scan import scan

_UNEQUAL_S = 0.3
_BLOCK_S = 0.02
_FRAMES_A_DEPTH = 3  # A seated head nears by a few millimetres in that time, which moves no point visibly.


class TakeReader(Streams):
    """A take's files. Read `frame_sets` once; `warnings` and `content_digest` are complete after that."""

    def __init__(
        self, take: Take, threads: int = 1, full_range: bool = False, frames_for_white: int = 91
    ) -> None:
        """IR's white level is chosen from its first `frames_for_white` frames."""
        self._take, self._threads, self._frames_for_white = take, threads, frames_for_white
        self._capture = _open_capture(take.video, full_range) if take.is_capture else None
        self.sensor = self._capture.sensor if isinstance(self._capture, RealSenseFile) else take.sensor
        super().__init__([name for name in PICTURES if self._has(name)])
        if not self.streams:
            raise Rejected("; ".join(["it holds neither colour nor IR frames", *self._capture_warnings()]))
        self._unequal: list[str] = []
        self._content = hashlib.sha256()
        self._shifts_s: list[float] = []  # How much later each joined file comes than its own clock says.
        self._origin_s = 0.0  # The time of the file's first frame.

    @property
    def warnings(self) -> list[str]:
        """What was lost or left out of the files."""
        return [*self._capture_warnings(), *self._unequal]

    @property
    def content_digest(self) -> str:
        """A digest of the decoded pictures, which copies of a video share whatever their container."""
        return self._content.hexdigest()[:24]

    def frame_sets(self, fps: float, *, depth: bool = False, whole: bool = False) -> Iterator[FrameSet]:
        """Yield a set of frames every 1/fps seconds while both streams run.

        If `whole`, go on while either does, with the other's nearest frame held.
        """
        if self._take.part:
            return self._part(self._take.part, fps)
        frame_sets = self._paired(fps, depth, whole)
        return self._trimmed(frame_sets, self._take.trim_s, fps) if self._take.trim_s else frame_sets

    def _trimmed(
        self, frame_sets: Iterator[FrameSet], span_s: tuple[float, float], fps: float
    ) -> Iterator[FrameSet]:
        kept = islice(frame_sets, round(span_s[0] * fps), round(min(span_s[1], LONGEST_CLIP_S) * fps))
        if not (first := next(kept, None)):
            raise Rejected(f"its trim, from {span_s[0]:.2f} s, leaves no frame; trim it again in review")
        yield (last := first)
        for last in kept:
            yield last
        for times_s in self.frame_times_s.values():  # What was cut off is not judged.
            within = [own for own in times_s if first.time_s - 0.5 / fps <= own <= last.time_s + 0.5 / fps]
            times_s[:] = within or [first.time_s]

    def _paired(self, fps: float, depth: bool, whole: bool) -> Iterator[FrameSet]:
        heads, sources = {}, {}
        for name in self.streams:
            frames = self._timed(name, self._frames(name))
            heads[name] = list(islice(frames, 1))
            if not heads[name]:
                raise Rejected("no picture in it can be decoded")
            if name == "ir" and heads[name][0].picture.has_16_bits:
                heads[name] += islice(frames, self._frames_for_white - 1)
                levels = sorted(white_level(frame.picture.infrared.pixels) for frame in heads[name][::5])
                self.white = levels[3 * len(levels) // 4]  # High, since a take may open dark or empty.
            sources[name] = chain(iter(heads[name]), frames)
        starts = [head[0].time_s for head in heads.values()]
        start_s = min(starts) if whole else max(starts)
        self._origin_s = starts[0]
        if max(starts) - min(starts) > 60:
            raise Rejected("its colour and IR start over a minute apart, so their clocks cannot be paired")
        del heads

        freeze_s = 60 if whole else LONGEST_FREEZE_S
        timed = {name: resample(frames, fps, start_s, freeze_s) for name, frames in sources.items()}
        depths = (
            resample(self._frames("depth"), fps, start_s, 60) if depth and self._has("depth") else iter(())
        )
        last: dict[str, Frame] = {}
        for slot in count():
            current = {name: frame for name, frames in timed.items() if (frame := next(frames, None))}
            if len(current) < (1 if whole else len(timed)):
                break
            last = {
                name: current.get(name) or replace(last[name], flags=FrameFlag.REPEATED) for name in timed
            }
            yield FrameSet(start_s + slot / fps, last, next(depths, None))
        unpaired_s = max(starts) - min(starts) + sum(1 for name in current for _ in timed[name]) / fps
        if unpaired_s > _UNEQUAL_S and not whole:
            if unpaired_s > slot / fps:
                raise Rejected(
                    f"its colour and IR run together for only {slot / fps:.2f} s, "
                    f"and apart for {unpaired_s:.2f} s"
                )
            self._unequal = [f"{unpaired_s:.2f} s that had only one of colour and IR were left out"]

    def audio(self, start_s: float, sample_count: int) -> Iterator[tuple[Samples, int]]:
        """Yield the take's sound as `read_audio` does, or nothing if it has none."""
        take, end_s = self._take, start_s + sample_count / SAMPLE_RATE
        if self._capture and take.audio == take.video:
            frames = self._capture.sound()
            within = (frame for frame in frames if start_s - _BLOCK_S < (frame.time or 0) < end_s)
            return self.lay_out(within if take.trim_s else frames, start_s, sample_count)
        if not take.audio:
            return iter(())
        # A WAV file has no clock, and starts with its video's first frame.
        shift_s = (self._origin_s if take.audio.suffix.lower() == ".wav" else 0) - take.sound_delay_s
        if take.part or (take.trim_s and not take.later_audio and not take.later_videos):
            return self.lay_out(sound_between(take.audio, start_s, end_s, shift_s), start_s, sample_count)
        videos, sounds = [take.video, *take.later_videos], [take.audio, *take.later_audio]
        if len(videos) != len(sounds):
            # Sound that is cut at other places than the pictures may lack the pauses between its parts.
            if all(next(sound_of(video), None) for video in videos):
                sounds = videos
            else:
                seconds = sum(frame.samples / frame.rate for frame in joined_sound(sounds, ()))
                if abs(seconds - sample_count / SAMPLE_RATE) > _UNEQUAL_S / 2:
                    raise Rejected(
                        "its sound and video are cut into different parts and lengths, "
                        "so cannot be put in step"
                    )
        return self.lay_out(
            joined_sound(sounds, self._shifts_s if len(videos) > 1 else [shift_s]), start_s, sample_count
        )

    def _part(self, part: Part, fps: float) -> Iterator[FrameSet]:
        check_length(part.end_s - part.start_s)
        self._origin_s, frames = read_span(self._take.video, part.start_s, part.end_s, self._threads)
        start_s, wanted, number = self._origin_s + part.start_s, round((part.end_s - part.start_s) * fps), 0
        for number, frame in enumerate(islice(resample(self._timed("rgb", frames), fps, start_s), wanted), 1):
            yield FrameSet(start_s + (number - 1) / fps, {"rgb": frame})
        if not number or wanted - number > _UNEQUAL_S * fps:
            raise Rejected(f"its video has no pictures after {part.start_s + number / fps:.2f} s")

    def _timed(self, name: str, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            self.frame_times_s[name].append(frame.time_s)
            if name == self.streams[0]:
                self._content.update(frame.picture.luma.glance.data)
            yield frame

    def _has(self, name: str) -> bool:
        return self._capture.has(name) if self._capture else getattr(self._take, name) is not None

    def _frames(self, name: str) -> Iterator[Frame]:
        if self._capture:
            return self._capture.frames(name)
        if self._take.pictures:
            return read_pictures(self._take.pictures, self._take.pictures_fps)
        take, path = self._take, getattr(self._take, name)
        is_the_recorders = take.is_recorded and path.suffix == ".mkv"
        every = _FRAMES_A_DEPTH if name == "depth" else 1
        frames = read_frames(path, self._threads, take.mirrored, probe=not is_the_recorders, every=every)
        return self._joined(frames) if name == "rgb" and take.later_videos else frames

    def _joined(self, first: Iterator[Frame]) -> Iterator[Frame]:
        last = None
        for part, frames in enumerate(
            [first, *(read_frames(path, self._threads) for path in self._take.later_videos)]
        ):
            for frame in frames:
                if len(self._shifts_s) == part:
                    if last and last.picture.geometry.size != frame.picture.geometry.size:
                        raise Rejected("its files differ in picture size, so they cannot be joined")
                    self._shifts_s.append(last.time_s + last.duration_s - frame.time_s if last else 0)
                yield (last := replace(frame, time_s=frame.time_s + self._shifts_s[-1]))
            if len(self._shifts_s) == part:
                raise Rejected("no picture in one of its files can be decoded")

    def _capture_warnings(self) -> list[str]:
        return self._capture.warnings() if self._capture else []


def _open_capture(path: Path, full_range: bool) -> Xef | RealSenseFile:
    return Xef(path, full_range) if path.suffix.lower() == ".xef" else RealSenseFile(path)


def declared_seconds(take: Take) -> float:
    """Give the length in seconds that a take's files claim, or 0."""
    if take.part:
        return take.part.end_s - take.part.start_s
    if take.pictures:
        return len(take.pictures) / take.pictures_fps
    if take.video.suffix.lower() == ".xef":
        return max(map(len, scan(take.video).streams.values()), default=0) / 30
    if take.is_capture:
        return RealSenseFile(take.video).seconds
    with open_media(take.video, pictures=False) as container:
        return (container.duration or 0) / av.time_base

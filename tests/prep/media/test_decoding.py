from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.audio import read_audio
from avir_prep.media.timing import Frame, resample
from avir_prep.media.video import read_frames
from helpers import talking, write_video


def whole(picture):
    return picture.rgb(np.eye(3), picture.geometry.size)


def sound_of(path, start_s, count):
    return np.concatenate([block for block, _ in read_audio(path, start_s, count)])


def flash_and_beep(path, fps=25, times=None, audio_start_s=0, **options):
    """Both start at the same instant, late in the clip."""
    frame_times = np.arange(round(4 * fps)) / fps if times is None else np.array(times)
    frame_set = frame_times[np.searchsorted(frame_times, frame_times[0] + 3.1)]
    pictures = [np.full((48, 64, 3), 255 * (time >= frame_set), np.uint8) for time in frame_times]
    instants = audio_start_s + np.arange(5 * 44100) / 44100
    audio = 0.5 * np.sin(2 * np.pi * 1000 * instants) * (instants >= frame_set)
    return write_video(path, pictures, fps, times=times, audio=audio, audio_start_s=audio_start_s, **options)


VARIABLE = np.cumsum([0, *np.random.default_rng(0).choice([0.017, 0.033, 0.1, 0.3], 45)]).round(3)


@pytest.mark.parametrize("out_fps", [25, 30])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("15.mp4", {"fps": 15}),
        ("25.mpg", {"codec": "mpeg1video", "audio_codec": "mp2"}),
        ("2997.mov", {"fps": 30000 / 1001}),
        ("30.ts", {"fps": 30}),
        ("60.mkv", {"fps": 60, "audio_codec": "flac"}),
        (
            "b-frames.avi",
            {
                "codec": "mpeg4",
                "audio_codec": "pcm_s16le",
                "prepare": lambda s: setattr(s, "max_b_frames", 2),
            },
        ),
        ("variable.mp4", {"times": VARIABLE}),
        ("variable.mkv", {"times": VARIABLE}),
        ("late-audio.mkv", {"audio_start_s": 0.7}),
        ("late-audio.mp4", {"audio_start_s": 0.7}),
        ("early-audio.mkv", {"times": 0.6 + np.arange(100) / 25}),
    ],
)
def test_flash_and_beep_stay_within_a_frame(tmp_path, name, options, out_fps):
    path = flash_and_beep(tmp_path / name, **options)
    frames = list(resample(read_frames(path), out_fps))
    count = round(len(frames) / out_fps * 16000)
    audio = sound_of(path, frames[0].time_s, count)
    flash_s = (
        next(index for index, frame in enumerate(frames) if frame.picture.luma.pixels[0, 0] > 128) / out_fps
    )
    assert len(audio) == count
    assert abs(flash_s - np.argmax(np.abs(audio) > 5000) / 16000) < 1 / out_fps


def test_lost_audio_packets_become_silence_in_their_own_place(tmp_path):
    complete = flash_and_beep(tmp_path / "whole.mkv", audio_codec="pcm_s16le")
    with av.open(complete) as source, av.open(tmp_path / "holed.mkv", "w") as target:
        stream = target.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux(audio=0):
            if packet.size and not 1 < packet.pts * packet.time_base < 1.5:
                packet.stream = stream
                target.mux(packet)
    blocks = list(read_audio(tmp_path / "holed.mkv", 0, 64000))
    assert sum(recorded for _, recorded in blocks) == pytest.approx(56000, abs=400)
    onset = np.argmax(np.abs(sound_of(tmp_path / "holed.mkv", 0, 64000)) > 5000)
    assert onset == pytest.approx(3.12 * 16000, abs=32)


def timed(times, duration_s):
    return [Frame(index, time, duration_s, FrameFlag(0)) for index, time in enumerate(times)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(0.004, 0.5), max_size=40), st.sampled_from([12.5, 25, 29.97, 60]))
def test_resampling_keeps_length_and_order_and_marks_every_repeat(steps, fps):
    times = np.cumsum([3, *steps])
    out = list(resample(timed(times, 0.04), fps))
    assert len(out) == pytest.approx((times[-1] + 0.04 - 3) * fps, abs=0.51)
    shown = [frame.picture for frame in out]
    assert shown == sorted(shown)
    assert [FrameFlag.REPEATED in frame.flags for frame in out] == list(np.diff(shown, prepend=-1) == 0)
    assert all(frame.time_s - 3 <= (slot + 0.51) / fps for slot, frame in enumerate(out))


def test_a_source_at_the_datasets_rate_passes_unchanged_despite_jitter():
    times = np.arange(300) / 30 + np.random.default_rng(1).uniform(-0.004, 0.004, 300)
    assert [frame.picture for frame in resample(timed(times, 1 / 30), 30)] == list(range(300))


@pytest.mark.parametrize(
    ("times", "reason"), [([0, 1, 9], "no picture from 1.00 s"), ([5, 6, 0], "backwards")]
)
def test_a_broken_clock_is_rejected(times, reason):
    with pytest.raises(Rejected, match=reason):
        list(resample(timed(times, 0.04), 25))


def tagged(colour_space, colour_range):
    def prepare(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = colour_space, colour_range

    return prepare


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", {}),
        ("ten-bit.mkv", {"codec": "ffv1", "pix_fmt": "yuv420p10le"}),
        ("ten-bit-422.mkv", {"codec": "ffv1", "pix_fmt": "yuv422p10le"}),
        ("411.mkv", {"codec": "ffv1", "pix_fmt": "yuv411p"}),
        ("jpeg.avi", {"codec": "mjpeg", "pix_fmt": "yuvj422p", "convert": {"dst_color_range": "JPEG"}}),
        ("full.mkv", {"prepare": tagged(5, 2), "convert": {"dst_color_range": "JPEG"}}),
        (
            "full-ten-bit.mkv",
            {
                "codec": "ffv1",
                "pix_fmt": "yuv420p10le",
                "prepare": tagged(5, 2),
                "convert": {"dst_color_range": "JPEG"},
            },
        ),
        (
            "709.mp4",
            {"prepare": tagged(1, 1), "convert": {"dst_colorspace": "ITU709", "dst_color_range": "MPEG"}},
        ),
        ("rgb.mov", {"codec": "png", "pix_fmt": "rgb24", "convert": {"threads": 1}}),
    ],
)
def test_colours_survive_every_pixel_format(tmp_path, name, options):
    face = talking(1)[0]
    picture = next(read_frames(write_video(tmp_path / name, [face] * 3, **options))).picture
    assert np.abs(whole(picture).astype(int) - face).mean() < 2.5
    grey = picture.grey(np.eye(3), picture.geometry.size)
    assert np.abs(grey.astype(int) - cv2.cvtColor(face, cv2.COLOR_RGB2GRAY)).mean() < 3


def test_odd_sizes_and_grey_sources_decode(tmp_path):
    face = talking(1)[0][:237, :319]
    odd = next(read_frames(write_video(tmp_path / "odd.mkv", [face], codec="ffv1"))).picture
    assert np.abs(whole(odd).astype(int) - face).mean() < 2.5
    path = write_video(tmp_path / "grey.mkv", [face], codec="ffv1", pix_fmt="gray", convert={"threads": 1})
    grey = whole(next(read_frames(path)).picture)
    assert np.abs(grey[..., 0].astype(int) - cv2.cvtColor(face, cv2.COLOR_RGB2GRAY)).mean() < 2.5


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_rotation_and_mirror_tags_are_obeyed(tmp_path, turns, flipped):
    upright = talking(1, shift=40)[0]
    stored = np.rot90(upright[:, ::-1] if flipped else upright, -turns)
    path = write_video(
        tmp_path / "turned.mp4",
        [stored] * 2,
        prepare=lambda s: s.set_display_rotation(90 * turns, hflip=flipped),
    )
    assert np.abs(whole(next(read_frames(path)).picture).astype(int) - upright).mean() < 2.5


def test_interlaced_dv_is_stretched_and_combed_out(tmp_path):
    def field_pair(index):
        picture = np.zeros((576, 720, 3), np.uint8)
        for parity in (1, 0):  # DV shows the bottom field first.
            left = 100 + 40 * index + 20 * (1 - parity)
            picture[parity::2, left : left + 60] = 255
        return picture

    def four_by_three(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(16, 15)

    path = write_video(
        tmp_path / "a.avi", [field_pair(i) for i in range(6)], codec="dvvideo", prepare=four_by_three
    )
    frames = list(resample(read_frames(path), 25))
    assert [round(frame.time_s * 25) for frame in frames] == list(range(6))
    assert frames[0].picture.geometry.size == (768, 576)
    rows = frames[3].picture.luma.pixels[100:200].astype(int)
    assert np.abs(rows[::2] - rows[1::2]).mean() < 1  # The two fields as stored differ by 12.


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("fast-start.mp4", {"options": {"movflags": "faststart"}}),
        ("a.mkv", {}),
        ("a.avi", {"codec": "mpeg4", "audio_codec": "mp2"}),
        ("a.flv", {}),
        ("a.mpg", {"codec": "mpeg1video", "audio_codec": "mp2"}),
    ],
)
def test_a_whole_file_decodes_and_a_truncated_one_is_rejected(tmp_path, name, options):
    noise = np.random.default_rng(0).integers(0, 60, (50, 240, 320, 1), np.uint8)
    path = write_video(
        tmp_path / name,
        [face // 2 + n for face, n in zip(talking(50), noise, strict=True)],
        tone_s=3,
        **options,
    )
    assert len(list(read_frames(path))) == 50
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    with pytest.raises(Rejected, match="cut short"):
        list(read_frames(path))

import av
import cv2
import dlib
import numpy as np
import pytest

from avir_landmarks.plane import Plane
from avir_landmarks.shape import mouth_centre
from avir_landmarks.track import Tracker
from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.take_reader import FrameSet
from avir_prep.media.timing import Frame
from avir_prep.simulate.face import Pose, portrait
from avir_prep.vision.gap_rule import GapRule
from avir_prep.vision.gaps import fill_gaps
from avir_prep.vision.pairing import TrackedFrames
from helpers import pose_at, talking


def track(models, pictures):
    tracker = Tracker(models)
    greys = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures)
    results = [points for grey in greys for points in tracker.push(Plane.of(grey))] + tracker.finish()
    assert len(results) == len(pictures)
    return results, tracker


def lost(results):
    return [index for index, points in enumerate(results) if points is None]


def real(data, name):
    with av.open(data / name) as container:
        return [np.ascontiguousarray(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def test_follows_a_drawn_mouth(models):
    results, tracker = track(models, talking(40))
    assert max(abs(mouth_centre(points) - pose_at(i).mouth) for i, points in enumerate(results)) < 4
    assert not tracker.saw_other_faces
    assert not tracker.saw_abrupt_change


def test_follows_a_fast_tilting_approaching_head(models):
    poses = [Pose(150 + 7 * i + 200j, 80 + i, 0.3, 1.2 * i) for i in range(40)]
    results, _ = track(models, [portrait((640, 400), pose) for pose in poses])
    assert max(abs(mouth_centre(p) - pose.mouth) for p, pose in zip(results, poses, strict=True)) < 6


def test_finds_a_small_face_in_a_large_picture(models):
    pose = Pose(1500 + 300j, 75)
    (points,), _ = track(models, [portrait((1920, 1080), pose)])
    assert abs(mouth_centre(points) - pose.mouth) < 4


@pytest.mark.parametrize("name", ["s1/bbaf2n", "s3/sbia1a", "s22/lbbc2a"])
def test_lips_agree_with_the_predictor_on_every_frame(models, model, data, name):
    pictures = real(data, f"grid/{name}.mpg")
    detector, predictor = dlib.get_frontal_face_detector(), dlib.shape_predictor(str(model))
    theirs = np.array(
        [[p.x + 1j * p.y for p in predictor(im, detector(im, 0)[0]).parts()] for im in pictures]
    )
    ours = np.array(track(models, pictures)[0])
    errors = np.abs(ours - theirs)[:, 48:].mean(1) / np.abs(theirs[:, 36] - theirs[:, 45])
    assert errors.mean() < 0.015
    assert np.percentile(errors, 95) < 0.03
    assert np.abs(ours - theirs).mean() < 1.6  # The jaw and brows too.
    assert (ours[:, 57] - ours[:, 51]).imag.std() > 0.85 * (theirs[:, 57] - theirs[:, 51]).imag.std()


def test_a_dim_noisy_face_is_tracked_as_well(models, data):
    pictures = real(data, "grid/s2/swwp2s.mpg")
    noise = np.random.default_rng(0).normal(0, 1.5, (75, 288, 360, 1))
    dim, _ = track(models, list(np.clip(np.array(pictures) * 0.2 + noise, 0, 255).astype(np.uint8)))
    assert np.abs(np.array(dim) - track(models, pictures)[0])[:, 48:].mean() < 1.2


@pytest.mark.parametrize("other", ["s1/bbir6n", "s2/swwp2s"])
def test_stays_with_one_of_two_even_while_that_one_is_hidden(models, data, other):
    pair = [
        np.hstack(both)
        for both in zip(real(data, "grid/s1/bbaf2n.mpg"), real(data, f"grid/{other}.mpg"), strict=True)
    ]
    side = int(mouth_centre(track(models, pair[:1])[0][0]).real // 360)
    for picture in pair[30:36]:
        picture[:, 360 * side : 360 * (side + 1)] = 90
    results, tracker = track(models, pair)
    assert lost(results) == list(range(30, 36))
    assert {int(mouth_centre(points).real // 360) for points in results if points is not None} == {side}
    assert tracker.saw_other_faces


def test_finds_the_same_face_after_it_jumps(models, data):
    pictures = [
        np.pad(p, [(0, 0), (300, 0) if i < 20 else (0, 300), (0, 0)], "edge")
        for i, p in enumerate(real(data, "grid/s3/sbia1a.mpg")[:40])
    ]
    results, _ = track(models, pictures)
    assert not lost(results)
    assert (mouth_centre(results[19]) - mouth_centre(results[20])).real == pytest.approx(300, abs=3)


@pytest.mark.parametrize("other", ["s2/swwp2s", "s20/brbk7n", "s5/lbax4n", "s10/bbab8n"])
def test_a_cut_to_another_person_does_not_pass_unnoticed(models, data, other):
    results, tracker = track(
        models, real(data, "grid/s1/bbaf2n.mpg")[:14] + real(data, f"grid/{other}.mpg")[:3]
    )
    assert lost(results) == [14, 15, 16] or tracker.saw_abrupt_change


@pytest.mark.parametrize("shade", [0, 128, 150])
def test_a_covered_mouth_is_not_measured(models, data, shade):
    pictures = real(data, "grid/s1/bbaf2n.mpg")[:40]
    mouth = mouth_centre(track(models, pictures[:1])[0][0])
    for picture in pictures[13:18]:
        picture[int(mouth.imag) - 20 : int(mouth.imag) + 26, int(mouth.real) - 32 : int(mouth.real) + 32] = (
            shade
        )
    assert lost(track(models, pictures)[0]) == list(range(13, 18))


def test_corrupt_frames_that_fool_the_detector_are_not_measured(models, data):
    assert lost(track(models, real(data, "grid-damaged/s1/prii9a.mpg")[:20])[0]) == list(range(12))


def filled(pattern):
    blank = FrameSet(0, {"rgb": Frame(None, 0, 0.1, FrameFlag(0))})
    measured = [
        TrackedFrames(blank, None if mark == "x" else np.full((1, 68), n, np.complex64))
        for n, mark in enumerate(pattern)
    ]
    return [
        (points[0, 0].real, frame_set.frames["rgb"].flags)
        for frame_set, points in fill_gaps(measured, 10, GapRule(0.3, 1))
    ]


def test_short_gaps_are_bridged_and_marked():
    places, flags = zip(*filled("xx.xxx.x"), strict=True)
    assert places == (2, 2, 2, 3, 4, 5, 6, 6)
    assert "".join("x" if flag == FrameFlag.FILLED else "." for flag in flags) == "xx.xxx.x"


@pytest.mark.parametrize(
    ("pattern", "reason"), [("..xxxx.", "from 0.20 s"), ("xxxx.", "start"), ("xx", "any frame")]
)
def test_long_gaps_are_rejected(pattern, reason):
    with pytest.raises(Rejected, match=reason):
        filled(pattern)


@pytest.mark.parametrize("name", ["s1/bwat4p", "s3/sbia1a"])
def test_the_mouth_is_found_at_every_size_of_face(models, data, name):
    """Near the detector's smallest size its box is too large, which misleads the predictor."""
    picture = real(data, f"grid/{name}.mpg")[0]
    truth = mouth_centre(track(models, [picture])[0][0])
    for border in range(20, 240, 12):
        (points,), _ = track(models, [np.pad(picture, [(border, border), (0, 200), (0, 0)], "edge")])
        assert abs(mouth_centre(points) - truth - 1j * border) < 2, border

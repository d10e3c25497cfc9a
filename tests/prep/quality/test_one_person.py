"""A clip is one shot of one person: the one who speaks."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

import avir_prep
from avir_prep import AvirError
from faults import Clip
from helpers import build, clips_of, rows_of


@pytest.fixture(scope="module")
def clips(data, mesh):
    names = "s2/swwp2s", "s22/lbbc2a", "s10/bbab8n"
    return [Clip.load(data / f"grid/{name}.mpg", mesh) for name in names]


def joined(first, second, between):
    pictures = [*first.pictures[:30], *between, *second.pictures[30 + len(between) :]]
    return replace(first, pictures=pictures)


def beside(speaker, others):
    """The speaker is on the left, and is the smaller."""
    small = (np.pad(cv2.resize(own, (252, 202)), [(43, 43), (54, 54), (0, 0)]) for own in speaker.pictures)
    return replace(speaker, pictures=[np.hstack(both) for both in zip(small, others, strict=True)])


def side_of(clip):
    (is_right,) = set(clip.rgb_landmarks[:, 51, 0] > 360)
    return "right" if is_right else "left"


def test_no_clip_is_built_across_a_cut_a_blank_or_a_dissolve(clips, data, tmp_path):
    first, second, _ = clips
    blend = [
        cv2.addWeighted(first.pictures[30 + n], 1 - n / 8, second.pictures[30 + n], n / 8, 0)
        for n in range(8)
    ]
    for name, between in {"cut": [], "blank": [0 * first.pictures[0]] * 3, "dissolve": blend}.items():
        joined(first, second, between).write(tmp_path / f"in/p/{name}.mp4")
    joined(first, first, second.pictures[:2]).write(tmp_path / "in/p/brief.mp4")
    joined(first, first, [0 * first.pictures[0]] * 3).write(tmp_path / "in/p/one.mp4")
    shutil.copy(data / "cases/cut-to-another.mp4", tmp_path / "in/p")
    build(tmp_path / "in", tmp_path / "parts")
    spans = [
        clip.span
        for name, clip in clips_of(tmp_path / "parts").items()
        if "@" in name and "another" not in name
    ]
    assert len(spans) >= 8
    assert all(end_s <= 1.3 or start_s >= 1.28 for start_s, end_s in spans)

    rows = "".join(f"{path.name},bin blue\n" for path in (tmp_path / "in/p").iterdir())
    (tmp_path / "in/transcripts.csv").write_text(f"file,text\n{rows}")
    build(tmp_path / "in", tmp_path / "out")
    assert list(clips_of(tmp_path / "out")) == ["p/one"]
    rows = rows_of(tmp_path / "out")
    assert "a cut to another shot at 1.20 s" in rows["p/cut.mp4"]["reason"]
    assert all("a cut" in row["reason"] for row in rows.values() if row["status"] == "rejected")

    (tmp_path / "review.csv").write_text("source,decision\ncut,accept\n")
    build(tmp_path / "in", tmp_path / "out", "--decisions", tmp_path / "review.csv")
    assert clips_of(tmp_path / "out")["p/cut"].verdict == "warn"
    build(tmp_path / "in", tmp_path / "out", "--forget-decisions")
    assert list(clips_of(tmp_path / "out")) == ["p/one"]


def test_the_speaker_is_cropped_beside_a_larger_listener(clips, data, tmp_path):
    speaker, listener, _ = clips
    waiting = [listener.pictures[abs(n % 14 - 7)] for n in range(75)]
    assert side_of(avir_prep.crop_video(beside(speaker, waiting).write(tmp_path / "a.mp4"))) == "left"
    clip = avir_prep.crop_video(data / "cases/smaller-face-speaks.mp4")
    assert (side_of(clip), clip.findings[0].code) == ("left", "second_face")


def test_a_far_smaller_speaker_is_found_and_one_whose_mouth_the_first_frame_hides(clips, tmp_path):
    speaker, listener, _ = clips
    wide = np.pad(cv2.resize(listener.pictures[0], (900, 720)), [(0, 0), (380, 0), (0, 0)])
    pictures = [wide.copy() for _ in speaker.pictures]
    for picture, own in zip(pictures, speaker.pictures, strict=True):
        picture[100:188, 100:210] = cv2.resize(own, (110, 88), interpolation=cv2.INTER_AREA)
    assert (
        side_of(avir_prep.crop_video(replace(speaker, pictures=pictures).write(tmp_path / "a.mp4"))) == "left"
    )

    x, y, first = round(speaker.mouth.real), round(speaker.mouth.imag), speaker.pictures[0].copy()
    first[y - 20 : y + 26, x - 32 : x + 32] = 150
    hidden = beside(replace(speaker, pictures=[first, *speaker.pictures[1:]]), [listener.pictures[0]] * 75)
    assert side_of(avir_prep.crop_video(hidden.write(tmp_path / "b.mp4"))) == "left"


def test_where_it_is_unclear_a_reviewer_chooses(clips, tmp_path):
    speaker, typed = clips[2], tmp_path / "review.csv"
    video = beside(speaker, speaker.pictures).write(tmp_path / "in/p/twins.mp4")
    speaker.write(tmp_path / "in/p/alone.mp4")
    typed.write_text("source,decision\ntwins,accept\n")
    build(tmp_path / "in", tmp_path / "out", "--decisions", typed)
    assert "2 faces, and it is unclear" in rows_of(tmp_path / "out")["p/twins.mp4"]["reason"]
    for face, side in (1, "left"), (2, "right"):
        typed.write_text(f"source,decision,face\ntwins,,{face}\n")
        build(tmp_path / "in", tmp_path / "out")
        assert side_of(clips_of(tmp_path / "out")["p/twins"]) == side
    typed.write_text("source,decision,face\ntwins,,left\n")
    assert "place from the left" in build(tmp_path / "in", tmp_path / "out", status=1)
    with pytest.raises(AvirError, match="chose face 3, and it has 2 faces"):
        avir_prep.crop_video(video, face=3)


def test_a_hand_in_the_first_frames_does_not_spoil_the_rest(data):
    clip = avir_prep.crop_video(data / "found/hard/two-faces-hand-first.mp4", face=2, crop="lipnet")
    assert not clip.rgb_flags[25:].any()

"""Long videos become utterances, and every second of them is accounted for."""

import csv
import json
import shutil
from itertools import pairwise

import numpy as np
import pytest

import avir_prep
from avir_prep import AvirError
from avir_prep.media.spans import extent_of, read_span
from avir_prep.media.video import read_frames
from helpers import assert_same_clips, build, needs_aligner, talking, write_video
from long_videos import card, joined, mistimed, pictures_of, srt


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def assert_adds_up(out, seconds):
    timeline = rows(out / "timeline.csv")
    assert all(one["end_s"] == two["start_s"] for one, two in pairwise(timeline))
    assert sum(float(row["seconds"]) for row in timeline) == pytest.approx(seconds, abs=0.01)
    assert all(bool(row["reason"]) == (row["status"] == "dropped") for row in timeline)
    return timeline


@pytest.fixture(scope="module")
def lecture(data, tmp_path_factory):
    """Five people, each cut close around their words. Do not change it."""
    video = tmp_path_factory.mktemp("lecture") / "ann/talk.mp4"
    clips = [data / f"grid/{name}.mpg" for name in ("s2/swwp2s", "s22/lbbc2a", "s10/bbab8n")]
    clips += sorted(data.glob("grid-s1-800/*/*.mp4"))[:2]
    sentences = joined(video, clips, cards_s=(1, 0, 0.4, 0, 2), tight=True)
    video.with_suffix(".srt").write_text(srt(mistimed(sentences)))
    return video, sentences


@pytest.mark.parametrize(
    "options", [pytest.param({}, marks=needs_aligner), {"language": "de"}], ids=["en", "de"]
)
def test_each_cue_keeps_all_its_words_and_only_its_own_shot(lecture, tmp_path, options):
    video, sentences = lecture
    dataset = avir_prep.build_splits(video.parents[1], tmp_path, split_by="clip", crop="lipnet", **options)
    assert [clip.text for clip in dataset["train"]] == [sentence.text for sentence in sentences]
    for clip, sentence in zip(dataset["train"], sentences, strict=True):
        start_s, end_s = clip.span
        assert sentence.shot_start_s - 0.01 <= start_s <= sentence.start_s + 0.05  # GRID counts a breath.
        assert sentence.end_s - 0.1 <= end_s <= sentence.shot_end_s + 0.01
        assert (clip.source, clip.frame_count) == ("ann/talk.mp4", round(25 * (end_s - start_s)))
        assert not clip.rgb_flags.any()
        if not options:
            assert start_s + clip.words[-1].end_s == pytest.approx(sentence.end_s, abs=0.15)
    assert_adds_up(tmp_path, sentences[-1].shot_end_s)


@pytest.mark.slow
def test_the_number_of_workers_changes_nothing_and_a_rerun_reuses_all(lecture, tmp_path):
    video, _ = lecture
    build(video, tmp_path / "one", "--jobs", 1, "--no-cache", "--crop", "lipnet")
    build(video, tmp_path / "two", "--jobs", 2, "--crop", "lipnet")
    assert_same_clips(tmp_path / "one", tmp_path / "two")
    assert "0 built, 5 reused, 0 rejected" in build(video, tmp_path / "two", "--crop", "lipnet")


@pytest.mark.slow
def test_checks_decisions_and_review_see_the_parts_that_a_build_stores(lecture, tmp_path):
    from avir_collect.review.preview_task import make_preview
    from avir_collect.review.state import Review
    from avir_prep.pipelines.resources import find_model, find_protocol, open_cache
    from avir_prep.pipelines.settings import Settings
    from avir_prep.quality.thresholds import load_thresholds
    from avir_prep.runtime.cache import Cache

    source, decisions = lecture[0].parents[1], tmp_path / "decisions.csv"
    checked = avir_prep.check(source, tmp_path / "checks").records
    review = Review(source, find_protocol(None, source), decisions, open_cache(None))
    takes = {item.take.id: item.take for item in review.items}
    settings = Settings.for_checking(find_model(), 25, Cache(None), load_thresholds())
    preview = make_preview(takes[checked[1].id], settings, 1)
    assert preview.seconds == pytest.approx(checked[1].span[1] - checked[1].span[0])

    review.cursor = list(takes).index(checked[1].id)
    review.reject()
    dataset = avir_prep.build_splits(source, tmp_path / "out", decisions=decisions)
    assert [(clip.id, clip.span) for clip in dataset.clips] == [
        (r.id, r.span) for r in checked if r is not checked[1]
    ]

    decisions.write_text(f"source,decision\n{checked[0].id},reject\n")
    assert checked[0].id not in avir_prep.build_splits(source, tmp_path / "out").clips.table()["id"].tolist()
    decisions.write_text("source,decision\ntalk@0999.00,reject\n")
    with pytest.raises(AvirError, match=r"line 2: that video has no part @0999\.00"):
        avir_prep.build_splits(source, tmp_path / "out")


def test_faulty_cues_get_rows_that_name_the_cause(tmp_path):
    write_video(tmp_path / "in/p/a.mp4", talking(250))
    cues = [("one", 0.2, 1), ("", 1.2, 2), ("two", 2.4, 5), ("three", 3, 5.5), ("- yes\n- no", 6, 7)]
    cues += [("four", 8, 7.5), ("five", 9, 12), ("six", 20, 21)]
    (tmp_path / "in/p/a.srt").write_text(srt(cues))
    dataset = avir_prep.build_splits(tmp_path / "in", tmp_path / "out")
    causes = [
        "",
        "is empty",
        "overlap by 2.0 s",
        "overlap",
        "2 speakers",
        "mend its times",
        *["video's end"] * 2,
    ]
    assert [cause in own.reason for own, cause in zip(dataset.records, causes, strict=True)] == [True] * 8
    assert [clip.text for clip in dataset.clips] == ["one"]
    assert_adds_up(tmp_path / "out", 10)


def test_a_cue_over_a_listener_is_rejected_or_flagged_if_their_lips_stir(data, tmp_path):
    from helpers import sound

    speaking = data / "grid/s2/swwp2s.mpg"
    still = pictures_of(data / "grid/s22/lbbc2a.mpg")[:4]
    listener = [still[n % 2] for n in range(75)]
    restless = [still[(0, 1, 2, 3, 2, 1)[n % 6]] for n in range(75)]
    for name, pictures in ("speaker", pictures_of(speaking)), ("listener", listener), ("restless", restless):
        write_video(tmp_path / f"in/{name}.mp4", pictures, audio=sound(speaking) / 2**15, rate=16000)
        (tmp_path / f"in/{name}.srt").write_text(srt([("set white with p two soon", 0.5, 2.3)]))
    listening, stirring, talking_to = avir_prep.build_splits(tmp_path / "in", tmp_path / "out").records
    assert talking_to.verdict == "pass"
    assert "off_screen" in [finding.code for finding in stirring.findings]
    assert "the speaker may be out of view" in listening.reason


def test_a_table_cuts_exactly_where_it_says(tmp_path):
    pictures = [
        np.full((32, 48, 3), 2 * n + 20, np.uint8) + np.arange(48, dtype=np.uint8)[:, None] // 4
        for n in range(100)
    ]
    write_video(tmp_path / "in/p/a.mp4", pictures)
    table = "file;text;Start (s);End (s);mood\na;one;0,4;1;calm\na;two;0:02.0;;sad\n"
    (tmp_path / "in/transcripts.csv").write_text(table)
    one, two = avir_prep.build_splits(tmp_path / "in", tmp_path / "out", crop="none").clips
    assert (one.id, one.attributes, one.frame_count, two.frame_count) == (
        "p/a@0000.40",
        {"mood": "calm"},
        15,
        50,
    )
    assert np.abs(one.rgb.mean((1, 2, 3)) - np.mean(pictures[10:25], (1, 2, 3))).max() < 1.9
    assert np.abs(two.rgb[0].mean() - pictures[50].mean()) < 1.9


@pytest.mark.slow
def test_a_video_with_no_text_falls_into_stretches_of_one_face(tmp_path):
    two_faces = [
        np.hstack([one[:, 80:240], two[:, 80:240]])
        for one, two in zip(talking(40), talking(40, 2), strict=True)
    ]
    pictures = [*talking(50), *[card((320, 240), 1)] * 25, *talking(40, 1), *two_faces]
    write_video(tmp_path / "in/p/a.mp4", pictures)
    write_video(tmp_path / "in/p/whole.mp4", talking(30))
    dataset = avir_prep.build_splits(tmp_path / "in", tmp_path / "out")
    first, second, whole = dataset.clips
    assert (first.id, first.span, whole.id, whole.span) == ("p/a@part-0000.00", (0, 1.8), "p/whole", None)
    assert second.span == pytest.approx((3.3, 4.4), abs=0.1)
    _, card_row, _, faces_row = assert_adds_up(tmp_path / "out", 6.2)
    assert "no face with a visible mouth for 1." in card_row["reason"]
    assert "several faces" in faces_row["reason"]
    checked = avir_prep.check(tmp_path / "in", tmp_path / "checks").records
    assert [(own.id, own.usable) for own in checked] == [(own.id, own.usable) for own in dataset.records]

    shutil.move(tmp_path / "in/p", tmp_path / "in/q")
    assert len(avir_prep.build_splits(tmp_path / "in", tmp_path / "out").clips) == 3


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mkv", "libx264"),
        ("a.ts", "libx264"),
        ("a.mpg", "mpeg2video"),
        ("a.avi", "mpeg4"),
        ("a.flv", "flv"),
    ],
)
def test_spans_in_any_order_have_the_frames_of_a_straight_read(tmp_path, name, codec):
    noise = np.random.default_rng(0).integers(0, 255, (48, 1000, 3), np.uint8)

    def with_b_frames(stream):
        stream.codec_context.gop_size, stream.codec_context.max_b_frames = 40, 0 if codec == "flv" else 2

    path = write_video(
        tmp_path / name, [noise[:, n : n + 64] for n in range(600)], codec=codec, prepare=with_b_frames
    )
    straight = [frame.picture.luma.pixels.tobytes() for frame in read_frames(path)]
    assert extent_of(path).seconds == pytest.approx(24, abs=0.09)
    for first, stop in (400, 430), (430, 440), (38, 45), (0, 10), (120, 125), (119, 130), (590, 600):
        _, frames = read_span(path, first / 25, stop / 25, 1)
        assert [frame.picture.luma.pixels.tobytes() for frame in frames] == straight[first:stop]


def test_a_trimmed_part_is_cut_there_and_loses_the_words_outside(tmp_path):
    write_video(tmp_path / "in/p/talk.mp4", talking(75), tone_s=3)
    words = [{"word": word, "start": 1 + n / 2, "end": 1.4 + n / 2} for n, word in enumerate(["a", "b", "c"])]
    segments = [{"start": 1, "end": 2.4, "text": "a b c", "words": words}]
    (tmp_path / "in/p/talk.json").write_text(json.dumps({"segments": segments, "language": "de"}))
    (tmp_path / "trims.csv").write_text(
        "source,decision,trim_start_s,trim_end_s\np/talk@0001.00,accept,1.48,2.6\n"
    )
    build(tmp_path / "in", tmp_path / "out", "--decisions", tmp_path / "trims.csv")
    (clip,) = avir_prep.open_dataset(tmp_path / "out").clips
    assert (clip.text, clip.span, clip.frame_count) == ("b c", (1.48, 2.6), 28)
    assert '<rect x="1.48" width="1.12"' in (tmp_path / "out/report.html").read_text("utf-8")
    assert clip.words[0] == ("b", pytest.approx(0.02), pytest.approx(0.42))

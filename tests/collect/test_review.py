"""The review window, worked by key presses, and the builds that obey it."""

import shutil
from contextlib import closing, contextmanager

import numpy as np
import pytest
from PyQt6.QtCore import Qt

from avir_collect.review.loader import PreviewLoader
from avir_collect.review.state import Review
from avir_collect.ui.reviewer import ReviewWindow
from avir_prep import FrameFlag
from avir_prep.pipelines.resources import find_protocol, open_cache
from avir_prep.pipelines.settings import Settings
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.runtime.cache import Cache
from avir_prep.runtime.files import file_digest
from helpers import build, clips_of, prep, rows_of, talking, write_video

Key = Qt.Key


@contextmanager
def reviewing(qtbot, source, model):
    protocol = find_protocol(None, source)
    with closing(
        PreviewLoader(Settings.for_checking(model, protocol.fps, Cache(None), load_thresholds()))
    ) as loader:
        with closing(ReviewWindow(Review(source, protocol, None, open_cache(None)), loader)) as window:
            window.show()
            window.activateWindow()
            qtbot.waitUntil(window.isActiveWindow)
            yield window
        window.deleteLater()


def go_to(qtbot, window, take_id):
    qtbot.keyClick(window, Key.Key_Home)
    for _ in range(next(row for row, item in enumerate(window.review.items) if item.take.id == take_id)):
        qtbot.keyClick(window, Key.Key_Down)
    assert window.title.text() == take_id


def correct(qtbot, window, text):
    qtbot.keyClick(window, Key.Key_T)
    window.text.selectAll()
    qtbot.keyClicks(window.text, text)
    qtbot.keyClick(window.text, Key.Key_Return)


@pytest.mark.slow
def test_a_review_by_keyboard_is_obeyed_by_the_next_build(qtbot, recorded_corpus, model, tmp_path):
    corpus = shutil.copytree(recorded_corpus, tmp_path / "corpus")
    prep("check", corpus, "--out", tmp_path / "checks")
    with reviewing(qtbot, corpus, model) as window:
        assert (window.title.text(), window.verdict.heading.text()) == ("birch/even/digits-02/1", "Fail")
        player = window.player
        qtbot.waitUntil(lambda: player.frame > 2, timeout=60_000)
        qtbot.keyClick(window, Key.Key_Space)
        frame = player.frame
        qtbot.keyClick(window, Key.Key_Comma)
        assert (player.is_playing, player.frame) == (False, frame - 1)
        assert all(pane.picture is not None for pane in player.panes.values())
        qtbot.keyClick(window, Key.Key_Space)
        assert player.is_playing
        qtbot.waitUntil(lambda: not player.is_playing, timeout=60_000)
        assert player.frame == player.showing.frame_count - 1
        qtbot.keyClick(window, Key.Key_A)

        go_to(qtbot, window, "birch/even/digits-01/2")
        qtbot.keyClick(window, Key.Key_Left)
        qtbot.keyClick(window, Key.Key_A)
        go_to(qtbot, window, "amber/even/digits-01/1")
        correct(qtbot, window, "=1+1 <b>rat</b>, u.")
        go_to(qtbot, window, "cedar/even/digits-01/1")
        qtbot.keyClick(window, Key.Key_R)
        go_to(qtbot, window, "cedar/even/digits-02/1")
        qtbot.keyClick(window, Key.Key_R)
        qtbot.keyClick(window, Key.Key_U)
        assert window.title.text() == "cedar/even/digits-02/1"
    with reviewing(qtbot, corpus, model) as window:
        assert "3 decided" in window.status.text()
        assert not window.review.decisions.of(window.review.item.take).choice
    assert "\"'=1+1 <b>" in (corpus / "decisions.csv").read_text()

    assert "4 takes had a reviewer's decision" in build(corpus, tmp_path / "out")
    reasons = {source: row["reason"] for source, row in rows_of(tmp_path / "out").items() if row["reason"]}
    assert reasons == {
        "takes/birch/even/digits-01/2": "a reviewer chose attempt 1",
        "takes/cedar/even/digits-01/1": "a reviewer rejected it",
    }
    clips = clips_of(tmp_path / "out")
    assert clips["amber/even/digits-01"].text == "=1+1 <b>rat</b>, u."
    assert (clips["birch/even/digits-02"].rgb_flags & FrameFlag.FILLED > 0).sum() == 16


def test_an_outside_corpus_is_not_written_to_and_its_decisions_follow_it(
    qtbot, small_corpus, model, tmp_path, monkeypatch
):
    monkeypatch.setenv("AVIR_HOME", str(tmp_path / "home"))
    source = shutil.copytree(small_corpus, tmp_path / "in")
    before = {path: file_digest(path) for path in source.rglob("*.*")}
    with reviewing(qtbot, source, model) as window:
        assert "8 takes not checked" in window.notice.text()
        qtbot.waitUntil(lambda: window.player.showing is not None, timeout=60_000)
        assert [word for word, *_ in window.player.waveform.words] == ["one", "p0"]
        correct(qtbot, window, "two p0")
        for take_id in "p1/c0", "p2/c0":
            go_to(qtbot, window, take_id)
            qtbot.keyClick(window, Key.Key_R)
    assert before == {path: file_digest(path) for path in source.rglob("*.*")}

    moved = source.rename(tmp_path / "moved")
    (moved / "p1").rename(moved / "renamed")
    shutil.copy(moved / "p2/c1.mp4", moved / "p2/c0.mp4")  # Another video, of which nothing was decided.
    build(moved, tmp_path / "out")
    assert [source for source, row in rows_of(tmp_path / "out").items() if row["reason"]] == [
        "renamed/c0.mp4"
    ]
    assert clips_of(tmp_path / "out")["p0/c0"].words[0] == ("two", 0.2, 0.5)


def test_a_number_key_chooses_among_several_faces(qtbot, model, tmp_path):
    pair = [np.hstack(both) for both in zip(talking(14), talking(14, look=1), strict=True)]
    write_video(tmp_path / "in/p/a.mp4", pair)
    with reviewing(qtbot, tmp_path / "in", model) as window:
        qtbot.waitUntil(lambda: window.player.showing is not None, timeout=30_000)
        assert "it has 2 faces" in window.verdict.details.text().lower()
        for key in "32":
            qtbot.keyClicks(window, key)
        qtbot.waitUntil(lambda: window.player.showing is not None, timeout=30_000)
        assert window.verdict.heading.text() == "Warn"
    build(tmp_path / "in", tmp_path / "out")
    assert clips_of(tmp_path / "out")["p/a"].rgb_landmarks[..., 0].min() > 320


def test_decisions_may_be_typed(small_corpus, tmp_path):
    typed = tmp_path / "mine.csv"
    rows = "My review\n\nSource;Decision\nP1\\C0.MP4;Rejected\n"
    typed.write_text(rows + "p9/x.mp4;accept\n")
    refusal = build(small_corpus, tmp_path / "out", "--decisions", typed, status=1)
    assert "line 5: 'p9/x.mp4' matches no take" in refusal
    typed.write_text(rows)
    build(small_corpus, tmp_path / "out", "--decisions", typed)
    assert rows_of(tmp_path / "out")["p1/c0.mp4"]["reason"] == "a reviewer rejected it"
    typed.write_text("source,decision,note\np1/c0.mp4,,cough\n")
    review = Review(small_corpus, find_protocol(None, small_corpus), typed, Cache(None))
    review.accept()
    assert "p1/c0.mp4,,,,,cough" in typed.read_text()
    typed.write_text("source,decision\np1/c0.mp4,maybe\n")
    assert "line 2" in build(small_corpus, tmp_path / "out", "--decisions", typed, status=1)


@pytest.mark.slow
def test_search_filter_buttons_reason_and_trim(qtbot, recorded_corpus, model, tmp_path):
    corpus = shutil.copytree(recorded_corpus, tmp_path / "corpus")
    prep("check", corpus, "--out", tmp_path / "checks")
    with reviewing(qtbot, corpus, model) as window:
        review = window.review

        def search(words):
            qtbot.keyClick(window, Key.Key_Slash)
            window.list.search.setText(words)
            qtbot.keyClick(window.list.search, Key.Key_Return)

        assert window.title.text() == "birch/even/digits-02/1"  # Who hides after 14 frames.
        qtbot.waitUntil(lambda: window.player.showing is not None, timeout=60_000)
        for frame, key in (12, "O"), (2, "I"):
            window.player.step(frame - window.player.frame)
            window.buttons[key].click()
            qtbot.waitUntil(lambda: window.player.showing is not None, timeout=60_000)
        assert window.player.showing.frame_count == 11
        assert window.verdict.heading.text() != "Fail"

        search("CEDAR two")
        assert [item.take.id for item in review.items] == ["cedar/even/digits-02/1"]
        qtbot.keyClick(window, Key.Key_W)
        qtbot.keyClicks(window.reason, "a laugh")
        qtbot.keyClick(window.reason, Key.Key_Return)
        search("nobody")
        assert "No take matches" in window.notice.text()
        search("amber")
        window.list.accept_all.click()
        assert window.verdict.heading.text() == "Accepted"
        search("")
        window.list.filter.setCurrentText("Accepted")
        assert len(review.items) == 3
        window.list.filter.setCurrentText("Undecided")
        window.buttons["U"].click()
        assert [review.standing(item.take) for item in review.entries].count("accept") == 0
    build(corpus, tmp_path / "out")
    assert rows_of(tmp_path / "out")["takes/cedar/even/digits-02/1"]["reason"].endswith("it: a laugh")
    clip = clips_of(tmp_path / "out")["birch/even/digits-02"]
    assert (len(clip.rgb), len(clip.ir), len(clip.audio)) == (11, 11, round(11 / 30 * 16000))

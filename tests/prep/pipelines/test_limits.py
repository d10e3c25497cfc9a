"""Input past a limit is refused under a cap on memory and processor time."""

import os

import av
import cv2
import numpy as np
import pytest

from helpers import build, prep, rows_of, talking, write_video

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits")


def capped():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (700 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


def huge_picture(path):
    """A small file that would decode to 380 MB."""
    small = cv2.imencode(".jpg", np.zeros((64, 64, 3), np.uint8))[1].tobytes()
    with av.open(path, "w") as container:
        stream = container.add_mux_stream("mjpeg", 25, width=16_000, height=16_000)
        forged = av.Packet(small.replace(b"\x08\x00\x40\x00\x40", b"\x08\x3e\x80\x3e\x80") + bytes(600_000))
        forged.stream, forged.pts, forged.dts = stream, 0, 0
        container.mux(forged)


def test_clips_past_the_limits_are_rejected_and_the_rest_built(tmp_path):
    folder, faces = tmp_path / "in/p", talking(3)
    for name in "good", "wordy", "vast":
        write_video(folder / f"{name}.mp4", faces)
    write_video(folder / "long.mkv", faces, times=[0, 1, 3700])
    huge_picture(folder / "huge.mkv")
    (folder / "wordy.txt").write_text("word " * 20_002)
    with (folder / "vast.txt").open("wb") as file:
        file.truncate(2**31)
    build(tmp_path / "in", tmp_path / "out", "--jobs", 1, preexec_fn=capped)
    reasons = {source: row["reason"] for source, row in rows_of(tmp_path / "out").items()}
    limits = {"long.mkv": "60 minutes", "huge.mkv": "7680x4320", "wordy.mp4": "100,000", "vast.mp4": "8 MB"}
    assert [name for name, limit in limits.items() if limit not in reasons[f"p/{name}"]] == []
    assert reasons["p/good.mp4"] == ""


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("many.txt", "a\n" * 3_000_000, "more than 5000 prompts"),
        ("wide.txt", "a " * 3_000_000, "over 400 characters"),
        ("vast.toml", "#" * 9_000_000, "8 MB"),
        ("repeats.toml", 'repetitions = 1000000000\n[[sets]]\nid = "a"\nprompts = ["a"]', "more than 5000"),
    ],
    ids=range(4),
)
def test_scripts_past_the_limits_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    assert message in prep("check-script", tmp_path / name, status=1, preexec_fn=capped)


def test_a_table_past_the_limit_is_refused(tmp_path):
    write_video(tmp_path / "in/p/a.mp4", talking(3))
    with (tmp_path / "in/transcripts.csv").open("wb") as file:
        file.truncate(2**31)
    assert "64 MB" in build(tmp_path / "in", tmp_path / "out", status=1, preexec_fn=capped)

"""An export is whole, replaces only its own files, and holds only what its trainer can use."""

import shutil
import tracemalloc
from pathlib import Path, PurePosixPath

import h5py
import pytest

import avir_prep
from avir_prep import AvirError, FrameFlag, open_dataset
from avir_prep.exporters.base import ExportItem
from avir_prep.exporters.formats import EXPORTERS
from helpers import build, prep, talking, write_video


def test_a_second_export_to_the_same_folder_is_refused(small_dataset, tmp_path):
    out, refusals = tmp_path / "out", []

    def meanwhile(title, done, total, share):
        if done == 2:
            refusals.append(prep("export", small_dataset, "--format", "clips", "--out", out, status=1))

    avir_prep.export(small_dataset, out, "clips", progress=meanwhile, jobs=1)
    assert "Another job is writing" in refusals[0]
    assert len(list(out.glob("*/*.mp4"))) == 8


@pytest.mark.parametrize("name", ["val.h5", "notes.txt"])
def test_a_users_file_is_never_deleted_though_the_count_is_the_same(small_dataset, tmp_path, name):
    avir_prep.export(small_dataset, tmp_path, "hdf5", jobs=1)
    (tmp_path / "val.h5").unlink()
    (tmp_path / name).write_text("mine")
    with pytest.raises(AvirError, match=f"holds {name}"):
        avir_prep.export(small_dataset, tmp_path, "hdf5", jobs=1)
    assert (tmp_path / name).read_text() == "mine"


def test_pix2pix_leaves_out_blank_frames(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "fixtures/format-1/dataset", tmp_path / "dataset")
    for shard in (tmp_path / "dataset/shards").iterdir():
        with h5py.File(shard, "r+") as file:
            file["ir/flags"][1] = FrameFlag.BLANK | FrameFlag.TRANSFERRED
    avir_prep.export(tmp_path / "dataset", tmp_path / "out", "pix2pix", jobs=1)
    assert sorted(path.stem[-1] for path in (tmp_path / "out/train").iterdir()) == ["0", "2"]


@pytest.fixture(scope="module")
def long_dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("long")
    write_video(root / "in/p/a.mp4", talking(19) * 3, fps=1).with_suffix(".txt").write_text("one")
    (root / "splits.csv").write_text("speaker,split\np,val\n")
    build(root / "in", root / "dataset", "--crop", "auto-avsr", "--splits", root / "splits.csv")
    return root / "dataset"


def test_auto_avsr_takes_at_most_1000_frames_for_validation(long_dataset, tmp_path):
    with pytest.raises(AvirError, match="over 1000 frames"):
        avir_prep.export(long_dataset, tmp_path, "auto-avsr", jobs=1)


@pytest.mark.parametrize("kind", ["clips", "hdf5", "kaldi"])
def test_a_long_clip_is_never_held_whole(long_dataset, tmp_path, kind):
    clip = open_dataset(long_dataset)["val"][0]
    item = ExportItem(clip, "val", "rgb", "p", "p-a", clip.spoken_text)
    exporter = EXPORTERS[kind](tmp_path, PurePosixPath("/"), None)
    exporter.folder = tmp_path
    exporter.write_item(item)  # So that its imports are not counted.
    tracemalloc.start()
    exporter.write_label("val", [item], iter([exporter.write_item(item)]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < clip.frame_count * 96 * 96 * 3 * 0.7

"""Whatever stops a build, the earlier dataset stays whole and a rerun carries on."""

import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from avir_prep.corpus import Take
from avir_prep.errors import AvirError
from avir_prep.pipelines.build_splits.disk_space import check_disk_space
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.runtime.cache import Cache
from avir_prep.runtime.workers import Workers
from avir_prep.vision.settings import TrackingSettings
from helpers import assert_same_clips, build, clips_of, prep_command

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or limits")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
REBUILD = "--no-cache", "--grey", "--replace"


@pytest.fixture(scope="module")
def many(small_corpus, tmp_path_factory):
    root = tmp_path_factory.mktemp("many")
    for number, video in enumerate(list(small_corpus.glob("p0/*.mp4")) * 15):
        (root / "p0").mkdir(exist_ok=True)
        shutil.copy(video, root / "p0" / f"{number}.mp4")
    return root


@pytest.fixture
def out(small_dataset, tmp_path):
    return shutil.copytree(small_dataset, tmp_path / "out")


@pytest.fixture
def midway(many, out):
    """A rebuild of `out` that has finished a shard."""
    command = prep_command("build-splits", many, "--out", out, *REBUILD)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with psutil.Popen(command, start_new_session=os.name == "posix", **options) as process:
        while not any(out.glob(".avir-build/staging/*.sha256")):
            assert process.poll() is None
            time.sleep(0.005)
        yield process
        if process.poll() is None:
            process.kill()


@pytest.mark.parametrize("how", ["kill", pytest.param("ctrl-c", marks=posix_only)])
def test_a_stopped_build_leaves_the_dataset_and_resumes(midway, many, out, small_dataset, how):
    if how == "kill":
        midway.kill()
    else:
        os.killpg(midway.pid, signal.SIGINT)
    output, _ = midway.communicate(timeout=30)  # The pipe closes only when the workers have gone too.
    if how == "ctrl-c":
        assert (midway.returncode, "Interrupted" in output, "Traceback" in output) == (1, True, False)
    assert_same_clips(small_dataset, out)
    built, reused = map(int, re.search(r"(\d+) built, (\d+) reused", build(many, out, *REBUILD)).groups())
    assert (built + reused, reused > 0, built > 0) == (30, True, True)
    assert not [*out.rglob("*.partial"), *out.glob(".avir-build/staging/*")]


def test_a_dead_worker_costs_no_clip(midway, out):
    max(midway.children(recursive=True), key=lambda child: child.memory_info().rss).kill()
    output, _ = midway.communicate(timeout=60)
    assert "30 built, 0 reused, 0 rejected" in output
    assert len(clips_of(out)) == 30


def test_a_second_build_into_the_folder_is_refused(midway, small_corpus, out):
    midway.suspend()
    assert "Another build is writing" in build(small_corpus, out, status=1)
    midway.resume()
    assert "30 built" in midway.communicate(timeout=60)[0]


@posix_only
def test_a_failed_write_leaves_the_dataset(many, out, small_dataset):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))

    assert "run the same command again" in build(many, out, *REBUILD, status=1, preexec_fn=limit)
    assert_same_clips(small_dataset, out)


def test_a_build_too_large_for_the_disk_is_refused_with_its_size(many, tmp_path, monkeypatch):
    sizes = {Job(Take(v.name, "", "p", v, v), "", "", ""): v.stat().st_size for v in many.glob("*/*")}
    settings = Settings("thesis", False, False, TrackingSettings(Path(), 25), Cache(None), load_thresholds())
    usage = shutil.disk_usage(tmp_path)
    with closing(Workers(1)) as workers:
        # 750 frames of 76 kB.
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=65_000_000))
        check_disk_space(tmp_path, sizes, 0, settings, workers)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=50_000_000))
        with pytest.raises(AvirError, match=r"needs about 5\d\.\d MB .* 50\.0 MB is free"):
            check_disk_space(tmp_path, sizes, 0, settings, workers)

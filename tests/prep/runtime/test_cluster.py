"""A real Dask scheduler with two worker processes, on loopback."""

import shutil
import subprocess
from contextlib import closing

import psutil
import pytest

from avir_prep.errors import AvirError, Rejected
from helpers import assert_same_clips, build, prep_command
from long_videos import joined, mistimed, srt
from studio import wait_for
from tasks import die_on_three

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("dask")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": scratch}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster:
        yield cluster.scheduler_address


@pytest.mark.slow
def test_a_cluster_gives_the_local_arrays_though_a_worker_is_killed(address, small_corpus, tmp_path):
    for copy in range(4):
        shutil.copytree(small_corpus / f"p{copy}", tmp_path / "in/p" / str(copy))
        shutil.copytree(small_corpus / f"p{copy}", tmp_path / "in/q" / str(copy))
    with distributed.Client(address) as client:
        command = prep_command("build-splits", "in", "--out", "there", "--no-cache", "--scheduler", address)
        with subprocess.Popen(
            command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            pids = list(client.run(lambda: psutil.Process().pid).values())
            wait_for(lambda: any((tmp_path / "there").glob(".avir-build/staging/*.sha256")), seconds=60)
            psutil.Process(pids[0]).kill()
            assert not (tmp_path / "there/index.h5").exists()
            output = process.communicate(timeout=120)[0]
    assert "16 built, 0 reused, 0 rejected" in output
    build(tmp_path / "in", tmp_path / "here", "--no-cache")
    assert_same_clips(tmp_path / "here", tmp_path / "there")


@pytest.mark.parametrize("store", ["raw", "video"])
@pytest.mark.slow
def test_a_cluster_cuts_and_stores_long_videos_as_a_local_build_does(address, data, tmp_path, store):
    """One has subtitles, and one falls into stretches."""
    for name in "ann", "bob":
        sentences = joined(
            tmp_path / f"in/{name}/talk.mp4", sorted(data.glob("grid-more/s33/*.mpg"))[:2], tight=True
        )
    (tmp_path / "in/bob/talk.srt").write_text(srt(mistimed(sentences)))
    for out, where in ("here", ()), ("there", ("--scheduler", address)):
        assert "4 built" in build(tmp_path / "in", tmp_path / out, "--store", store, "--no-cache", *where)
    assert_same_clips(tmp_path / "here", tmp_path / "there")
    for table in "clips.csv", "timeline.csv":
        assert (tmp_path / "here" / table).read_text() == (tmp_path / "there" / table).read_text()


def test_a_task_that_crashes_its_worker_takes_no_neighbour_with_it(address):
    from avir_prep.runtime.cluster import Cluster

    with Cluster(address, []) as cluster:
        results = list(cluster.map(die_on_three, range(8)))
    assert isinstance(results.pop(3), Rejected)
    assert results == [0, 1, 2, 4, 5, 6, 7]


def test_storage_that_a_worker_cannot_see_is_named(address, tmp_path):
    from avir_prep.runtime.cluster import Cluster

    with (
        closing(Cluster(address, [tmp_path / "elsewhere"])) as cluster,
        pytest.raises(AvirError, match="cannot see"),
    ):
        list(cluster.map(abs, [-1]))


def test_a_wrong_address_is_named(small_corpus, tmp_path):
    assert "No Dask scheduler answers" in build(
        small_corpus, tmp_path, "--scheduler", "nonsense://", status=1
    )

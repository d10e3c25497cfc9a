import os
from pathlib import Path

import cv2
import pytest

import warm
from avir_landmarks.face_model import load_model
from avir_prep.pipelines.resources import find_model
from helpers import build, talking, write_video
from lab import record_corpus

cv2.setNumThreads(1)
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OMP_NUM_THREADS"] = "1"  # Beside other tests, torch's threads only wait for each other.


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("AVIR_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
    if not folder.is_dir():
        reason = "needs the real recordings, in ../shared/data or AVIR_TEST_DATA"
        (pytest.fail if os.environ.get("AVIR_REQUIRE_DATA") else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session", autouse=True)
def model_paths(tmp_path_factory):
    """Find the models first, and then keep the tests out of the user's own cache."""
    paths = {name: find_model(name) for name in ("mesh", "dlib")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AVIR_MESH_MODELS", str(paths["mesh"]))
        patch.setenv("AVIR_LANDMARK_MODEL", str(paths["dlib"]))
        patch.setenv("AVIR_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("AVIR_HOME", str(tmp_path_factory.mktemp("home")))
        yield paths


@pytest.fixture(scope="module", autouse=True)
def warm_workers(request):
    """The tests of the runtime and of the recorder start their workers as the product does."""
    with pytest.MonkeyPatch.context() as patch:
        if warm.IS_POSSIBLE and request.path.parent.name not in ("runtime", "collect"):
            warm.use_for_workers(patch)
        yield


@pytest.fixture(scope="session")
def model(model_paths):
    return model_paths["mesh"]


@pytest.fixture(scope="session")
def mesh(model):
    return load_model(model)


@pytest.fixture(scope="session")
def small_corpus(tmp_path_factory):
    """Four speakers with two one-second clips each. Do not change it."""
    root = tmp_path_factory.mktemp("corpus")
    for speaker in range(4):
        for clip in range(2):
            path = root / f"p{speaker}" / f"c{clip}.mp4"
            write_video(path, talking(25, look=speaker, shift=7 * clip), tone_s=1)
            path.with_suffix(".align").write_text(f"0 5000 sil\n5000 12500 one\n12500 20000 p{speaker}\n")
    return root


@pytest.fixture(scope="session")
def recorded_corpus(tmp_path_factory):
    """Do not change it."""
    return record_corpus(tmp_path_factory.mktemp("recorded"))


@pytest.fixture(scope="session")
def small_dataset(small_corpus, tmp_path_factory):
    """Do not change it."""
    out = tmp_path_factory.mktemp("dataset")
    build(small_corpus, out)
    return out

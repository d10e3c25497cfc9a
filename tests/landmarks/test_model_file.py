"""A loopback server stands in for the models' makers, and a folder for the package index."""

import bz2
import hashlib
import shutil
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from zipfile import ZipFile

import pytest

from avir_landmarks import model_file
from avir_landmarks.errors import LandmarkError
from avir_prep.errors import OptionError
from avir_prep.pipelines.resources import find_model
from avir_prep.runtime.files import file_digest

PREDICTOR = b"a stand-in for the predictor" * 100


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder that is served to a machine with no model."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(model_file, "MESH_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(model_file, "URL", f"{model_file.MESH_URL}/predictor.bz2")
        monkeypatch.setattr(model_file, "SHA256", hashlib.sha256(PREDICTOR).hexdigest())
        monkeypatch.setattr(model_file, "DEBIAN_PATH", tmp_path / "absent")
        monkeypatch.setattr(sys, "prefix", str(tmp_path / "environment"))
        settings = {"AVIR_CACHE": tmp_path / "cache", "NO_PROXY": "127.0.0.1", "PIP_FIND_LINKS": tmp_path}
        for name, value in (settings | {"PIP_NO_INDEX": 1}).items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.delenv("AVIR_LANDMARK_MODEL")
        monkeypatch.delenv("AVIR_MESH_MODELS")
        yield tmp_path
        server.shutdown()


def test_the_mesh_is_downloaded_once(served, model):
    copies = [shutil.copyfile(model / name, served / name) for name in model_file.MESH_SHA256]
    assert model_file.has_mesh(folder := find_model())
    for path in copies:
        path.unlink()
    assert find_model() == folder


def test_the_mesh_comes_from_the_package_index_if_google_cannot_be_reached(served, model):
    with ZipFile(served / "mediapipe-0.10.14-py3-none-any.whl", "w") as wheel:
        about = "mediapipe-0.10.14.dist-info"
        wheel.writestr(f"{about}/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.14\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\n")
        for name in model_file.MESH_SHA256:
            wheel.write(model / name, f"mediapipe/modules/any/{name}")
    assert model_file.has_mesh(find_model())


def test_a_wrong_mesh_is_neither_kept_nor_used(served):
    for name in model_file.MESH_SHA256:
        (served / name).write_text("<html>")
    with pytest.raises(LandmarkError, match=r"(?s)checksums are wrong.*AVIR_MESH_MODELS"):
        find_model()
    assert not any(folder.exists() for folder in model_file.mesh_folders())
    with pytest.raises(OptionError, match="is not a folder with the mesh's models"):
        find_model(named=served)


def test_the_predictor_is_downloaded_once(served):
    (served / "predictor.bz2").write_bytes(bz2.compress(PREDICTOR))
    assert find_model("dlib").read_bytes() == PREDICTOR
    (served / "predictor.bz2").unlink()
    assert find_model("dlib").read_bytes() == PREDICTOR


@pytest.mark.parametrize("content", [None, bz2.compress(b"other"), bz2.compress(PREDICTOR)[:-20], b"<html>"])
def test_a_failed_download_keeps_nothing_and_names_all_three_ways(served, content):
    if content:
        (served / "predictor.bz2").write_bytes(content)
    with pytest.raises(LandmarkError, match=r"(?s)--landmark-model.*libdlib-data.*internet"):
        find_model("dlib")
    assert not model_file.user_cache().exists()


def test_the_checksum_is_that_of_the_real_predictor(model_paths):
    path = model_paths["dlib"]
    assert (file_digest(path), path.stat().st_size) == (model_file.SHA256, model_file.SIZE)

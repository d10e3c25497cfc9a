import bz2
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from avir_landmarks import model_file
from avir_landmarks.errors import LandmarkError
from avir_prep.pipelines.options import find_model
from avir_prep.runtime.files import file_digest

MODEL = b"a stand-in for the model" * 100


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that a loopback server offers in place of the author's, to a machine with no model."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(model_file, "URL", f"http://127.0.0.1:{server.server_port}/model.bz2")
        monkeypatch.setattr(model_file, "SHA256", hashlib.sha256(MODEL).hexdigest())
        monkeypatch.setattr(model_file, "DEBIAN_PATH", tmp_path / "absent")
        monkeypatch.setenv("AVIR_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("AVIR_LANDMARK_MODEL")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield tmp_path / "model.bz2"
        server.shutdown()


def test_the_model_is_downloaded_once(served):
    served.write_bytes(bz2.compress(MODEL))
    assert find_model(None).read_bytes() == MODEL
    served.unlink()
    assert find_model(None).read_bytes() == MODEL


@pytest.mark.parametrize("content", [None, bz2.compress(b"other"), bz2.compress(MODEL)[:-9], b"<html>"])
def test_a_failed_download_keeps_nothing_and_names_all_three_ways(served, content):
    if content:
        served.write_bytes(content)
    with pytest.raises(LandmarkError, match=r"(?s)--landmark-model.*libdlib-data.*internet"):
        find_model(None)
    assert not any(model_file.user_cache().iterdir())


def test_the_checksum_is_that_of_the_real_model(model):
    assert (file_digest(model), model.stat().st_size) == (model_file.SHA256, model_file.SIZE)

import json

import pytest

from avir_prep.corpus.records import Consent, Speaker, TakeRecord
from avir_prep.corpus.store import Store
from avir_prep.errors import AvirError
from avir_prep.sources import read_corpus
from avir_protocols.script import Prompt


@pytest.fixture
def store(tmp_path):
    store = Store.for_recording(tmp_path / "corpus", simulated=False)
    store.enrol(Speaker("Ann", Consent(True)))
    return store


def attempt(store, number, status, publish=True):
    take = TakeRecord(
        "Ann", "low", Prompt("a-01", "a", "A", "a"), number, "kinect", False, True, status, "why"
    )
    staged = store.stage(take)
    if publish:
        store.publish(staged, take)


@pytest.mark.parametrize(
    "name", ["../x", "a/b", "a\\b", "", ".", "C:", "nul", "COM1", "a b", "x" * 40, "a\n", "ANN"]
)
def test_a_speaker_id_cannot_escape_or_collide(store, name):
    with pytest.raises(AvirError, match=r"speaker id|enrolled already"):
        store.enrol(Speaker(name, Consent(True)))
    assert store.speaker_ids() == ["Ann"]


def test_nobody_is_enrolled_without_consent(store):
    with pytest.raises(AvirError, match="Consent"):
        store.enrol(Speaker("Bob", Consent(False)))


def test_real_and_simulated_takes_never_share_a_corpus(store):
    with pytest.raises(AvirError, match="is for real takes"):
        Store.for_recording(store.root, simulated=True)


def test_a_foreign_folder_and_a_newer_format_are_refused(store):
    with pytest.raises(AvirError, match="holds other files"):
        Store.for_recording(store.root.parent, simulated=False)
    (store.root / "corpus.json").write_text(json.dumps({"format": "avir-corpus", "format_version": 2}))
    with pytest.raises(AvirError, match="Upgrade AVIR"):
        Store(store.root)


def test_a_speaker_in_use_is_neither_opened_nor_salvaged(store):
    attempt(store, 1, "interrupted", publish=False)
    lock = store.lock("Ann")
    with pytest.raises(AvirError, match="Another recorder"):
        Store(store.root).lock("ann")
    assert Store(store.root).salvage_all() == []
    lock.release()
    assert [take.attempt for take in Store(store.root).salvage_all()] == [1]


def test_the_last_complete_attempt_is_built_and_the_rest_are_explained(store):
    for number, status in [(1, "complete"), (2, "abandoned"), (10, "complete"), (11, "interrupted")]:
        attempt(store, number, status)
    assert [(take.id, take.rejection) for take in read_corpus(store.root).takes] == [
        ("Ann/low/a-01/1", "it was redone, as attempt 10"),
        ("Ann/low/a-01/2", "the take was abandoned: why"),
        ("Ann/low/a-01", ""),
        ("Ann/low/a-01/11", "the take was interrupted: why"),
    ]
    (store.root / "speakers/Ann.json").unlink()
    assert all("consent" in take.rejection for take in read_corpus(store.root).takes)

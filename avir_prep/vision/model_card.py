"""Read the file beside an IR predictor, which says what it saw."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from avir_landmarks.infrared import MAPPING
from avir_prep.corpus.records import read_record
from avir_prep.errors import AvirError
from avir_prep.runtime.files import loosely

TERMS = (
    "Its labels are model-labelled, by dlib's 68-point model, whose training data excludes commercial use. "
    "So this predictor is for non-commercial use too."
)


class ModelCard(Struct, frozen=True):
    """A card records how an IR predictor was trained, and how well it did."""

    model_sha256: str
    speakers: list[str]
    """It was trained on these speakers."""
    held_out_speakers: list[str]
    frames: int
    settings: dict[str, float | str]
    mouth_error: dict[str, float]
    """The errors are on the held-out speakers, as a share of the outer eye distance."""
    simulated: bool
    ir_mapping: str = MAPPING
    terms: str = TERMS


def card_path(model: Path) -> Path:
    """Give the path of a model's card."""
    return model.with_name(f"{model.name}.json")


def read_card(model: Path, digest: str) -> ModelCard | None:
    """Read a model's card, if it has one. Raise AvirError if it describes another model or IR mapping."""
    if not card_path(model).exists():
        return None
    card = read_record(card_path(model), ModelCard)
    if card.model_sha256 != digest or card.ir_mapping != MAPPING:
        raise AvirError(f"{card_path(model)} describes another model or IR mapping. Run train-ir again.")
    return card


def refuse_seen(card: ModelCard, model: Path, test_speakers: Iterable[str]) -> None:
    """Raise AvirError if the model was trained on any of the test speakers."""
    trained_on = set(map(loosely, card.speakers))
    if seen := sorted({speaker for speaker in test_speakers if loosely(speaker) in trained_on}):
        raise AvirError(
            f"{model} was trained on {', '.join(seen)}, whom this build tests on. "
            "Give train-ir and build-splits the same --splits file."
        )

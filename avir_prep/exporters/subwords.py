"""Train and read the SentencePiece vocabulary that auto_avsr and AV-HuBERT label with."""

import io
from collections.abc import Callable

import sentencepiece

from avir_prep.dataset.reader import Dataset
from avir_prep.exporters.base import ExportItem, text_of

_MOST_PIECES = 1000


def train_subwords(dataset: Dataset, items: list[ExportItem], spelling: Callable[[str], str]) -> bytes:
    """Train a unigram model with AV-HuBERT's special ids, and give its bytes.

    It is the same for every label, and has not seen the test split.
    """
    training = (text_of(clip, dataset) for split in ("train", "val") for clip in dataset[split])
    texts = [text for text in map(spelling, training) if text] or [spelling(item.words) for item in items]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        vocab_size=max(_MOST_PIECES, len(set("".join(texts))) + 10),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",  # The usual rule would take Thai vowels apart.
        max_sentence_length=2**20,
        bos_id=0,
        pad_id=1,
        eos_id=2,
        unk_id=3,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def load_subwords(model: bytes) -> sentencepiece.SentencePieceProcessor:
    """Load a SentencePiece model from its bytes."""
    return sentencepiece.SentencePieceProcessor(model_proto=model)


def pieces_of(model: bytes) -> list[str]:
    """List a model's pieces in id order, without the special symbols."""
    subwords = load_subwords(model)
    ordinary = (
        n for n in range(subwords.get_piece_size()) if not (subwords.is_control(n) or subwords.is_unknown(n))
    )
    return [subwords.id_to_piece(number) for number in ordinary]

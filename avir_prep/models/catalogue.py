"""Name the kinds of model, and load any of them."""

from pathlib import Path

from avir_prep.errors import AvirError
from avir_prep.models.base import Model, ModelConfig, Recogniser, best_device
from avir_prep.models.ctc.trainer import CtcTrainer
from avir_prep.models.hmm_dnn.trainer import DnnTrainer
from avir_prep.models.hmm_gmm.trainer import GmmTrainer
from avir_prep.models.model_file import read_tensors
from avir_prep.models.pix2pix.network import Translator
from avir_prep.models.pix2pix.trainer import Pix2PixTrainer
from avir_prep.models.trainer import Trainer
from avir_prep.models.vgg_m.network import VggTrainer
from avir_prep.models.word_cnn.network import WordCnnTrainer

TRAINERS: dict[str, type[Trainer]] = {
    "ctc": CtcTrainer,
    "hmm-gmm": GmmTrainer,
    "hmm-dnn": DnnTrainer,
    "vgg-m": VggTrainer,
    "word-cnn": WordCnnTrainer,
    "pix2pix": Pix2PixTrainer,
}


def load_model(path: Path) -> Model:
    """Load a model onto the best device, ready to use."""
    name = read_tensors(path, ModelConfig)[1].model
    if name not in TRAINERS:
        raise AvirError(f"{path} is a model of a kind that this AVIR lacks, {name}. Upgrade AVIR.")
    kind = TRAINERS[name].model_type
    weights, config = read_tensors(path, kind.config_type)
    model = kind(config)
    model.load_state_dict(weights)
    return model.eval().to(best_device())


def load_recogniser(path: Path) -> Recogniser:
    """Load a model that reads text."""
    if not isinstance(model := load_model(path), Recogniser):
        raise AvirError(f"{path} makes pictures, not text. Name a colour model, and this with --translate.")
    return model


def load_translator(path: Path) -> Translator:
    """Load a model that turns IR into grey."""
    if not isinstance(model := load_model(path), Translator):
        raise AvirError(f"{path} does not translate IR. Train one that does with --model pix2pix.")
    return model

"""Turn talking-face videos into lip-reading datasets, and read them. docs/api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from avir_prep.corpus import FrameFlag, Word
    from avir_prep.dataset.batches import collate
    from avir_prep.dataset.clip import Clip
    from avir_prep.dataset.reader import Dataset, Split, open_dataset
    from avir_prep.errors import AvirError
    from avir_prep.pipelines.api import build_splits, check, crop_video, export, predict
    from avir_prep.quality.findings import Finding

__version__ = "0.3.0"
__all__ = [
    "AvirError",
    "Clip",
    "Dataset",
    "Finding",
    "FrameFlag",
    "Split",
    "Word",
    "build_splits",
    "check",
    "collate",
    "crop_video",
    "export",
    "open_dataset",
    "predict",
]

_MODULES = "errors", "corpus", "dataset.batches", "dataset.reader", "quality.findings", "pipelines.api"


def __getattr__(name: str) -> Any:
    # Imported on first use and lightest first, so that `--help` does not wait for NumPy and h5py.
    if name in __all__:
        for module in _MODULES:
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

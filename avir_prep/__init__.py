"""Turn talking-face videos into lip-reading datasets, and read them."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from avir_prep.corpus import FrameFlag, Word
    from avir_prep.dataset.reader import Clip, Dataset, Split, open_dataset
    from avir_prep.errors import AvirError

__version__ = "0.2.0"
__all__ = ["AvirError", "Clip", "Dataset", "FrameFlag", "Split", "Word", "open_dataset"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` does not wait for NumPy and h5py.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from avir_prep.dataset import reader

    return getattr(reader, name)

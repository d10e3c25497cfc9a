"""Hold what a clip's landmarks depend on, besides its pictures."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class TrackingSettings:
    """The models and frame rate that a take is tracked with."""

    model: Path | None
    """The folder of the mesh's models, or dlib's predictor. Videos that are mouths already need none."""
    fps: float = 30
    ir_model: Path | None = None

"""What a clip's landmarks depend on, besides its pictures."""

from dataclasses import dataclass
from pathlib import Path

from avir_landmarks.calibration import Calibration


@dataclass(frozen=True)
class TrackingSettings:
    model: Path
    fps: float = 30
    max_gap_s: float = 0.4
    ir_model: Path | None = None
    calibration: Calibration | None = None

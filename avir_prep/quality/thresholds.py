"""The limits of the checks. Their defaults and meanings are in thresholds.toml."""

import re
import tomllib
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from avir_prep.quality.findings import ADVICE
from avir_prep.vision.gap_rule import GapRule
from avir_protocols.toml_files import Strict, load_toml

_NAME = "thresholds.toml"

Amount = Annotated[float, Meta(ge=0, le=10_000)]


class Thresholds(Strict, frozen=True):
    """The limits past which the rules warn or fail."""

    ignore: list[str]
    dim_lighting: list[str]
    studio: bool
    longest_gap_s: Annotated[float, Meta(ge=0, le=2)]
    most_missing: Amount
    most_mouth_change: Amount
    least_lip_motion: Amount
    most_turn_degrees: Amount
    most_tilt_degrees: Amount
    most_head_motion: Amount
    least_eye_distance_px: Amount
    most_off_centre: Amount
    least_sharpness: Amount
    least_brightness: Amount
    most_brightness: Amount
    most_overexposed: Amount
    most_ir_saturated: Amount
    longest_freeze_s: Amount
    lowest_fps: Annotated[float, Meta(ge=1, le=120)]
    most_dropped_frames: Amount
    longest_audio_gap_s: Amount
    most_offset_s: Amount
    most_length_difference_s: Amount
    least_level_dbfs: Annotated[float, Meta(ge=-120, le=0)]
    least_snr_db: Amount
    most_clipped: Amount
    least_edge_drop_db: Amount
    misread_caution: Annotated[float, Meta(ge=0.2, le=1.4)]

    def __post_init__(self) -> None:
        if unknown := [code for code in self.ignore if code not in ADVICE]:
            raise ValueError(f"{unknown[0]!r} is not a code; choose from {', '.join(ADVICE)}")

    @property
    def gap_rule(self) -> GapRule:
        """How much of a take may lack the face."""
        return GapRule(self.longest_gap_s, self.most_missing)

    def is_dim(self, lighting: str) -> bool:
        """Tell whether colour may be dark and slow under the condition of that name."""
        return not {word.lower() for word in self.dim_lighting}.isdisjoint(
            re.findall("[a-z]+", lighting.lower())
        )


def load_thresholds(
    corpus: Path | None = None, named: Path | None = None, max_gap_s: float | None = None
) -> Thresholds:
    """Load the defaults, overridden by the named file or the corpus's own, and then by `max_gap_s`."""
    shipped = Path(__file__).with_name(_NAME)
    own = corpus / _NAME if corpus and (corpus / _NAME).is_file() else shipped
    limits = load_toml(named or own, Thresholds, tomllib.loads(shipped.read_text("utf-8")))
    return limits if max_gap_s is None else replace(limits, longest_gap_s=max_gap_s)

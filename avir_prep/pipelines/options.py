"""The typed options of the jobs. A command and a Python call give the same ones, under the same names."""

import difflib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from avir_prep.errors import OptionError
from avir_prep.exporters import FormatName
from avir_prep.sources.listing import VIDEO_SUFFIXES
from avir_prep.vision.presets import CROPS

Count = Annotated[int, Meta(ge=1)]
Fps = Annotated[float, Meta(ge=1, le=120)]
Landmarks = Literal["mesh", "dlib"]
Gap = Annotated[float, Meta(ge=0, le=2)]

_CHOICES = {"landmarks", "crop", "store", "split_by", "format", "stream", "verdict"}
_LISTS = {"windows", "split", "speaker"}
_MUST_BE_FILES = {
    "video",
    "thresholds",
    "decisions",
    "calibration",
    "dictionary",
    "ir_predictor",
    "tokenizer",
}


class Options(Struct, frozen=True, kw_only=True):
    """The options of some job."""


class SourceOptions(Options, frozen=True, kw_only=True):
    """The options that `check` and `build_splits` share."""

    source: Path
    out: Path
    protocol: str | None = None
    pattern: str | None = None
    language: str | None = None
    source_fps: Annotated[float, Meta(ge=1, le=1000)] | None = None
    crop: str = "thesis"
    thresholds: Path | None = None
    decisions: Path | None = None
    splits: Path | None = None
    calibration: Path | None = None
    dictionary: Path | None = None
    jobs: Count | None = None
    cache: Path | None = None
    no_cache: bool = False
    landmarks: Landmarks | None = None
    landmark_model: Path | None = None


class CheckOptions(SourceOptions, frozen=True, kw_only=True):
    """The options of `check`."""

    no_misread: bool = False


class BuildOptions(SourceOptions, frozen=True, kw_only=True):
    """The options of `build_splits`."""

    grey: bool = False
    compress: bool = False
    store: Literal["raw", "video"] = "raw"
    fps: Fps | None = None
    split_by: Literal["speaker", "clip"] = "speaker"
    ir_predictor: Path | None = None
    max_gap: Gap | None = None
    windows: list[Count] = field(default_factory=list)
    no_align: bool = False
    scheduler: str | None = None
    replace: bool = False
    forget_decisions: bool = False


class CropOptions(Options, frozen=True, kw_only=True):
    """The options of `crop_video`."""

    video: Path
    face: Count | None = None
    crop: str = "thesis"
    grey: bool = False
    fps: Fps | None = None
    max_gap: Gap | None = None
    thresholds: Path | None = None
    calibration: Path | None = None
    ir_predictor: Path | None = None
    landmarks: Landmarks | None = None
    landmark_model: Path | None = None


class ExportOptions(Options, frozen=True, kw_only=True):
    """The options of `export`."""

    dataset: Path
    out: Path
    format: FormatName
    split: list[str] = field(default_factory=list)
    stream: Literal["rgb", "ir"] | None = None
    verdict: Literal["pass", "warn"] | None = None
    speaker: list[str] = field(default_factory=list)
    where: dict[str, Any] = field(default_factory=dict)
    ignore_limits: bool = False
    tokenizer: Path | None = None
    root: str | None = None
    jobs: Count | None = None


Parsed = TypeVar("Parsed", bound=Options)


def parse(kind: type[Parsed], **values: Any) -> Parsed:
    """Check a caller's options, in which None means the default. Raises OptionError."""
    names = kind.__struct_fields__
    for name in values.keys() - set(names):
        nearest = difflib.get_close_matches(name, names, 1)
        mend = f"Did you mean {nearest[0]!r}?" if nearest else f"There are: {', '.join(names)}."
        raise OptionError(f"There is no option {name!r}. {mend}")
    plain = {name: _plain(name, value) for name, value in values.items() if value is not None}
    try:
        options = msgspec.convert(plain, kind, dec_hook=lambda path_type, value: path_type(value))
    except msgspec.ValidationError as error:
        fault, _, place = str(error).partition(" - at `$.")
        raise OptionError(f"The option {place.rstrip('`')} is wrong: {fault}.") from None
    for name in plain:
        value = getattr(options, name)
        if name == "source" and value.is_file():
            if value.suffix.lower() not in VIDEO_SUFFIXES:
                raise OptionError(f"The source {value} is not a video. Name one, or a folder of them.")
        elif name in ("source", "dataset") and not value.is_dir():
            raise OptionError(
                f"The {name} {value} is not a folder. Check the path, and that its drive is there."
            )
        if name in _MUST_BE_FILES and not value.is_file():
            raise OptionError(f"The {name} {value} is not a file. Check the path.")
        if name == "out" and value.is_file():
            raise OptionError(f"{value} is a file. Name a folder to write to.")
        if name == "crop" and value not in CROPS:
            raise OptionError(f"The crop {value!r} is none of {', '.join(CROPS)}.")
    return options


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if name in _CHOICES and isinstance(value, str):
        return value.lower()
    if hasattr(value, "tolist"):  # From NumPy or pandas.
        value = value.tolist()
    if name in _LISTS:
        is_several = isinstance(value, Iterable) and not isinstance(value, str)
        return list(value) if is_several else [value]
    return dict(value) if isinstance(value, Mapping) else value

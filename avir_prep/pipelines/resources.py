"""Find what a job's options name: its protocol, face model, cache and optional libraries."""

import os
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from avir_landmarks import model_file
from avir_prep.corpus.store import is_recorded_corpus
from avir_prep.errors import AvirError, OptionError
from avir_prep.pipelines.options import SourceOptions
from avir_prep.runtime.cache import Cache
from avir_prep.runtime.progress import log
from avir_prep.sources.recognition import recognise_layout
from avir_prep.vision.presets import NO_CROP
from avir_protocols.errors import ProtocolError
from avir_protocols.languages import language_code
from avir_protocols.protocol import Protocol, load_protocol


def find_protocol(
    name: str | None,
    source: Path,
    pattern: str | None = None,
    language: str | None = None,
    source_fps: float | None = None,
) -> Protocol:
    """Load the protocol of that name or path, or else the usual one for the source, with these changes."""
    if not name:
        name = "avir" if is_recorded_corpus(source) else "folders" if pattern else recognise_layout(source)
    try:
        found = load_protocol(name)
    except ProtocolError as error:
        raise OptionError(f"--protocol: {error}") from error
    if pattern and (found.layout not in ("folders", "xm2vts") or is_recorded_corpus(source)):
        raise OptionError(f"--pattern is for folders of videos, and this source is read as {found.name}.")
    language = language or found.language
    try:
        language = language and language_code(language)
    except ValueError as error:
        raise OptionError(f"--language: {error}.") from error
    return replace(
        found, pattern=pattern or found.pattern, language=language, source_fps=source_fps or found.source_fps
    )


def protocol_of(options: SourceOptions) -> Protocol:
    """Load the protocol that those options ask for."""
    return find_protocol(
        options.protocol, options.source, options.pattern, options.language, options.source_fps
    )


def model_for(crop: str, landmarks: str | None, named: Path | None) -> Path | None:
    """Find the face model, unless the videos are not to be cropped."""
    return None if crop == NO_CROP else find_model(landmarks, named)


def find_model(landmarks: str | None = None, named: Path | None = None) -> Path:
    """Give the folder of the mesh's models, or dlib's predictor. Either is downloaded if need be.

    `landmarks` is mesh or dlib. If it is not given, a `named` file means dlib.
    """
    if landmarks == "dlib" or (not landmarks and named and named.is_file()):
        return find_predictor(named)
    if not named and (from_environment := os.environ.get("AVIR_MESH_MODELS")):
        named = Path(from_environment)
    if named and not model_file.has_mesh(named):
        raise OptionError(
            f"{named} is not a folder with the mesh's models, {' and '.join(model_file.MESH_SHA256)}, "
            f"as {model_file.MESH_URL}/ has them. Mend --landmark-model or AVIR_MESH_MODELS, or leave it out."
        )
    if folder := named or next(filter(model_file.has_mesh, model_file.mesh_folders()), None):
        return folder
    log.info("Downloading the face models (once).")
    return model_file.download_mesh()


def find_predictor(named: Path | None = None) -> Path:
    """Give the dlib predictor that the user named, or the installed one, which is downloaded if need be."""
    if not named and (from_environment := os.environ.get("AVIR_LANDMARK_MODEL")):
        named = Path(from_environment)
    if named and not named.is_file():
        raise OptionError(
            f"{named} is not a file. Mend --landmark-model or AVIR_LANDMARK_MODEL, or leave it out."
        )
    if path := named or model_file.installed_predictor():
        return path
    log.info("Downloading dlib's landmark model (64 MB, once; for non-commercial use).")
    return model_file.download_predictor()


def open_cache(folder: Path | None, off: bool = False) -> Cache:
    """Open the cache in that folder, or else the user's own."""
    return Cache(None if off else folder or model_file.user_cache())


def require_extra(extra: str, *modules: str) -> None:
    """Say how to install an extra, unless all its modules are there."""
    if missing := [name for name in modules if not find_spec(name)]:
        raise AvirError(f'This needs {missing[0]}. In AVIR\'s folder, run: pip install ".[{extra}]"')


def require_baseline() -> None:
    """Say how to install the baseline extra, unless it is there."""
    require_extra("baseline", "torch", "safetensors", "matplotlib", "sklearn")

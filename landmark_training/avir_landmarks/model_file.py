"""Find or download the 68-point model. Its terms keep it out of this package."""

import bz2
import hashlib
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs

from avir_landmarks.errors import LandmarkError

NAME = "shape_predictor_68_face_landmarks.dat"
SHA256 = "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f"
SIZE = 99_693_937
DEBIAN_PATH = Path("/usr/share/dlib") / NAME
URL = f"https://github.com/davisking/dlib-models/raw/master/{NAME}.bz2"


def user_cache() -> Path:
    """Give AVIR's cache folder: AVIR_CACHE if that is set, or else the system's usual place."""
    return Path(os.environ.get("AVIR_CACHE") or platformdirs.user_cache_path("avir", appauthor=False))


def installed_model() -> Path | None:
    """Give Debian's copy of the model, or else the cached one, or None if there is neither."""
    return next((path for path in (DEBIAN_PATH, user_cache() / NAME) if path.is_file()), None)


def known_digest(path: Path) -> str | None:
    """Give the SHA-256 of a copy that apt or the download has checked already, or None for any other."""
    return SHA256 if path == installed_model() and path.stat().st_size == SIZE else None


def download_model() -> Path:
    """Fetch the model from its author into the user's cache, which only ever holds a checked copy."""
    import ssl
    from http.client import HTTPException
    from urllib.request import urlopen

    import certifi

    # Python from python.org trusts no certificates of its own on macOS.
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    target = user_cache() / NAME
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent) as scratch:
            with urlopen(URL, timeout=60, context=context) as response, bz2.open(response) as packed:
                model = packed.read(SIZE + 1)
            if hashlib.sha256(model).hexdigest() != SHA256:
                raise ValueError("its checksum is wrong")
            unpacked = Path(scratch, NAME)
            unpacked.write_bytes(model)
            return unpacked.replace(target)
    except (OSError, EOFError, ValueError, HTTPException) as error:
        raise LandmarkError(
            f"The face landmark model is not on this machine, and the download failed ({error}).\n"
            "Get it in one of three ways:\n"
            f"  1. Name a copy of {NAME} with --landmark-model FILE or AVIR_LANDMARK_MODEL.\n"
            "  2. On Debian or Ubuntu, install the package libdlib-data.\n"
            f"  3. Run this again with internet access, to download {URL}"
        ) from error

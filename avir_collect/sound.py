"""PortAudio, which Linux machines may lack."""

from typing import Any

from avir_prep.errors import AvirError


def load_sounddevice() -> Any:
    try:
        import sounddevice
    except ImportError as error:
        raise AvirError('sounddevice is missing. In AVIR\'s folder, run: pip install ".[collect]"') from error
    except OSError as error:
        raise AvirError("PortAudio is missing. On Debian or Ubuntu, install libportaudio2.") from error
    return sounddevice

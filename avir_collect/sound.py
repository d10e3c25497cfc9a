"""PortAudio, which Linux machines may lack."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import SAMPLE_RATE
from avir_prep.errors import AvirError


def load_sounddevice() -> Any:
    try:
        import sounddevice
    except ImportError as error:
        raise AvirError('sounddevice is missing. In AVIR\'s folder, run: pip install ".[collect]"') from error
    except OSError as error:
        raise AvirError("PortAudio is missing. On Debian or Ubuntu, install libportaudio2.") from error
    return sounddevice


class Loudspeaker:
    """Pictures play without it, so it never raises. `trouble` says why it is silent."""

    def __init__(self) -> None:
        self.trouble = ""
        self._playing: Any = None

    def play(self, samples: NDArray[np.int16]) -> float:
        """Returns the seconds until the first sample is heard."""
        if not len(samples):
            return 0
        try:
            sounddevice = load_sounddevice()
        except AvirError as error:
            self.trouble = str(error)
            return 0
        levels = samples.astype(np.float32)
        try:
            # A Kinect's microphones are quiet.
            sounddevice.play(levels / max(1.5 * np.abs(levels).max(), 1000), SAMPLE_RATE)
        except sounddevice.PortAudioError as error:
            self.trouble = f"The sound cannot be played ({error})."
            return 0
        self._playing = sounddevice
        return float(sounddevice.get_stream().latency)

    def stop(self) -> None:
        if self._playing:
            self._playing.stop()

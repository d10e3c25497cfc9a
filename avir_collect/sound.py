"""Reach microphones and loudspeakers through PortAudio, which Linux machines may lack."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import SAMPLE_RATE
from avir_prep.errors import AvirError

_PORTAUDIO = threading.Lock()


def load_sounddevice() -> Any:
    """Import sounddevice, or raise AvirError that says what to install."""
    try:
        import sounddevice
    except ImportError as error:
        raise AvirError('sounddevice is missing. In AVIR\'s folder, run: pip install ".[collect]"') from error
    except OSError as error:
        raise AvirError("PortAudio is missing. On Debian or Ubuntu, install libportaudio2.") from error
    return sounddevice


def look_again() -> None:
    """Have PortAudio list its devices afresh, which it does only when it starts. No input may be open."""
    sounddevice = load_sounddevice()
    with _PORTAUDIO:
        sounddevice.stop()
        sounddevice._terminate()
        sounddevice._initialize()


class Loudspeaker:
    """A loudspeaker plays sound if it can. If not, `trouble` says why, and pictures play without it."""

    def __init__(self) -> None:
        self.trouble = ""
        self._playing: Any = None

    def play(self, samples: NDArray[np.int16]) -> float:
        """Start playing (N,) int16 samples at 16 kHz, and give the seconds until the first is heard."""
        if not len(samples):
            return 0
        try:
            sounddevice = load_sounddevice()
        except AvirError as error:
            self.trouble = str(error)
            return 0
        levels = samples.astype(np.float32)
        try:
            with _PORTAUDIO:
                # A Kinect's microphones are quiet.
                sounddevice.play(levels / max(1.5 * np.abs(levels).max(), 1000), SAMPLE_RATE)
                self._playing = sounddevice
                return float(sounddevice.get_stream().latency)
        except sounddevice.PortAudioError as error:
            self.trouble = f"The sound cannot be played ({error})."
            return 0

    def stop(self) -> None:
        """Stop the sound, if any is playing."""
        if self._playing:
            with _PORTAUDIO:
                self._playing.stop()

"""The one clock that both windows play takes by."""

import time

import numpy as np
import pytest

from avir_collect.playback import Playback
from avir_collect.sound import Loudspeaker
from studio import wait_for

LATENCY_S = 0.2
SOUND = np.zeros(101 * 16_000, np.int16)


@pytest.fixture
def heard(monkeypatch):
    """Stand in for the loudspeaker, and list the lengths that it was given."""
    lengths = []

    def play(_, samples):
        lengths.append(len(samples))
        return LATENCY_S

    monkeypatch.setattr(Loudspeaker, "play", play)
    return lengths


def test_frames_wait_for_the_sound_when_playing_from_the_middle(heard):
    started_s = time.perf_counter()
    playback = Playback(SOUND, {"rgb": [(100, "a"), (100.1, "b")], "ir": [(100, "c")]}, from_s=100)
    wait_for(lambda: not playback.is_playing)
    assert time.perf_counter() - started_s > LATENCY_S + 0.05
    assert playback.frames == {"rgb": "b", "ir": "c"}
    assert heard == [16_000]


def test_stopping_keeps_the_frame_in_view(heard):
    playback = Playback(SOUND, {"rgb": [(0, "a"), (100, "b")]})
    wait_for(lambda: playback.frames)
    playback.stop()
    wait_for(lambda: not playback.is_playing)
    assert playback.frames == {"rgb": "a"}

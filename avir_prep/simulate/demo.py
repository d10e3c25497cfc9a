"""Write the demo's corpus of drawn speakers before a simulated Kinect, under three lights."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.simulate.face import APPEARANCES
from avir_prep.simulate.kinect import Scene, Sensor
from avir_prep.simulate.performance import drawn_performance
from avir_prep.simulate.takes import write_take
from avir_protocols.script import Prompt

SPEAKER_PREFIX = "drawn-"


def write_demo_speaker(root: Path, number: int) -> None:
    """Enrol one drawn speaker in a corpus that exists already, and write their takes."""
    store, speaker = Store(root), f"{SPEAKER_PREFIX}{number + 1}"
    store.enrol(Speaker(speaker, Consent(True, "simulated speaker")))
    performance = drawn_performance(1, APPEARANCES[number])
    # Quiet at both ends, as a good take is.
    fade = np.sin(np.linspace(0, np.pi, len(performance.audio), dtype=np.float32)) ** 6
    performance = replace(performance, audio=performance.audio * fade)
    sensor = replace(Sensor(), colour=Sensor().colour.scaled(0.5))  # Quicker to render.
    scene = Scene(performance.size, 540 + 60 * number, sensor, seed=number)
    for light in "low", "even", "side":
        write_take(store, speaker, light, Prompt("hum", "hums", "ma ma", "ma ma", "en"), scene, performance)

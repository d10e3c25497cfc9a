"""A small recorded corpus, with a redo, a bad take and a hole."""

from dataclasses import replace

import numpy as np

from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.simulate.face import APPEARANCES
from avir_prep.simulate.kinect import Scene, Sensor
from avir_prep.simulate.performance import drawn_performance
from avir_prep.simulate.takes import write_take
from avir_protocols.script import Lighting, PromptSet, Script, Wording

SPEAKERS = {"amber": "female", "birch": "male", "cedar": "female"}
PROMPTS = [Wording("<b>x</b>", "one"), Wording("=1+1", "two")]
SCRIPT = Script("trial", [PromptSet("digits", PROMPTS)], [Lighting("even"), Lighting("side")])


def record_corpus(root):
    """Nobody has a take under side light but amber. Birch redid the first, and hides during the second."""
    store, sensor = (
        Store.for_recording(root, simulated=True),
        replace(Sensor(), colour=Sensor().colour.scaled(1 / 3)),
    )
    store.keep_script(SCRIPT)
    first, second = SCRIPT.prompts()
    for number, (name, sex) in enumerate(SPEAKERS.items()):
        store.enrol(Speaker(name, Consent(True, f"form of {name}"), attributes={"sex": sex}))
        shown = drawn_performance(1, APPEARANCES[number])
        scene, wall = Scene(shown.size, 560, sensor, seed=number), np.full_like(shown.pictures[0], 120)
        write_take(store, name, "even", first, scene, shown)
        hidden = replace(shown, pictures=shown.pictures[:14] + [wall] * 16)
        write_take(store, name, "even", second, scene, hidden if name == "birch" else shown)
        if name == "amber":
            write_take(store, name, "side", first, scene, shown)
        if name == "birch":
            write_take(store, name, "even", first, scene, shown, attempt=2)
    return root

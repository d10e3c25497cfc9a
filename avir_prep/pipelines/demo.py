"""Run the demo, which records drawn faces on a simulated Kinect and builds their dataset."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from avir_prep.corpus.store import Store
from avir_prep.dataset.format import INDEX
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.pipelines.build_splits.run import run_build
from avir_prep.pipelines.options import BuildOptions
from avir_prep.pipelines.resources import find_model
from avir_prep.runtime.progress import OnProgress, log
from avir_prep.runtime.workers import Workers
from avir_prep.simulate.demo import SPEAKER_PREFIX, write_demo_speaker
from avir_prep.simulate.face import APPEARANCES


def run_demo(out: Path, landmarks: str | None, landmark_model: Path | None, on_progress: OnProgress) -> str:
    """Build the demo's dataset in `out`, and give the build's summary. Only an earlier demo is replaced."""
    if (out / INDEX).exists() and not all(name.startswith(SPEAKER_PREFIX) for name in Dataset(out).speakers):
        raise AvirError(f"{out} holds a real dataset, so it was left alone. Give --out a new folder.")
    model = find_model(landmarks, landmark_model)
    with TemporaryDirectory() as scratch:
        log.info("Recording drawn faces on a simulated Kinect, with a hum for speech.")
        source = Store.for_recording(Path(scratch), simulated=True).root
        with Workers() as workers:
            for failure in workers.map(partial(write_demo_speaker, source), range(len(APPEARANCES))):
                if failure:
                    raise AvirError(f"The demo's takes could not be made: {failure}.")
        options = BuildOptions(
            source=source, out=out, landmark_model=model, no_cache=True, no_align=True, replace=True
        )
        return run_build(options, on_progress)

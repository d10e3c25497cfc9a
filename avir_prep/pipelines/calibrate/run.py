"""Run a calibration from faces, a checkerboard or measured points. What it finds goes to the log."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from avir_landmarks.calibration import Calibration, Method
from avir_landmarks.errors import LandmarkError
from avir_landmarks.fitting import held_out_errors
from avir_prep.corpus import Take, ledger
from avir_prep.corpus.consent import confirm_consent
from avir_prep.corpus.records import write_record
from avir_prep.errors import AvirError, OptionError
from avir_prep.pipelines.calibrate import targets
from avir_prep.pipelines.resources import find_model
from avir_prep.runtime.progress import log
from avir_prep.runtime.wording import count
from avir_prep.runtime.workers import Workers
from avir_prep.sources import read_corpus
from avir_prep.vision import survey
from avir_prep.vision.views import CalibrationView, grouped, overlay

_WORST_ERROR_PX = 3


def run_calibrate(
    source: Path | None,
    points: Path | None,
    out: Path,
    method: Method,
    jobs: int | None,
    landmarks: str | None,
    landmark_model: Path | None,
) -> Calibration:
    """Fit the mapping between the two cameras, and write it to `out`, with an overlay beside it."""
    if bool(source) == bool(points):
        raise OptionError("Give either SOURCE or --points.")
    if out.exists():
        try:
            Calibration.load(out)
        except LandmarkError as error:
            raise AvirError(
                f"{out} is not a calibration, so it was left alone. Choose another --out."
            ) from error
    notes: list[str] = []
    takes: list[Take] = []
    if points:
        views = targets.point_views(points, notes)
    elif source and (pictures := targets.board_pictures(source)):
        views = targets.board_views(pictures, notes)
    elif source:
        views, takes = _face_views(source, find_model(landmarks, landmark_model), jobs, notes)
    for note in notes:
        log.info(note)
    if not views:
        raise AvirError(
            f"{source or points} has nothing that both cameras saw: no face, board or point with a depth."
        )
    calibration = survey.fit_views(views, method)
    _report_errors(views, method)
    picture = out.with_name(f"{out.stem}-overlay.jpg")
    origins = ledger.origins_of(source, takes) if source else []
    # The overlay shows whole faces, so a withdrawal must be able to find it.
    with ledger.making("overlay", picture, origins, ledger.people_in(takes)) as making:
        confirm_consent(takes)
        write_record(out, calibration)
        picture.write_bytes(overlay(calibration, views))
        making.finish()
    log.info(f"Wrote {out}. To see the IR points (red) and the mapped colour points (green), open {picture}")
    return calibration


def _face_views(
    source: Path, model: Path, jobs: int | None, notes: list[str]
) -> tuple[list[CalibrationView], list[Take]]:
    """Give the views of faces, and the takes that they are of."""
    corpus = read_corpus(source)
    with Workers(jobs) as workers:
        views = survey.survey(corpus.takes, model, workers)
    if corpus.simulated:
        notes.append("These takes are simulated.")
    if views:
        notes.append("Errors on faces include the predictor's own scatter in the two pictures.")
    if not all(view.matches.depth_measured for view in views):
        notes.append("Some faces had no depth, so their parallax was estimated from the pictures.")
    seen = {view.name for view in views}
    return views, [take for take in corpus.takes if take.id in seen]


def _report_errors(views: Sequence[CalibrationView], method: Method) -> None:
    groups = grouped(views)
    points = sum(len(group.ir) for group in groups)
    log.info(f"Fitted to {count(points, 'point')} in {count(len(groups), 'group')}.")
    methods: list[Method] = [method] if method == "offset" else [method, "offset"]
    for name in methods:
        try:
            errors = held_out_errors(groups, views[0].rig, name)
        except LandmarkError:
            errors = np.zeros(0)
        if not len(errors):
            log.info("There are too few to hold any out, so its error is unknown.")
            return
        median, high = np.percentile(errors, [50, 95])
        log.info(f"Held-out error, {name} method: median {median:.2f} IR px, 95th percentile {high:.2f}.")
        if name == "depth" and median > _WORST_ERROR_PX:
            raise AvirError(
                "No one mapping fits. Check that it is all from one sensor, and that the points correspond."
            )

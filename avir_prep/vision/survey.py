"""Calibrate from the faces in a corpus's own takes, and check a calibration against them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from avir_landmarks.calibration import Calibration, Method
from avir_landmarks.errors import LandmarkError
from avir_landmarks.fitting import fit
from avir_landmarks.transfer import WORST_MISFIT, misfit
from avir_prep.corpus import Take, in_turn
from avir_prep.errors import AvirError, Rejected
from avir_prep.runtime.workers import Workers
from avir_prep.vision.face_views import survey_take
from avir_prep.vision.views import CalibrationView, grouped

_TAKES_A_ROUND = 12
_MOST_TAKES = 48
_ENOUGH_TAKES = 6


def survey(takes: Sequence[Take], model: Path, workers: Workers) -> list[CalibrationView]:
    """Find faces in a sample of every speaker's takes. Poorly lit ones count only if there are no others."""
    paired = [take for take in takes if take.may_be_paired and not take.rejection]
    order = in_turn(in_turn(paired, lambda take: take.lighting), lambda take: take.speaker)[:_MOST_TAKES]
    views: list[CalibrationView] = []
    # Another take adds more than another look at the same one, and costs as much.
    look = partial(survey_take, model=model, exposures=1 if len(order) >= _ENOUGH_TAKES else 3)
    for start in range(0, len(order), _TAKES_A_ROUND):
        results = workers.map(look, order[start : start + _TAKES_A_ROUND], lambda take: take.source)
        views += [view for result in results if not isinstance(result, Rejected) for view in result]
        if len({view.name for view in views if view.well_lit}) >= _ENOUGH_TAKES:
            break
    return [view for view in views if view.well_lit] or views


def fit_views(views: Sequence[CalibrationView], method: Method = "depth") -> Calibration:
    """Fit a calibration to those views."""
    return fit(grouped(views), views[0].rig, method)


def check_calibration(
    calibration: Calibration, views: Sequence[CalibrationView], name: object, mend: str
) -> None:
    """Raise an error that names the calibration and the mend, if it misses the faces in those views."""
    if views and (miss := median(misfit(calibration, view.matches) for view in views)) > WORST_MISFIT:
        raise AvirError(
            f"{name} does not fit these takes: it misses their faces by "
            f"{miss:.0%} of the eye distance. {mend}"
        )


def by_rig(takes: Iterable[Take], is_given: bool) -> dict[str, list[Take]]:
    """Group the takes that share a calibration. One that `is_given` outranks a maker's."""
    rigs = defaultdict(list)
    for take in takes:
        if not take.rejection and _wants_calibration(take, is_given):
            rigs[take.rig_id].append(take)
    return dict(rigs)


def calibrated(takes: Iterable[Take], calibrations: Mapping[str, Calibration], is_given: bool) -> list[Take]:
    """Give each take of those rigs its rig's calibration."""
    return [
        replace(take, calibration=calibrations[take.rig_id])
        if take.rig_id in calibrations and _wants_calibration(take, is_given)
        else take
        for take in takes
    ]


def calibration_for_takes(
    given: Path | None, takes: Sequence[Take], model: Path, workers: Workers
) -> Calibration | None:
    """Check the given calibration, or else fit one. Give None if no take has a face in both streams."""
    calibration = Calibration.load(given) if given else None
    views = survey(takes, model, workers)
    if calibration:
        check_calibration(
            calibration,
            views,
            given,
            "It is probably another sensor's. Move it aside, or leave out --calibration.",
        )
    elif views:
        calibration = fit_views(views)
        check_calibration(
            calibration, views, "One calibration", "Keep each sensor's takes in a source of their own."
        )
    return calibration


def calibration_of_take(take: Take, model: Path | None) -> Calibration | None:
    """Fit a calibration to one take alone, in this process, if it shows a face in both streams."""
    with suppress(LandmarkError):
        if model and take.needs_calibrating and (views := survey_take(take, model)):
            return fit_views(views)
    return None


def _wants_calibration(take: Take, is_given: bool) -> bool:
    return take.may_be_paired if is_given else take.needs_calibrating

"""Turn takes into jobs, by digesting their files and settling the calibration."""

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from avir_landmarks.calibration import Calibration
from avir_landmarks.model_file import model_digest
from avir_prep.corpus import Take
from avir_prep.corpus.decision import obeying
from avir_prep.corpus.decisions import Decisions
from avir_prep.dataset.format import calibration_name
from avir_prep.pipelines.cutting.by_faces import may_be_recut, recut
from avir_prep.pipelines.cutting.by_text import place_parts
from avir_prep.pipelines.cutting.known_parts import remember_parts
from avir_prep.pipelines.delays import with_delays
from avir_prep.pipelines.mouths import usual_format
from avir_prep.pipelines.settings import Job, Settings, plan_job
from avir_prep.runtime.files import printable
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.workers import Workers
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.vision.presets import NO_CROP
from avir_prep.vision.survey import by_rig, calibrated, calibration_for_takes


class Planner:
    """Plans the work on a source's takes. `digests` has the checksum of each file that could be read."""

    def __init__(self, source: Path, takes: Sequence[Take], settings: Settings) -> None:
        self.settings = settings
        self.notes: list[str] = []
        self.calibrations: dict[str, Calibration] = {}
        """Those in use, by the names of their files in a dataset."""
        found = settings.cache.digests(
            source, {path for take in takes if not take.rejection for path in take.files}
        )
        self.digests = {path: digest for path, digest in found.items() if isinstance(digest, str)}
        errors = {path: error for path, error in found.items() if isinstance(error, OSError)}
        for model in filter(None, (settings.tracking.model, settings.tracking.ir_model)):
            self.digests[model] = model_digest(model)
        self.takes = [_with_errors(take, errors) for take in takes] if errors else list(takes)
        """Those takes with a file that cannot be read are now rejected."""

    def place_parts(self, extra: Pronunciations | None, workers: Workers, progress: Stage) -> None:
        """Fit the parts of long videos to their speech. If `extra` is None, they are not aligned."""
        self.takes = place_parts(self.takes, self.digests, extra, self.settings, workers, progress)

    def fit_mouths(self, keep_rate: bool, workers: Workers) -> None:
        """If the videos are not to be cropped, take on their size, and with `keep_rate` their rate."""
        if self.settings.crop == NO_CROP:
            wholes = {take.source: replace(take, part=None) for take in self.takes}
            size, fps = usual_format(list(wholes.values()), workers)
            self.settings = self.settings.sized(size, fps if keep_rate else None)

    def recut(
        self, failed: Sequence[Take], decisions: Decisions, workers: Workers, progress: Stage
    ) -> list[Take]:
        """Put whatever can be kept of these takes in their place, and give the new takes."""
        takes = [take for take in failed if may_be_recut(take)]
        replacements = recut(takes, self.digests, self.settings, workers, progress)
        takes = [own for take in self.takes for own in replacements.get(take.id, [take])]
        self.notes += decisions.match_parts(takes)
        self.takes = [
            obeying(take, decisions.of(take)) if take.part and take.part.kind == "stretch" else take
            for take in takes
        ]
        remember_parts(self.takes, self.settings.cache)
        new_ids = {take.id for own in replacements.values() for take in own}
        return [take for take in self.takes if take.id in new_ids]

    def calibrate(
        self,
        given: Path | None,
        workers: Workers,
        dataset: Path | None = None,
        done_keys: Container[str] = (),
    ) -> None:
        """Give each rig's takes a calibration: the given one, or the `dataset`'s own, or a new one.

        One that is not new must fit the takes that are not done yet.
        """
        if not (model := self.settings.tracking.model):
            return
        rigs, calibrations = by_rig(self.takes, bool(given)), {}
        for rig, takes in rigs.items():
            name = calibration_name(rig if len(rigs) > 1 else "")
            # A dataset keeps its calibration, so that a new speaker does not change every clip.
            path = given or (dataset / name if dataset and (dataset / name).exists() else None)
            if path:
                known = calibrated(takes, {rig: Calibration.load(path)}, is_given=True)
                takes = [take for take in known if self._job(take).key not in done_keys]
            if calibration := calibration_for_takes(path, takes, model, workers):
                calibrations[rig] = self.calibrations[name] = calibration
        self.takes = calibrated(self.takes, calibrations, bool(given))

    def correct_delays(self, workers: Workers, progress: Stage) -> None:
        """Put sound that has a clock of its own in step with the lips."""
        if self.settings.tracking.model:
            jobs = self.jobs([take for take in self.takes if take.sound_path])
            delayed = {
                take.id: take for take in with_delays(jobs, self.settings, workers, progress, self.notes)
            }
            self.takes = [delayed.get(take.id, take) for take in self.takes]

    def jobs(self, takes: Sequence[Take]) -> list[Job]:
        """Give a job for each of these takes that is not rejected."""
        return [self._job(take) for take in takes if not take.rejection]

    def _job(self, take: Take) -> Job:
        return plan_job(take, self.settings, self.digests)


def _with_errors(take: Take, errors: dict[Path, OSError]) -> Take:
    faults = (
        f"{printable(path.name)} cannot be read ({errors[path].strerror})"
        for path in take.files & errors.keys()
    )
    return replace(take, rejection=take.rejection or min(faults, default=""))

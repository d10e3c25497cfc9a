"""Turn takes into jobs, by digesting their files and settling the calibration."""

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from avir_landmarks.calibration import Calibration
from avir_landmarks.model_file import model_digest
from avir_prep.corpus import Take
from avir_prep.corpus.decisions import Decisions, obeying
from avir_prep.pipelines.cutting.by_faces import may_be_recut, recut
from avir_prep.pipelines.cutting.by_text import place_parts
from avir_prep.pipelines.cutting.known_parts import remember_parts
from avir_prep.pipelines.mouths import usual_format
from avir_prep.pipelines.settings import Job, Settings, plan_job
from avir_prep.runtime.files import printable
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.workers import Workers
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.vision.presets import NO_CROP
from avir_prep.vision.survey import calibration_for_takes


class Planner:
    """Plans the work on a source's takes. `digests` has the checksum of each file that could be read."""

    def __init__(self, source: Path, takes: Sequence[Take], settings: Settings) -> None:
        self.settings = settings
        self.notes: list[str] = []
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

    def calibrate(self, path: Path | None, done_keys: Container[str], workers: Workers) -> None:
        """Use the given calibration, if it fits the takes that are not done yet, or else fit one."""
        if not (model := self.settings.tracking.model):
            return
        paired = [take for take in self.takes if take.may_be_paired and not take.rejection]
        if path:
            self._use(Calibration.load(path))
            paired = [take for take in paired if self._job(take).key not in done_keys]
        self._use(calibration_for_takes(path, paired, model, workers))

    def jobs(self, takes: Sequence[Take]) -> list[Job]:
        """Give a job for each of these takes that is not rejected."""
        return [self._job(take) for take in takes if not take.rejection]

    def _job(self, take: Take) -> Job:
        return plan_job(take, self.settings, self.digests)

    def _use(self, calibration: Calibration | None) -> None:
        self.settings = self.settings.calibrated(calibration)


def _with_errors(take: Take, errors: dict[Path, OSError]) -> Take:
    faults = (
        f"{printable(path.name)} cannot be read ({errors[path].strerror})"
        for path in take.files & errors.keys()
    )
    return replace(take, rejection=take.rejection or min(faults, default=""))

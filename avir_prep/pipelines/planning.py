"""Turn takes into jobs, by digesting their files and settling the calibration."""

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from avir_landmarks.calibration import Calibration
from avir_landmarks.model_file import model_digest
from avir_prep.corpus import Take
from avir_prep.pipelines.settings import Job, Settings, plan_job
from avir_prep.runtime.files import printable
from avir_prep.runtime.workers import Workers
from avir_prep.vision.survey import calibration_for_takes


class Planner:
    """Plans the work on a source's takes. `digests` has the checksum of each file that could be read."""

    def __init__(self, source: Path, takes: Sequence[Take], settings: Settings) -> None:
        self.settings = settings
        found = settings.cache.digests(
            source, {path for take in takes if not take.rejection for path in take.files}
        )
        self.digests = {path: digest for path, digest in found.items() if isinstance(digest, str)}
        errors = {path: error for path, error in found.items() if isinstance(error, OSError)}
        for model in filter(None, (settings.tracking.model, settings.tracking.ir_model)):
            self.digests[model] = model_digest(model)
        self.takes = [_with_errors(take, errors) for take in takes] if errors else list(takes)
        """Those takes with a file that cannot be read are now rejected."""

    def calibrate(self, path: Path | None, done_keys: Container[str], workers: Workers) -> None:
        """Use the given calibration, if it fits the takes that are not done yet, or else fit one."""
        paired = [take for take in self.takes if take.may_be_paired and not take.rejection]
        if path:
            self._use(Calibration.load(path))
            paired = [take for take in paired if self._job(take).key not in done_keys]
        self._use(calibration_for_takes(path, paired, self.settings.tracking.model, workers))

    def jobs(self) -> list[Job]:
        """Give a job for each take that is not rejected."""
        return [self._job(take) for take in self.takes if not take.rejection]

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

"""Prepare takes for a reviewer in the background: the one in view, and then those that come next."""

import threading
from dataclasses import replace
from functools import partial

from avir_collect.review.preview import TakePreview
from avir_collect.review.preview_task import make_preview
from avir_landmarks.calibration import Calibration
from avir_prep.corpus import Take
from avir_prep.errors import AvirError
from avir_prep.pipelines.settings import Settings
from avir_prep.runtime.workers import Workers, available_cores

_MOST_KEPT = 8


class PreviewLoader:
    """The loader makes previews one at a time in a worker process, and keeps the latest few."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._workers = settings, Workers(1, may_fork=False)
        self._wanted: list[Take] = []
        self._calibrations: dict[str, Calibration] = {}
        self._ready: dict[Take, TakePreview | str] = {}
        self._changed, self._closed = threading.Event(), False
        threading.Thread(target=self._prepare, daemon=True).start()

    def want(self, takes: list[Take]) -> None:
        """Ask for the previews of these takes, the most urgent first, in place of earlier requests."""
        self._wanted = takes
        self._changed.set()

    def get(self, take: Take) -> TakePreview | str | None:
        """Give a take's preview, or the reason why there is none, or None while it is being made."""
        return self._ready.get(take)

    def close(self) -> None:
        """Stop making previews, and end the worker."""
        self._closed = True
        self._changed.set()
        self._workers.close()

    def _prepare(self) -> None:
        while self._changed.wait() and not self._closed:
            self._changed.clear()
            if take := next((take for take in self._wanted if take not in self._ready), None):
                self._ready[take] = self._load(take)
                unwanted = [old for old in self._ready if old not in self._wanted]
                for old in unwanted[:-_MOST_KEPT]:
                    del self._ready[old]
                self._changed.set()

    def _load(self, take: Take) -> TakePreview | str:
        if take.needs_calibrating:
            take = replace(take, calibration=self._calibrations.get(take.rig_id))
        try:
            task = partial(make_preview, settings=self._settings, threads=available_cores())
            (result,) = self._workers.map(task, [take], lambda take: take.name)
        except (AvirError, OSError) as error:
            return str(error)
        if not isinstance(result, TakePreview):
            return str(result)
        # Only a take with nothing wrong is trusted to calibrate the rest.
        if result.calibration and not (result.trouble or result.check.findings):
            self._calibrations[take.rig_id] = result.calibration
        return result

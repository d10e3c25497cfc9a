"""Work the real window as an operator would, and measure how the PC copes."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from PyQt6.QtCore import QTimer

from avir_collect.capture import PRE_ROLL_S, Capture
from avir_collect.devices.simulated import SimulatedKinect
from avir_collect.session import SHORTEST_TAKE_S, TAIL_S, State
from avir_collect.ui.app import Checks, recorder
from avir_collect.ui.window import RecorderWindow
from avir_prep.corpus.records import TakeRecord
from avir_prep.corpus.store import Store
from avir_prep.quality.findings import titles_of, verdict_of
from avir_prep.runtime.wording import count
from avir_protocols.script import Script

_PATIENCE_S = 10

Until = Callable[[], object]


@dataclass
class RehearsalResult:
    """This is what a rehearsal measured. `failure` is empty only if it ran to its end.

    `to_ready_s` and `to_saved_s` hold, for each take, the seconds from stop until the next could begin and
    until it was on the disk. `size` is the bytes of all the takes.
    """

    takes: list[TakeRecord] = field(default_factory=list)
    to_ready_s: list[float] = field(default_factory=list)
    to_saved_s: list[float] = field(default_factory=list)
    verdicts: list[tuple[str, float]] = field(default_factory=list)
    """Each verdict comes with the seconds that it took from stop."""
    size: int = 0
    failure: str = "The rehearsal was stopped before its end."

    def describe(self) -> Iterator[str]:
        """Yield the lines of the report, which ends by saying whether the PC kept up."""
        whole = [take for take in self.takes if take.status == "complete"]
        yield f"Saved {count(len(whole), 'simulated take')}" + (
            f" as speaker {whole[0].speaker}." if whole else "."
        )
        if not whole or not self.to_saved_s:
            return
        for stream in whole[0].streams:
            kept = sum(take.streams[stream].count for take in whole)
            dropped = sum(take.streams[stream].dropped for take in whole)
            yield f"  {stream:<6} {kept:>7} kept {dropped:>5} dropped"
        seconds = sum(take.streams["rgb"].last_s for take in self.takes)
        yield f"Disk: {self.size / seconds / 1e6:.1f} MB/s."
        yield (
            f"From stop, at worst: ready in {max(self.to_ready_s):.2f} s, "
            f"saved in {max(self.to_saved_s):.2f} s."
        )
        if self.verdicts:
            names, waits_s = zip(*self.verdicts, strict=True)
            tally = ", ".join(f"{number} {name}" for name, number in Counter(names).items())
            yield f"Verdicts, at worst {max(waits_s):.2f} s from stop: {tally}."
            yield "The simulated speaker does not say the prompts, so warnings about sound are expected."
        if any(counts.dropped for take in whole for counts in take.streams.values()):
            yield "NOT READY: frames were dropped. Close other programs, and run avir-collect doctor."
        elif not self.failure:
            yield "This PC kept up."


def run_rehearsal(
    corpus: Path,
    script: Script,
    device: SimulatedKinect,
    lossless: bool,
    checks: Checks | None,
    takes: int,
    seconds: float,
) -> RehearsalResult:
    """Enrol a simulated speaker, and record `takes` takes of about `seconds` each in the real window."""
    result = RehearsalResult()
    store = Store.for_recording(corpus, simulated=True)
    with recorder(store, script, Capture(device), lossless, checks) as window:
        steps = _operate(window, device, takes, seconds, result)
        until = _after(0)

        def advance() -> None:
            nonlocal until
            if window.isVisible() and until():
                until = next(steps, window.close)

        timer = QTimer(window)
        timer.timeout.connect(advance)
        timer.start(10)
    result.takes = window.finished
    return result


def _after(seconds: float) -> Until:
    deadline = time.perf_counter() + seconds
    return lambda: time.perf_counter() >= deadline


def _operate(
    window: RecorderWindow, device: SimulatedKinect, takes: int, seconds: float, result: RehearsalResult
) -> Iterator[Until]:
    """Act as the operator. Each yield gives a condition to wait for, while the window goes on running."""
    window.enrolment.form.setText("simulated speaker")
    window.enrolment.consent.click()
    window.enrolment.enrol.click()
    if not (page := window.page):
        result.failure = window.enrolment.notice.text()
        return
    session, progress = page.session, page.session.progress
    conditions = len(progress.lightings)
    # Spread over the lighting conditions, as a real session's takes are.
    numbers = []
    for turn in range(takes):
        prompt, lighting = divmod(turn, conditions)
        numbers.append(lighting * len(progress.prompts) + prompt)
    for number in sorted(numbers):
        session.go_to(number)
        if session.state is State.LIGHTING:
            yield _after(0.3)
            page.act("press")
        out_of_patience = _after(_PATIENCE_S)
        yield lambda: not session.obstacle() or out_of_patience()  # noqa: B023
        device.rewind()
        yield _after(PRE_ROLL_S + 0.06)
        page.act("press")
        if session.state is not State.RECORDING:
            result.failure = page.notice.text()
            return
        spoken = _after(max(seconds - PRE_ROLL_S - TAIL_S - 0.14, SHORTEST_TAKE_S))
        yield lambda: spoken() or not session.recording  # noqa: B023
        stopped_s = time.perf_counter()
        if session.recording:
            page.act("press")
        yield lambda: not session.recording
        result.to_ready_s.append(time.perf_counter() - stopped_s)
        yield lambda: not session.is_saving
        result.to_saved_s.append(time.perf_counter() - stopped_s)
        if session.finished[-1].status != "complete":
            result.failure = session.notice.text if session.notice else "A take was interrupted."
            return
        yield lambda: not session.being_checked()
        if (findings := progress.findings.get(number)) is not None:
            verdict = verdict_of(findings) + (f" ({titles_of(findings)})" if findings else "")
            result.verdicts.append((verdict, time.perf_counter() - stopped_s))
        result.size += sum(
            path.stat().st_size for path in session.store.folder_of(session.finished[-1]).glob("*")
        )
    result.failure = ""

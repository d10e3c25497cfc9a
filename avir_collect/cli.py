"""avir-collect. Commands import what they need only when they run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from avir_prep import __version__
from avir_prep.cli import options
from avir_prep.cli.options import FILE, FOLDER, Number
from avir_prep.cli.program import SETTINGS, Program
from avir_prep.errors import AvirError

if TYPE_CHECKING:
    from avir_collect.devices import Device
    from avir_collect.devices.simulated import SimulatedKinect
    from avir_collect.ui.app import Checks
    from avir_protocols.script import Script

_FAULTS: dict[str, dict[str, Any]] = {
    "15fps": {"colour_at_15_fps": True},
    "drops": {"dropped_frames": 0.02, "lost_audio": 0.02},
    "drift": {"audio_drift": 0.001},
}

_corpus = click.argument("corpus", type=FOLDER)
_script = click.option(
    "--script",
    "script_name",
    metavar="NAME|FILE",
    help="avir, avir-thesis, xm2vts, isolated-digits, or your own.  [default: the corpus's last, or avir]",
)
_lossless = click.option(
    "--lossless", is_flag=True, help="Keep colour bit for bit too. Needs more CPU and disk."
)
_video = click.option(
    "--video",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Show the simulated Kinect the first 4 s of this video, in place of a drawn face.",
)
_fault = click.option(
    "--fault",
    "faults",
    type=click.Choice(list(_FAULTS)),
    multiple=True,
    help="Give the simulated Kinect this fault.",
)


def _device_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in [
        _fault,
        _video,
        click.option("--full-range", is_flag=True, help="Mark Kinect colour as 0-255, not 16-235."),
        click.option("--microphone", metavar="NAME|N", help="For the webcam.  [default: the system's]"),
        click.option(
            "--camera", type=click.IntRange(0), default=0, metavar="N", help="Which webcam, from 0."
        ),
        click.option(
            "--device",
            type=click.Choice(["kinect", "webcam", "simulated"], case_sensitive=False),
            default="kinect",
            show_default=True,
        ),
    ]:
        command = option(command)
    return command


@click.group(cls=Program, context_settings=SETTINGS)
@click.version_option(__version__)
def main() -> None:
    """Record prompted colour, infrared and audio takes.

    \b
    Examples:
      avir-collect doctor
      avir-collect rehearse trial
      avir-collect record corpus
      avir-collect review corpus
    """


@main.command()
@_corpus
@_script
@_lossless
@options.thresholds
@options.landmark_model
@_device_options
def record(
    corpus: Path,
    script_name: str | None,
    lossless: bool,
    thresholds_file: Path | None,
    landmark_model: Path | None,
    **device_options: Any,
) -> None:
    """Open the recorder.

    CORPUS is a folder that is new, empty or recorded into before.

    \b
    Examples:
      avir-collect record corpus
      avir-collect record corpus --device webcam --script prompts.txt
    """
    from avir_collect.ui import check_qt

    script, checks = _choose_script(corpus, script_name), _checks(corpus, thresholds_file, landmark_model)
    device = _open_device(**device_options)
    check_qt()
    from avir_collect.ui.app import run_recorder

    for line in run_recorder(corpus, script, device, lossless, checks):
        click.echo(line)


@main.command()
@_corpus
@click.option("--takes", type=click.IntRange(1), default=6, show_default=True, metavar="N")
@click.option(
    "--seconds", type=Number(1.2, 3000), help="The length of each take.  [default: 3, or the video's]"
)
@_script
@_lossless
@_video
@_fault
@options.landmark_model
def rehearse(
    corpus: Path,
    takes: int,
    seconds: float | None,
    script_name: str | None,
    lossless: bool,
    video: Path | None,
    faults: tuple[str, ...],
    landmark_model: Path | None,
) -> None:
    """Prove that this PC can record.

    It runs the real window unattended, on a simulated Kinect, as a new speaker.

    \b
    Examples:
      avir-collect rehearse trial
      avir-collect rehearse trial --takes 1 --seconds 600
    """
    from avir_collect.ui import check_qt

    script = _choose_script(corpus, script_name)
    if takes > (slots := len(script.prompts()) * len(script.lighting)):
        raise click.BadParameter(f"the script {script.name} has only {slots}.", param_hint="--takes")
    check_qt(display_needed=False)
    from avir_collect.ui.rehearsal import run_rehearsal

    device = _simulated(video, faults)
    seconds = seconds or (len(device.frames["rgb"]) / 30 if video else 3)
    outcome = run_rehearsal(
        corpus, script, device, lossless, _checks(corpus, None, landmark_model), takes, seconds
    )
    for line in outcome.describe():
        click.echo(line)
    if outcome.failure:
        raise AvirError(outcome.failure)


@main.command()
@click.argument("corpus", type=options.EXISTING_FOLDER)
@options.protocol
@options.pattern
@options.new_decisions
@options.thresholds
@options.cache
@options.landmark_model
def review(
    corpus: Path,
    protocol_name: str | None,
    pattern: str | None,
    decisions_file: Path | None,
    thresholds_file: Path | None,
    cache: Path | None,
    landmark_model: Path | None,
) -> None:
    """Watch takes, worst first, and accept, reject or correct them.

    CORPUS is anything that build-splits reads, and the next build obeys your decisions. An outside corpus
    is not written to.

    \b
    Example:
      avir-collect review corpus
    """
    from contextlib import closing

    from avir_collect.review import Review
    from avir_collect.showings import Showings
    from avir_collect.ui import check_qt
    from avir_prep.build.settings import Settings
    from avir_prep.cache import Cache
    from avir_prep.quality.thresholds import load_thresholds

    protocol, limits = (
        options.find_protocol(protocol_name, corpus, pattern),
        load_thresholds(corpus, thresholds_file),
    )
    settings = Settings.for_checking(options.find_model(landmark_model), protocol.fps, Cache(None), limits)
    with closing(Showings(settings)) as showings:
        check_qt()
        from avir_collect.ui.reviewer import ReviewWindow
        from avir_collect.ui.theme import show_until_interrupted, styled_application

        application = styled_application()
        window = ReviewWindow(Review(corpus, protocol, decisions_file, options.open_cache(cache)), showings)
        show_until_interrupted(window)
        application.exec()
    if (path := window.review.decisions.path).exists():
        click.echo(f"The decisions are in {path}. Build again to apply them.")


@main.command()
@click.option("--corpus", type=FOLDER, default=".", help="Test the disk that this is on.  [default: here]")
@click.option("--report", type=FILE, help="Also save the findings, to send with a question.")
@_lossless
@_device_options
def doctor(corpus: Path, report: Path | None, lossless: bool, **device_options: Any) -> None:
    """Say what this PC lacks for recording, and how to mend it.

    \b
    Example:
      avir-collect doctor --corpus D:\\corpus --report doctor.txt
    """
    from avir_collect.doctor import describe_machine, examine

    findings = []
    for finding in examine(partial(_open_device, **device_options), corpus, lossless):
        findings.append((finding.verdict, f"{finding.verdict:<5} {finding.topic:<11} {finding.text}"))
        click.echo(findings[-1][1])
    if report:
        lines = [
            *describe_machine(),
            f"device: {device_options['device']}",
            "",
            *(line for _, line in findings),
        ]
        report.write_text("\n".join(lines) + "\n", "utf-8")
        click.echo(f"Saved {report}")
    if any(verdict == "FAIL" for verdict, _ in findings):
        raise AvirError("This PC is not ready to record. Mend the lines marked FAIL.")


def _choose_script(corpus: Path, name: str | None) -> "Script":
    from avir_prep.corpus.store import Store, is_recorded_corpus
    from avir_protocols.script import load_script

    last = Store(corpus).script() if not name and is_recorded_corpus(corpus) else None
    return last or load_script(name or "avir")


def _checks(corpus: Path, thresholds_file: Path | None, model: Path | None) -> "Checks | None":
    """A speaker may be waiting, so the lack of a model does not stop a recording."""
    from avir_landmarks.errors import LandmarkError
    from avir_prep.quality.thresholds import load_thresholds

    limits = load_thresholds(corpus, thresholds_file)
    try:
        return options.find_model(model), limits
    except LandmarkError as error:
        click.echo(f"{error}\nUntil then, takes are recorded but not checked.", err=True)
        return None


def _open_device(
    device: str,
    camera: int,
    microphone: str | None,
    full_range: bool,
    video: Path | None,
    faults: tuple[str, ...],
) -> "Device":
    from avir_collect.devices.kinect import Kinect
    from avir_collect.devices.webcam import Webcam

    if device == "simulated":
        return _simulated(video, faults)
    if video or faults:
        raise click.UsageError("--video and --fault are for --device simulated.")
    return Webcam(camera, microphone) if device == "webcam" else Kinect(full_range)


def _simulated(video: Path | None, faults: tuple[str, ...]) -> "SimulatedKinect":
    from avir_collect.devices.simulated import Faults, SimulatedKinect
    from avir_prep.simulate.performance import drawn_performance, video_performance

    settings = {name: value for fault in faults for name, value in _FAULTS[fault].items()}
    return SimulatedKinect(video_performance(video) if video else drawn_performance(), Faults(**settings))

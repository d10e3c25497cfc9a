"""Define avir-collect record and avir-collect rehearse, which both open the recorder."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from avir_collect.cli import devices
from avir_collect.device_choice import DeviceChoice
from avir_prep.cli import options
from avir_prep.cli.options import FOLDER, Number
from avir_prep.errors import AvirError

if TYPE_CHECKING:
    from avir_collect.ui.app import Checks
    from avir_protocols.script import Script

_corpus = click.argument("corpus", type=FOLDER)
_script = click.option(
    "--script",
    "script_name",
    metavar="NAME|FILE",
    help="avir, avir-thesis, xm2vts, isolated-digits, or your own.  [default: the corpus's last, or avir]",
)


@click.command()
@_corpus
@_script
@options.language
@click.option("--shuffle", type=int, metavar="SEED", help="Give each speaker their own order of prompts.")
@click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="NAME[=A,B]",
    help="Ask this at enrolment, with any choices. May be repeated.",
)
@click.option("--hands-free", is_flag=True, help="Stop on silence, go on, and repeat what fails.")
@devices.lossless_option
@options.thresholds
@options.face_model
@devices.device_choice
def record(
    corpus: Path,
    script_name: str | None,
    language: str | None,
    shuffle: int | None,
    fields: tuple[str, ...],
    hands_free: bool,
    lossless: bool,
    thresholds: Path | None,
    landmarks: str | None,
    landmark_model: Path | None,
    **device_options: Any,
) -> None:
    """Open the recorder.

    CORPUS is a folder that is new, empty or recorded into before.

    \b
    Examples:
      avir-collect record corpus
      avir-collect record corpus --device webcam --script prompts.xlsx --language de --hands-free
    """
    from avir_collect.ui import check_qt
    from avir_prep.corpus.scripts import adjusted
    from avir_prep.corpus.store import check_recordable

    choice = devices.chosen(**device_options)
    check_recordable(corpus)
    script = adjusted(_choose_script(corpus, script_name), language, shuffle, fields)
    checks = _checks(corpus, thresholds, landmarks, landmark_model)
    check_qt()
    from avir_collect.ui.app import run_recorder

    for line in run_recorder(corpus, script, choice, lossless, checks, hands_free):
        click.echo(line)


@click.command()
@_corpus
@click.option("--takes", type=click.IntRange(1), default=6, show_default=True, metavar="N")
@click.option(
    "--seconds", type=Number(1.2, 3000), help="The length of each take.  [default: 3, or the video's]"
)
@_script
@options.language
@devices.lossless_option
@devices.video_option
@devices.fault_option
@options.face_model
def rehearse(
    corpus: Path,
    takes: int,
    seconds: float | None,
    script_name: str | None,
    language: str | None,
    lossless: bool,
    video: Path | None,
    faults: tuple[str, ...],
    landmarks: str | None,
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
    from avir_prep.corpus.scripts import adjusted

    script = adjusted(_choose_script(corpus, script_name), language)
    if takes > (slots := len(script.prompts()) * len(script.lighting)):
        raise click.BadParameter(f"the script {script.name} has only {slots}.", param_hint="--takes")
    check_qt(display_needed=False)
    from avir_collect.ui.rehearsal import run_rehearsal

    device = DeviceChoice(video=video, faults=faults).simulated()
    seconds = seconds or (len(device.frames["rgb"]) / 30 if video else 3)
    result = run_rehearsal(
        corpus, script, device, lossless, _checks(corpus, None, landmarks, landmark_model), takes, seconds
    )
    for line in result.describe():
        click.echo(line)
    if result.failure:
        raise AvirError(result.failure)


def _choose_script(corpus: Path, name: str | None) -> "Script":
    from avir_prep.corpus.scripts import read_script
    from avir_prep.corpus.store import Store, is_recorded_corpus

    last = Store(corpus).script() if not name and is_recorded_corpus(corpus) else None
    return last or read_script(name or "avir")


def _checks(
    corpus: Path, thresholds: Path | None, landmarks: str | None, model: Path | None
) -> "Checks | None":
    """Find what the live checks need. A speaker may be waiting, so a missing model only turns them off."""
    from avir_landmarks.errors import LandmarkError
    from avir_prep.pipelines.resources import find_model
    from avir_prep.quality.thresholds import load_thresholds

    limits = load_thresholds(corpus, thresholds)
    try:
        return find_model(landmarks, model), limits
    except LandmarkError as error:
        click.echo(f"{error}\nUntil then, takes are recorded but not checked.", err=True)
        return None

"""Define avir-collect doctor, which checks that a PC can record."""

from pathlib import Path
from typing import Any

import click

from avir_collect.cli import devices
from avir_prep.cli.options import FILE, FOLDER
from avir_prep.errors import AvirError


@click.command()
@click.option("--corpus", type=FOLDER, default=".", help="Test the disk that this is on.  [default: here]")
@click.option("--report", type=FILE, help="Also save the findings, to send with a question.")
@devices.lossless_option
@devices.device_choice
def doctor(corpus: Path, report: Path | None, lossless: bool, **device_options: Any) -> None:
    """Say what this PC lacks for recording, and how to mend it.

    \b
    Example:
      avir-collect doctor --corpus D:\\corpus --report doctor.txt
    """
    from avir_collect.doctor import describe_machine, examine

    lines, verdicts = [], []
    for diagnosis in examine(devices.chosen(**device_options), corpus, lossless):
        line = f"{diagnosis.verdict:<5} {diagnosis.topic:<11} {diagnosis.text}"
        click.echo(line)
        lines.append(line)
        verdicts.append(diagnosis.verdict)
    if report:
        heading = [*describe_machine(), f"device: {device_options['device']}", ""]
        report.write_text("\n".join(heading + lines) + "\n", "utf-8")
        click.echo(f"Saved {report}")
    if "FAIL" in verdicts:
        raise AvirError("This PC is not ready to record. Mend the lines marked FAIL.")

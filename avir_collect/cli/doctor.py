"""avir-collect doctor"""

from functools import partial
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

    findings = []
    for finding in examine(partial(devices.open_device, **device_options), corpus, lossless):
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

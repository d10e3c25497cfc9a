"""avir-prep check"""

from collections import Counter
from pathlib import Path

import click

from avir_prep.cli import options


@click.command()
@click.argument("source", type=options.EXISTING_FOLDER)
@click.option("--out", required=True, type=options.FOLDER, help="Where to write checks.csv and report.html.")
@options.protocol
@options.pattern
@options.thresholds
@options.decisions
@click.option(
    "--splits", "splits_file", type=options.EXISTING_FILE, help="Count the partitions by this file."
)
@options.calibration
@options.dictionary
@click.option("--no-misread", is_flag=True, help="Do not compare the words with the text.")
@options.jobs
@options.cache
@options.no_cache
@options.landmark_model
def check(
    source: Path,
    out: Path,
    protocol_name: str | None,
    pattern: str | None,
    thresholds_file: Path | None,
    decisions_file: Path | None,
    splits_file: Path | None,
    calibration: Path | None,
    dictionary: Path | None,
    no_misread: bool,
    jobs: int | None,
    cache: Path | None,
    no_cache: bool,
    landmark_model: Path | None,
) -> None:
    """Give every take a verdict, and write a report.

    It checks the picture, the timing, the sound and the words. SOURCE is anything that build-splits
    reads, and a later build repeats none of the tracking.

    \b
    Example:
      avir-prep check corpus --out checks
    """
    from avir_prep.pipelines.build_splits.summary import listed
    from avir_prep.pipelines.check.run import CHECKS_TABLE, Check
    from avir_prep.pipelines.settings import Settings
    from avir_prep.quality.report.page import REPORT
    from avir_prep.quality.thresholds import load_thresholds
    from avir_prep.runtime.progress import progress_bar
    from avir_prep.runtime.wording import count
    from avir_prep.runtime.workers import Workers
    from avir_prep.speech.dictionary import read_dictionary

    protocol, limits = (
        options.find_protocol(protocol_name, source, pattern),
        load_thresholds(source, thresholds_file),
    )
    settings = Settings.for_checking(
        options.find_model(landmark_model), protocol.fps, options.open_cache(cache, no_cache), limits
    )
    words = None if no_misread else read_dictionary(dictionary)
    job, workers = (
        Check(source, out, protocol, settings, splits_file, calibration, decisions_file, words),
        Workers(jobs),
    )
    with progress_bar("Reading the source", "Checking") as advance:
        rows, notes = job.run(workers, advance)

    current = [row for row in rows if not row.set_aside]
    verdicts = Counter(row.verdict for row in current)
    aside = f"; {len(rows) - len(current)} redone or set aside" * (len(current) < len(rows))
    click.echo(
        f"{count(len(rows), 'take')}: {verdicts['pass']} pass, "
        f"{verdicts['warn']} warn, {verdicts['fail']} fail{aside}."
    )
    codes = Counter(code for row in current if row.findings for code in row.codes.split(";"))
    for line in [
        *listed("Findings", [f"{number:>5}  {code}" for code, number in codes.most_common()], most=None),
        *listed(
            "Failed", [f"{row.source}: {row.findings[0].fact}" for row in current if row.verdict == "fail"]
        ),
        *listed("Notes", notes),
        f"\nEvery take is listed in {out / CHECKS_TABLE}. To watch and decide, "
        f"run avir-collect review {source}",
        f"To see the report, open {out / REPORT}",
    ]:
        click.echo(line)

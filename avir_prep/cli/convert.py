"""The command line of avir-prep convert, and avir-prep xef-info."""

from pathlib import Path

import click

from avir_prep.cli import options
from avir_prep.cli.program import progress
from avir_prep.errors import AvirError, Rejected


@click.command()
@click.argument(
    "paths",
    metavar="FILE_OR_FOLDER...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@click.option("--out", required=True, type=options.FOLDER, help="Each take gets a folder in here.")
@click.option("--full-range", is_flag=True, help="Take uncompressed XEF colour as 0-255, not 16-235.")
@options.jobs
def convert(paths: tuple[Path, ...], out: Path, full_range: bool, jobs: int | None) -> None:
    """Turn XEF files or recorded takes into MP4 and WAV.

    Each gives rgb.mp4, ir.mp4 and audio.wav, un-mirrored and in step at 30 fps.
    A folder keeps its tree, and a second run converts only
    what is new. To build a dataset there is no need to convert: build-splits reads both, at 16 bits.

    \b
    Example:
      avir-prep convert recordings --out videos
    """
    from avir_prep.pipelines.convert.run import run_convert

    with progress() as on_progress:
        summary = run_convert(paths, out, full_range, jobs, on_progress)
    click.echo(summary)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def xef_info(file: Path) -> None:
    """List an XEF file's streams, and where reading stopped.

    If a file converts wrongly, send this listing. It holds no pictures, sound or serial numbers.

    \b
    Example:
      avir-prep xef-info take.xef
    """
    from avir_prep.media.xef.reader import KINDS
    from avir_prep.media.xef.scan import TICKS_A_SECOND, scan

    try:
        result = scan(file)
    except Rejected as rejection:
        raise AvirError(f"{file}: {rejection}.") from rejection
    click.echo(
        f"{'id':>3} {'used as':<8} {'events':>7} {'from s':>9} {'to s':>9} "
        f"{'tag':>4} {'first size':>11}  type"
    )
    for stream in result.streams.values():
        events = stream.events()
        times = "".join(
            f"{events[end].ticks / TICKS_A_SECOND:>10.3f}" if events else " " * 10 for end in (0, -1)
        )
        name = "".join(filter(str.isprintable, stream.name)) + " (zlib)" * stream.compressed
        click.echo(
            f"{stream.id:>3} {KINDS.get(stream.guid, '-'):<8} {len(events):>7}{times} {stream.tag_size:>4} "
            f"{events[0].size if events else 0:>11}  {stream.guid} {name}"
        )
    for start, end in result.skipped[:20]:
        click.echo(f"Skipped damaged bytes {start:,} to {end:,}.")
    click.echo(
        f"Reading stopped at byte {result.stopped_at:,} of {result.size:,}: {result.ending or 'the footer'}."
    )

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
    """Turn XEF, .bag or .db3 files, or recorded takes, into MP4 and WAV.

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
    """List the streams of an XEF, .bag or .db3 file.

    If a file converts wrongly, send this listing. It holds no pictures, sound or serial numbers.

    \b
    Example:
      avir-prep xef-info take.xef
    """
    try:
        (_list_realsense if file.suffix.lower() in (".bag", ".db3") else _list_xef)(file)
    except Rejected as rejection:
        raise AvirError(f"{file}: {rejection}.") from rejection


def _list_realsense(file: Path) -> None:
    from avir_prep.media.realsense.reader import RealSenseFile

    recording = RealSenseFile(file)
    for kind, video in recording.formats.items():
        times_s = [frame.time_s for frame in recording.frames(kind)] or [0]
        click.echo(
            f"{kind:<6} {video.width}x{video.height} {video.layout} at {video.fps:g} fps: "
            f"{len(times_s)} from {times_s[0]:.3f} to {times_s[-1]:.3f} s"
        )
    for warning in recording.warnings():
        click.echo(f"Warning: {warning}.")


def _list_xef(file: Path) -> None:
    from avir_prep.media.xef.reader import KINDS
    from avir_prep.media.xef.scan import TICKS_A_SECOND, scan

    result = scan(file)
    click.echo(
        f"{'id':>3} {'used as':<8} {'events':>7} {'from s':>9} {'to s':>9} "
        f"{'tag':>4} {'first size':>11}  type"
    )
    for stream in result.streams.values():
        events = stream.events()
        times = "".join(
            f"{events[end].ticks / TICKS_A_SECOND:>10.3f}" if events else " " * 10 for end in (0, -1)
        )
        name = "".join(filter(str.isprintable, stream.name)) + (" (zlib)" if stream.compressed else "")
        click.echo(
            f"{stream.id:>3} {KINDS.get(stream.guid, '-'):<8} {len(events):>7}{times} {stream.tag_size:>4} "
            f"{events[0].size if events else 0:>11}  {stream.guid} {name}"
        )
    for start, end in result.skipped[:20]:
        click.echo(f"Skipped damaged bytes {start:,} to {end:,}.")
    click.echo(
        f"Reading stopped at byte {result.stopped_at:,} of {result.size:,}: {result.ending or 'the footer'}."
    )

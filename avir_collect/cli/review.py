"""Define avir-collect review, which opens the review window."""

from pathlib import Path

import click

from avir_prep.cli import options


@click.command()
@click.argument("corpus", type=options.SOURCE)
@options.protocol
@options.pattern
@options.language
@options.source_fps
@options.mouths
@options.new_decisions
@options.thresholds
@options.cache
@options.face_model
def review(
    corpus: Path,
    protocol: str | None,
    pattern: str | None,
    language: str | None,
    source_fps: float | None,
    crop: str,
    decisions: Path | None,
    thresholds: Path | None,
    cache: Path | None,
    landmarks: str | None,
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

    from avir_collect.review.loader import PreviewLoader
    from avir_collect.review.state import Review
    from avir_collect.ui import check_qt
    from avir_prep.pipelines.resources import find_protocol, model_for, open_cache
    from avir_prep.pipelines.settings import Settings
    from avir_prep.quality.thresholds import load_thresholds
    from avir_prep.runtime.cache import Cache
    from avir_prep.runtime.tables import is_workbook

    if decisions and is_workbook(decisions):
        raise click.UsageError(
            f"Review cannot save to the workbook {decisions}. Save it as CSV, and name that."
        )
    layout = find_protocol(protocol, corpus, pattern, language, source_fps)
    limits = load_thresholds(corpus, thresholds)
    model = model_for(crop, landmarks, landmark_model)
    settings = Settings.for_checking(model, layout.fps, Cache(None), limits)
    with closing(PreviewLoader(settings)) as loader:
        check_qt()
        from avir_collect.ui.reviewer import ReviewWindow
        from avir_collect.ui.theme import show_until_interrupted, styled_application

        application = styled_application()
        window = ReviewWindow(Review(corpus, layout, decisions, open_cache(cache)), loader)
        show_until_interrupted(window)
        application.exec()
    if (path := window.review.decisions.path).exists():
        click.echo(f"The decisions are in {path}. Build again to apply them.")

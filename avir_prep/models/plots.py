"""Plot the learning curve and the liveness errors."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from avir_prep.models.ctc.trainer import Epoch
from avir_prep.models.spoofing import Rates
from avir_prep.runtime.files import atomic_write


def draw_curve(path: Path, history: Sequence[Epoch]) -> None:
    """Draw each epoch's losses and word error rate as a PNG, and mark the best epoch."""
    figure = Figure((10, 3.8), layout="constrained")
    numbers = [epoch.number for epoch in history]
    losses, errors = figure.subplots(1, 2)
    losses.plot(numbers, [epoch.train_loss for epoch in history], label="train, varied")
    losses.plot(numbers, [epoch.val_loss for epoch in history], label="val")
    losses.set(xlabel="Epoch", ylabel="CTC loss a token", ylim=0)
    errors.plot(numbers, [epoch.val_word_error for epoch in history], "C1", label="val, greedy")
    best = min(history, key=lambda epoch: epoch.rank)
    errors.plot(best.number, best.val_word_error, "ko", label="the model")
    errors.set(xlabel="Epoch", ylabel="Word error rate", ylim=0)
    errors.yaxis.set_major_formatter(PercentFormatter(1))
    _save(figure, path)


def draw_liveness(path: Path, rates: Sequence[Rates], simulated: bool) -> None:
    """Draw false acceptance and rejection by threshold as a PNG, with a panel for each phrase length."""
    lengths = sorted({rate.words for rate in rates})
    across, down = min(len(lengths), 3), ceil(len(lengths) / 3)
    figure = Figure((5.5 * across, 3.8 * down), layout="constrained")
    for place, words in enumerate(lengths, 1):
        axes = figure.add_subplot(down, across, place)
        _, thresholds, accepted, refused, clips = zip(
            *(rate for rate in rates if rate.words == words), strict=True
        )
        axes.plot(thresholds, accepted, "o-", label="false acceptance")
        axes.plot(thresholds, refused, "s-", label="false rejection")
        title = f"{words} words, {clips[0]} clips"
        if simulated:
            title += " (simulated)"
        axes.set(title=title, xlabel="Acceptable Levenshtein distance")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
        axes.legend()
    with atomic_write(path, durable=False) as partial:
        figure.savefig(partial, format="png", dpi=110)

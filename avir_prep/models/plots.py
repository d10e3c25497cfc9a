"""Plot the learning curve, the liveness errors, the confusions and the translations."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from avir_prep.models.base import ModelConfig
from avir_prep.models.spoofing import Rates
from avir_prep.models.trainer import Epoch
from avir_prep.runtime.files import atomic_write


def draw_curve(path: Path, history: Sequence[Epoch], best: Epoch) -> None:
    """Draw each epoch's losses and any word error rate as a PNG, and mark the best epoch."""
    figure = Figure((10, 3.8), layout="constrained")
    numbers, has_words = [epoch.number for epoch in history], best.val_word_error is not None
    losses = figure.add_subplot(1, 1 + has_words, 1)
    losses.plot(numbers, [epoch.train_loss for epoch in history], label="train")
    losses.plot(numbers, [epoch.val_loss for epoch in history], label="val")
    losses.plot(best.number, best.val_loss, "ko", label="the model")
    losses.set(xlabel="Epoch", ylabel="Loss")
    if best.val_word_error is not None:
        errors = figure.add_subplot(1, 2, 2)
        errors.plot(numbers, [epoch.val_word_error or 0 for epoch in history], "C1", label="val")
        errors.plot(best.number, best.val_word_error, "ko", label="the model")
        errors.set(xlabel="Epoch", ylabel="Word error rate", ylim=0)
        errors.yaxis.set_major_formatter(PercentFormatter(1))
    _save_graphs(figure, path)


def draw_confusions(path: Path, words: Sequence[str], counts: np.ndarray) -> None:
    """Draw how often each word, in a row, was read as each other, as a PNG."""
    side = min(3 + 0.16 * len(words), 30)
    figure = Figure((side + 1, side), layout="constrained")
    axes = figure.add_subplot()
    shares = axes.imshow(counts / np.maximum(counts.sum(1, keepdims=True), 1), cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(words)), words, rotation=90, parse_math=False)
    axes.set_yticks(range(len(words)), words, parse_math=False)
    axes.set(xlabel="Read as", ylabel="Said")
    figure.colorbar(shares, format=PercentFormatter(1), shrink=0.6)
    _save(figure, path)


def draw_translations(path: Path, rows: dict[str, np.ndarray], config: ModelConfig) -> None:
    """Draw rows of (N, H, W) pictures, from -1 to 1, in the shape of the model's crop."""
    (width, height), figure = config.size_of_crop, Figure((12, 4.2), layout="constrained")
    for axes, (name, pictures) in zip(figure.subplots(len(rows)), rows.items(), strict=True):
        axes.imshow(np.hstack(list(pictures)), cmap="gray", vmin=-1, vmax=1, aspect=height / width)
        axes.set(ylabel=name, xticks=[], yticks=[])
    figure.suptitle("Frames of val" + (" (simulated)" if config.simulated else ""))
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
    _save_graphs(figure, path)


def _save_graphs(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
        axes.legend()
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with atomic_write(path, durable=False) as partial:
        figure.savefig(partial, format=path.suffix[1:], dpi=110)

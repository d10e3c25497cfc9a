"""Choose the clips that a model can learn from or be tested on, before any work is done."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from avir_prep.dataset.clip import Clip
from avir_prep.dataset.origins import rebuild_command
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.models.base import ModelConfig
from avir_prep.runtime.files import digest_of
from avir_prep.runtime.wording import count
from avir_protocols.words import spoken_words

Say = Callable[[str], None]

_MOST_NAMED = 3
LONGEST_S = 30
_MOST_WORDS, _FEWEST_EXAMPLES = 1000, 3
_HELD_OUT_ONE_IN, _SPEAKERS_TO_SPARE_ONE = 10, 6


class Unfit(AvirError):
    """This is raised, before any training, if a dataset does not suit a model."""


def usable_clips(dataset: Dataset, label: str, stream: str, prompt_set: str | None, say: Say) -> list[Clip]:
    """List the clips of the split `label` that have the stream and a text, and last 30 s at most.

    The stream "pairs" means both colour and IR, with or without a text.

    A `prompt_set` narrows them to that set. `say` is told what was left out, and AvirError is raised if
    nothing is left.
    """
    label = dataset.label_like(label)
    clips = [
        clip for clip in dataset[label] if not prompt_set or clip.prompt_set.lower() == prompt_set.lower()
    ]
    if not len(dataset[label]):
        raise Unfit(f"The {label} split is empty. Build from more speakers, or with --split-by clip.")
    if not clips:
        raise AvirError(
            f"The {label} split has no clips of the set {prompt_set!r}. See the set column of clips.csv."
        )
    if stream == "pairs":
        advice = "This needs takes with both colour and IR. Build the dataset from some."
        clips = keep(clips, lambda clip: len(clip.streams) == 2, label, "no IR pairs", advice, say)
    else:
        advice = f"Use --stream {'ir' if stream == 'rgb' else 'rgb'}."
        clips = keep(clips, lambda clip: stream in clip.streams, label, f"no {stream} stream", advice, say)
    advice = "Cut the videos into sentences, and build again."
    clips = keep(
        clips,
        lambda clip: clip.frame_count <= LONGEST_S * clip.fps,
        label,
        f"over {LONGEST_S} s of video",
        advice,
        say,
    )
    advice = "Put NAME.txt beside each video, or a transcripts.csv at the top, and build again."
    return keep(
        clips, lambda clip: stream == "pairs" or bool(clip.spoken_text), label, "no text", advice, say
    )


def held_out(train: list[Clip], tested: set[str], say: Say) -> tuple[list[Clip], list[Clip]]:
    """Take a tenth of the training clips for val. If the `tested` speakers are new, so are val's."""
    speakers = sorted({clip.speaker for clip in train})
    if len(speakers) >= _SPEAKERS_TO_SPARE_ONE and tested.isdisjoint(speakers):
        chosen = set(speakers[::_HELD_OUT_ONE_IN])
        val = [clip for clip in train if clip.speaker in chosen]
    else:  # An even share of each text, from speakers at random.
        val = sorted(train, key=lambda clip: (clip.spoken_text, digest_of(clip.id)))[1::_HELD_OUT_ONE_IN]
    if not val:
        raise Unfit("The val split is empty, and train has no clip to spare. Build from more videos.")
    say(f"The val split is empty, so {count(len(val), 'clip')} of train stand in for it.")
    ids = {clip.id for clip in val}
    return [clip for clip in train if clip.id not in ids], val


def timed_words(clip: Clip) -> list[tuple[str, float, float]]:
    """List a clip's spoken words with their times. A numeral's time is shared evenly among its words."""
    timed = []
    for written, start_s, end_s in clip.words:
        for place, word in enumerate(spoken := spoken_words(written, clip.language)):
            step_s = (end_s - start_s) / len(spoken)
            timed.append((word, start_s + place * step_s, start_s + (place + 1) * step_s))
    return timed if [word for word, *_ in timed] == clip.spoken_text.split() else []


def with_word_times(clips: Sequence[Clip], label: str, say: Say) -> list[Clip]:
    """Keep the clips that are one word, or can be cut into words."""
    advice = "A word classifier needs word times, which a build finds in English speech. Or use --model ctc."
    fault = "several words and no word times"
    return keep(
        clips, lambda clip: " " not in clip.spoken_text or bool(timed_words(clip)), label, fault, advice, say
    )


def require_recurring_words(texts: Mapping[str, int], say: Say) -> None:
    """Raise Unfit unless most words are said often enough for each to have a model, and name the rest."""
    uses: Counter[str] = Counter()
    for text, number in texts.items():
        uses.update(text.split() * number)
    rare = sorted(word for word, number in uses.items() if number < _FEWEST_EXAMPLES)
    fact = f"{len(rare)} of {count(len(uses), 'word')} in train, such as {', '.join(rare[:_MOST_NAMED])}"
    if 2 * len(rare) > len(uses):
        raise Unfit(
            f"There are too few examples of {fact}. This model needs {_FEWEST_EXAMPLES} of each. "
            "Record more, or use --model ctc, which can spell."
        )
    if len(uses) > _MOST_WORDS:
        raise Unfit(
            f"This model learns at most {_MOST_WORDS} words, and train has {len(uses)}. Use --model ctc."
        )
    if rare:
        say(f"There are too few examples of {fact}, so expect those to be misread.")


def keep(
    clips: Sequence[Clip], fits: Callable[[Clip], bool], label: str, fault: str, advice: str, say: Say
) -> list[Clip]:
    """Keep the clips that fit, and tell `say` about the rest.

    `fault` is what the rest have, such as "no text". If no clip fits, AvirError is raised with `advice`.
    """
    unfit = [clip.id for clip in clips if not fits(clip)]
    if len(unfit) == len(clips):
        raise Unfit(f"Every clip of {label} has {fault}. {advice}")
    if unfit:
        names = ", ".join(unfit[:_MOST_NAMED])
        if len(unfit) > _MOST_NAMED:
            names += ", ..."
        say(f"Leaving out {count(len(unfit), 'clip')} of {label} with {fault}: {names}")
    return [clip for clip in clips if fits(clip)]


def check_crop(path: Path, config: ModelConfig, dataset: Dataset) -> None:
    """Raise AvirError, with the command to rebuild, if the dataset's crop is not the model's."""
    if config.crop != (crop := dataset.provenance["crop"]):
        command = rebuild_command(dataset.path, dataset.provenance, config.crop, config.fps)
        raise AvirError(
            f"{path} is a model for the {config.crop} crop, and this dataset has {crop}. "
            f"Build one with:\n  {command}"
        )

"""Choose the clips that a model can learn from or be tested on, before any work is done."""

from collections.abc import Callable, Sequence
from pathlib import Path

from avir_prep.dataset.clip import Clip
from avir_prep.dataset.origins import rebuild_command
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.models.ctc.config import ModelConfig
from avir_prep.runtime.wording import count

Say = Callable[[str], None]

_MOST_NAMED = 3
_LONGEST_S = 30


def usable_clips(dataset: Dataset, label: str, stream: str, prompt_set: str | None, say: Say) -> list[Clip]:
    """List the clips of the split `label` that have the stream and a text, and last 30 s at most.

    A `prompt_set` narrows them to that set. `say` is told what was left out, and AvirError is raised if
    nothing is left.
    """
    label = dataset.label_like(label)
    clips = [
        clip for clip in dataset[label] if not prompt_set or clip.prompt_set.lower() == prompt_set.lower()
    ]
    if not len(dataset[label]):
        raise AvirError(f"The {label} split is empty. Build from more speakers, or with --split-by clip.")
    if not clips:
        raise AvirError(
            f"The {label} split has no clips of the set {prompt_set!r}. See the set column of clips.csv."
        )
    other = "ir" if stream == "rgb" else "rgb"
    clips = keep(
        clips,
        lambda clip: stream in clip.streams,
        label,
        f"no {stream} stream",
        f"Use --stream {other}.",
        say,
    )
    advice = "Cut the videos into sentences, and build again."
    clips = keep(
        clips,
        lambda clip: clip.frame_count <= _LONGEST_S * clip.fps,
        label,
        f"over {_LONGEST_S} s of video",
        advice,
        say,
    )
    advice = "Put NAME.txt beside each video, or a transcripts.csv at the top, and build again."
    return keep(clips, lambda clip: bool(clip.spoken_text), label, "no text", advice, say)


def keep(
    clips: Sequence[Clip], fits: Callable[[Clip], bool], label: str, fault: str, advice: str, say: Say
) -> list[Clip]:
    """Keep the clips that fit, and tell `say` about the rest.

    `fault` is what the rest have, such as "no text". If no clip fits, AvirError is raised with `advice`.
    """
    unfit = [clip.id for clip in clips if not fits(clip)]
    if len(unfit) == len(clips):
        raise AvirError(f"Every clip of {label} has {fault}. {advice}")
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

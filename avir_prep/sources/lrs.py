"""Read the LRS2 and LRS3 corpora, whose clips lie as SUBSET/BROADCAST/NUMBER.mp4 with a text file each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from avir_prep.corpus import UNKNOWN_SPEAKER, Corpus, Take
from avir_prep.errors import AvirError
from avir_prep.runtime.wording import count
from avir_prep.sources.listing import File, Listing, unique_ids
from avir_prep.sources.sidecars import with_sidecar
from avir_prep.sources.utterances import cut_at_pauses
from avir_protocols.protocol import SPLITS, Protocol
from avir_protocols.text import LARGEST_TABLE_MB, read_text

LRS3_SPLITS = {"pretrain": "train", "trainval": "train", "test": "test"}
LRS2_SUBSETS = "pretrain", "main"


def read_lrs3(listing: Listing, protocol: Protocol) -> Corpus:
    """Make the takes of LRS3, in which a talk stands for its speaker."""
    corpus = Corpus()
    corpus.notes.append(
        "This was read as LRS3: pretrain and trainval are train, and there is no official val. A talk "
        "stands for its speaker. LRS3 does not say who gave which, so one person may be in two splits."
    )
    for take, subset, talk, _ in _takes(listing, protocol):
        if subset in LRS3_SPLITS:
            take = replace(take, speaker=talk, split=LRS3_SPLITS[subset])
        else:
            take = replace(
                take, rejection="it does not lie in a talk's folder under pretrain, trainval or test"
            )
        corpus.takes += cut_at_pauses(take) if subset == "pretrain" else [take]
    return corpus


def read_lrs2(listing: Listing, protocol: Protocol) -> Corpus:
    """Make the takes of LRS2, whose lists give the splits of the clips under main."""
    corpus = Corpus()
    corpus.notes.append(
        "This was read as LRS2: pretrain is part of train, and its lists give the rest. Its speakers are "
        "unknown, so one person may be in two splits."
    )
    listed, present = _read_lists(listing), set()
    for take, subset, programme, number in _takes(listing, protocol):
        take, splits = (
            replace(take, attributes=(("programme", programme),)),
            listed.get(f"{programme}/{number}", []),
        )
        if subset == "pretrain":
            corpus.takes += cut_at_pauses(replace(take, split="train"))
            continue
        if subset != "main":
            take = replace(take, rejection="it does not lie in a programme's folder under pretrain or main")
        elif not listed:
            raise AvirError(
                f"LRS2's lists train.txt, val.txt and test.txt are neither in {listing.root} nor beside it. "
                "They are a separate download; put them there."
            )
        elif len(splits) == 1:
            take = replace(take, split=splits[0])
        else:
            lists = (
                " and ".join(f"{split}.txt" for split in splits) or "none of train.txt, val.txt and test.txt"
            )
            take = replace(take, rejection=f"it is named in {lists}")
        present.add(f"{programme}/{number}")
        corpus.takes.append(take)
    if missing := [name for name in listed if name not in present]:
        corpus.notes.append(
            f"The lists name {count(len(missing), 'clip')} whose video is missing from main, "
            f"as {missing[0]} in {listed[missing[0]][0]}.txt."
        )
    return corpus


def _takes(listing: Listing, protocol: Protocol) -> Iterator[tuple[Take, str, str, str]]:
    """Yield each video's take, with its subset, broadcast and number. The source may be one subset."""
    above = listing.root.resolve().parts[-2:]
    ids = unique_ids(listing.videos, [video.bare for video in listing.videos])
    for video, take_id in zip(listing.videos, ids, strict=True):
        subset, broadcast, number = ("", "", *above, *video.bare.split("/"))[-3:]
        path, subset = video.path, subset.lower()
        take = Take(
            take_id, video.source, UNKNOWN_SPEAKER, path, path, prompt_set=subset, language=protocol.language
        )
        yield with_sidecar(take, listing.find(f"{video.bare}.txt")), subset, broadcast, number


def _read_lists(listing: Listing) -> dict[str, list[str]]:
    """Give the splits that each PROGRAMME/NUMBER is listed in."""
    listed: dict[str, list[str]] = defaultdict(list)
    near = [file for file in listing.files if file.suffix == ".txt" and file.source.count("/") < 2]
    for split in SPLITS:
        if path := _find_list(f"{split}.txt", near, listing.root):
            try:
                lines = read_text(path, LARGEST_TABLE_MB).splitlines()
            except (OSError, ValueError) as error:
                raise AvirError(f"{path} cannot be read: {error}.") from error
            # A line of test.txt goes on to say whether the face is frontal.
            paths = (
                fields[0] for line in lines if (fields := line.replace(",", " ").replace(";", " ").split())
            )
            names = (
                "/".join(own.strip('"').replace("\\", "/").removesuffix(".mp4").split("/")[-2:])
                for own in paths
            )
            for name in dict.fromkeys(names):
                if "/" in name:
                    listed[name].append(split)
    return dict(listed)


def _find_list(name: str, near: list[File], root: Path) -> Path | None:
    within = (file.path for file in near if file.name.lower() == name)
    return next((path for path in (*within, root.resolve().parent / name) if path.is_file()), None)

"""Tell each video's speaker and split from its path: by the folders that it lies in, or by a pattern."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from avir_prep.errors import AvirError, OptionError
from avir_prep.runtime.files import loosely
from avir_protocols.protocol import SPLIT_SPELLINGS

Fields = dict[str, str]
"""What is known of a video, under the names of the columns of transcripts.csv."""

_LIKE_A_SPEAKER = re.compile(
    r"(s|p|f|m|id|spk|sub|subj|speaker|subject|person|participant|user|actor|talker)[ _-]?\d+"
    r"|\d+[mf]"
)
_LIKE_A_GROUP = re.compile(
    r"(day|week|session|sess|sitting|visit|batch|part|site|lab|pc|room|disk|disc|cam|camera|view|round|take|set)"
    r"([ _-]?\d+|[ _-][a-z])|dr\d|\d{4}-?\d\d(-?\d\d)?|videos?|clips|mp4|raw|front|frontal|side|profile"
    r"|data|dataset|corpus|recordings|(lip)?speakers|subjects|participants|volunteers|(fe)?males?"
)


def fields_by_pattern(names: Sequence[str], pattern: str) -> list[Fields | None]:
    """Give the fields in each path, which has no extension, or None if it does not follow the pattern."""
    expression = _compile(pattern)
    matches = [expression.search(name) for name in names]
    if names and not any(matches):
        raise AvirError(f"No video's path follows the pattern {pattern}. One of them is {names[0]}.")
    return [match.groupdict() if match else None for match in matches]


def fields_by_folders(names: Sequence[str], notes: list[str], has_pattern: bool) -> list[Fields]:
    """Give the speaker and any split that each path's folders name, and note what was recognised."""
    paths = [name.split("/")[:-1] for name in names]
    distinct = set(map(tuple, paths))
    depth = _depth_of_splits(distinct)
    are_speakers_above = depth is not None and _are_speakers_above(distinct, depth)
    found, split_folders, skipped = [], {}, {}
    for folders in paths:
        fields: Fields = {}
        if depth is not None and folders[depth:] and (split := SPLIT_SPELLINGS.get(folders[depth].lower())):
            fields["split"] = split_folders[folders[depth]] = split
            above, below = folders[:depth], folders[depth + 1 :]
            folders = above if are_speakers_above or not below else below
        if folders:
            place = _place_of_speaker(folders)
            fields["speaker"] = folders[place]
            if place:
                skipped[folders[place - 1]] = folders[place]
        found.append(fields)
    if skipped and not has_pattern:
        group, speaker = next(iter(skipped.items()))
        notes.append(f"Speakers were sought within such folders as {group}, which holds {speaker}.")
    elif depth is None and not has_pattern and len({own[:1] for own in distinct}) == 1 < len(distinct):
        notes.append(
            f"{paths[0][0]} was taken as the only speaker. If its folders are people, build from it."
        )
    if split_folders:
        meanings = (
            name if name == split else f"{name} (as {split})" for name, split in split_folders.items()
        )
        notes.append(f"Folders named for splits were obeyed: {', '.join(meanings)}.")
    return found


def refuse_near_namesakes(speakers: Iterable[str]) -> None:
    """Ask about speakers whose names differ only by case or leading zeros."""
    spellings: dict[str, str] = {}
    for speaker in dict.fromkeys(speakers):
        other = spellings.setdefault(re.sub(r"(?<!\d)0+(?=\d)", "", loosely(speaker)), speaker)
        if other != speaker:
            raise AvirError(
                f"Are {other} and {speaker} one person? As two, they could land in two splits. "
                "Rename one of them, or say who is who in a speaker column of transcripts.csv."
            )


def question_repeated_folders(names: Iterable[str], notes: list[str]) -> None:
    """Ask about a folder that repeats under several speakers' folders, if it may be the real speaker."""
    parents: dict[str, dict[str, None]] = defaultdict(dict)
    for name in names:
        folders = [folder for folder in name.split("/")[:-1] if folder.lower() not in SPLIT_SPELLINGS]
        if len(folders) > 1:
            place = max(_place_of_speaker(folders), 1)
            parents[folders[place]][folders[place - 1]] = None
    for folder, (first, *others) in parents.items():
        if not others or _is_like_a_speaker(first) or _LIKE_A_GROUP.fullmatch(folder.lower()):
            continue
        question = (
            f"Is {folder} one person, in both {first} and {others[0]}? "
            "If so, pass --pattern '*/<speaker>/**'. "
            f"If {first} and {others[0]} are the speakers, pass --pattern '<speaker>/**'."
        )
        if _is_like_a_speaker(folder) or _LIKE_A_GROUP.fullmatch(first.lower()):
            raise AvirError(question)
        notes.append(f"The top folders were taken as the speakers. {question}")
        return


def _is_like_a_speaker(folder: str) -> bool:
    return bool(_LIKE_A_SPEAKER.fullmatch(folder.lower()))


def _place_of_speaker(folders: Sequence[str]) -> int:
    """Pass over folders that group people, such as TIMIT's DR1 or VoxCeleb's dev/mp4."""
    for place, folder in enumerate(folders):
        is_a_split = folder.lower() in SPLIT_SPELLINGS and any(map(_is_like_a_speaker, folders[place:]))
        if not (is_a_split or _LIKE_A_GROUP.fullmatch(folder.lower())):
            return place
    return 0


def _are_speakers_above(paths: set[tuple[str, ...]], depth: int) -> bool:
    """Tell ann/train/hello from english/train/ann: words repeat under several parents, and people do not."""
    deep = [own for own in paths if own[depth + 1 :] and own[depth].lower() in SPLIT_SPELLINGS]
    if any(_is_like_a_speaker(folder) for own in deep for folder in own[:depth]):
        return True
    below = {own[depth + 1] for own in deep}
    repeats = len({(own[:depth], own[depth + 1]) for own in deep}) > len(below)
    return repeats and not any(map(_is_like_a_speaker, below))


def _depth_of_splits(paths: set[tuple[str, ...]]) -> int | None:
    """Val and Dev are names too, and anybody may have a folder of tests. Nobody is called Train."""
    for depth in range(max(map(len, paths), default=0)):
        splits = {SPLIT_SPELLINGS.get(folders[depth].lower()) for folders in paths if folders[depth:]}
        if len(splits - {None}) > 1 or (depth == 0 and ("train" in splits or splits == {"test"})):
            return depth
    return None


def _compile(pattern: str) -> re.Pattern[str]:
    plain = re.sub(r"\.(ext|mp4|avi|flv|mov|mkv|mpg|webm|\*)$", "", pattern.strip("'\""), flags=re.IGNORECASE)
    parts = re.findall(r"<[^>]*>|\*\*|.", plain.replace("\\", "/").replace("{", "<").replace("}", ">"))
    tokens = {"**": ".*", "*": "[^/]*", "?": "[^/]", "[": "(?:", "]": ")?"}
    fields = {part: f"(?P{part.lower()}[^/]+?)" for part in parts if part[1:] and part[0] == "<"}
    try:
        if not fields:
            raise re.error("it has no field")
        expression = "".join((tokens | fields).get(part, re.escape(part)) for part in parts)
        return re.compile(f"(?:^|/){expression}$", re.IGNORECASE)
    except re.error as error:
        raise OptionError(
            f"The pattern {pattern!r} needs fields such as <text>, each once, as in '<speaker>_*'."
        ) from error

"""XM2VTS: each reading of its two digit sentences is one take."""

import re
from collections import defaultdict
from dataclasses import replace

from avir_prep.corpus import Corpus, Take
from avir_prep.errors import AvirError
from avir_prep.sources.listing import File, Listing
from avir_prep.sources.sidecars import with_sidecars
from avir_prep.wording import count
from avir_protocols.words import DIGITS

_SENTENCES = {1: "0123456789", 2: "5069281374"}
_WHOLE = 0
_FIELDS = "subject", "session", "shot", "sentence"

Files = dict[int, File]
"""By sentence."""


def read_xm2vts(listing: Listing, pattern: str) -> Corpus:
    expression, corpus = _compile(pattern), Corpus()
    videos: dict[str, Files] = defaultdict(dict)
    sounds: dict[str, Files] = defaultdict(dict)
    for file in [*listing.videos, *(file for file in listing.files if file.suffix == ".wav")]:
        match, reason = expression.search(file.bare), f"its name does not follow {pattern}; see --pattern"
        if match:
            fields = match.groupdict()
            numbers = (str(int(fields[name])) for name in ("session", "shot") if fields.get(name))
            reading, sentence = (
                "_".join([f"{int(fields['subject']):03}", *numbers]),
                int(fields.get("sentence") or _WHOLE),
            )
            if sentence > len(_SENTENCES):
                reason = "only sentences 1 and 2 are digits"
            else:
                first = (sounds if file.suffix == ".wav" else videos)[reading].setdefault(sentence, file)
                reason = "" if first is file else f"{first.relative} is the same recording"
        if reason and file.suffix != ".wav":
            corpus.takes.append(_rejected(file, reason))

    joined = 0
    for reading, files in videos.items():
        if _WHOLE in files:
            others = (file for sentence, file in files.items() if sentence != _WHOLE)
            corpus.takes += [
                _rejected(file, f"{files[_WHOLE].relative} holds the whole reading") for file in others
            ]
            files = {_WHOLE: files[_WHOLE]}
        corpus.takes.append(_take(listing, reading, files, sounds[reading]))
        joined += len(files) > 1
    if joined:
        corpus.notes.append(
            f"Two files were joined for {count(joined, 'reading')}; clips.csv names the first."
        )
    return corpus


def _compile(pattern: str) -> re.Pattern[str]:
    tokens = {
        "[": "(?:",
        "]": ")?",
        "*": "[^/]*",
        **{f"<{name}>": rf"(?P<{name}>\d{{1,6}})" for name in _FIELDS},
    }
    bare = re.sub(r"\.(ext|avi|wav)$", "", pattern.replace("{", "<").replace("}", ">"), flags=re.IGNORECASE)
    parts = re.findall(r"<[^>]*>|.", bare)
    try:
        if "<subject>" not in re.sub(r"\[.*?\]", "", bare) or any(
            len(part) > 1 and part not in tokens for part in parts
        ):
            raise re.error("its fields are wrong")
        return re.compile(
            f"(?:^|/){''.join(tokens.get(part, re.escape(part)) for part in parts)}$", re.IGNORECASE
        )
    except re.error as error:
        raise AvirError(
            f"The pattern {pattern!r} must have <subject>, and may have <session>, "
            "<shot> and <sentence> once each."
        ) from error


def _rejected(file: File, reason: str) -> Take:
    return Take(str(file.relative), str(file.relative), "", file.path, None, rejection=reason)


def _take(listing: Listing, reading: str, videos: Files, sounds: Files) -> Take:
    sentences = sorted(videos) if _WHOLE not in videos else list(_SENTENCES)
    first, *more = (videos[sentence] for sentence in sorted(videos))
    # A WAV for each video, or else the whole reading's sound in one file or two, or else the videos' own.
    choices = sorted(videos), *(([_WHOLE], sentences) if len(sentences) > 1 else ())
    heard = next(
        ([sounds[key] for key in keys] for keys in choices if set(keys) <= sounds.keys()), [first, *more]
    )
    take = Take(
        f"{reading[:3]}/{reading}",
        str(first.relative),
        reading.partition("_")[0],
        first.path,
        heard[0].path,
        " ".join(DIGITS[int(digit)] for sentence in sentences for digit in _SENTENCES[sentence]),
        later_videos=tuple(file.path for file in more),
        later_audio=tuple(file.path for file in heard[1:]),
        prompt_set="digits",
    )
    if len(sentences) == 1:
        take = replace(take, warnings=(f"only sentence {sentences[0]} of this reading was found",))
    whole = str(first.relative.with_name(reading))
    if more and with_sidecars(take, listing, first.bare) != take:
        take = replace(
            take, warnings=(f"text files for single sentences were not used; give one named {reading}",)
        )
    return with_sidecars(take, listing, *([whole] if more else [first.bare]))

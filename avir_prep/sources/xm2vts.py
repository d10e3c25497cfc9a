"""Read the XM2VTS corpus. Each reading of its two digit sentences is one take."""

import re
from collections import defaultdict
from dataclasses import replace

from avir_prep.corpus import Corpus, Take
from avir_prep.errors import AvirError
from avir_prep.runtime.wording import count
from avir_prep.sources.listing import File, Listing
from avir_prep.sources.sidecars import with_sidecars
from avir_protocols.protocol import Protocol
from avir_protocols.words import DIGITS

_SENTENCES = {1: "0123456789", 2: "5069281374"}
_SENTENCES_A_SHOT = 3  # The third has no digits.
_WHOLE = 0
_USUAL_PATTERN = "<subject>_<session>_<shot>[_<sentence>]"
_FIELDS = "subject", "session", "shot", "sentence"

Files = dict[int, File]
"""This maps a sentence's number to its file."""


def read_xm2vts(listing: Listing, protocol: Protocol) -> Corpus:
    """Group the videos and WAV files into takes by their names, which follow the protocol's pattern."""
    pattern = protocol.pattern or _USUAL_PATTERN
    expression = _compile(pattern)
    corpus = Corpus()
    videos: dict[str, Files] = defaultdict(dict)
    sounds: dict[str, Files] = defaultdict(dict)
    files = [*listing.videos, *(file for file in listing.files if file.suffix == ".wav")]
    for file, fields in zip(files, _fields_of(files, expression), strict=True):
        reason = f"its name does not follow {pattern}; see --pattern"
        if fields:
            reading, sentence = _reading_and_sentence(fields)
            if sentence > len(_SENTENCES):
                reason = "only sentences 1 and 2, or 4 and 5, are digits"
            else:
                readings = sounds if file.suffix == ".wav" else videos
                first = readings[reading].setdefault(sentence, file)
                reason = "" if first is file else f"{first.relative} is the same recording"
        if reason and file.suffix != ".wav":
            corpus.takes.append(_rejected(file, reason))

    joined = 0
    for reading, parts in videos.items():
        if _WHOLE in parts:
            others = (file for sentence, file in parts.items() if sentence != _WHOLE)
            corpus.takes += [
                _rejected(file, f"{parts[_WHOLE].relative} holds the whole reading") for file in others
            ]
            parts = {_WHOLE: parts[_WHOLE]}
        corpus.takes.append(
            replace(_take(listing, reading, parts, sounds[reading]), language=protocol.language)
        )
        if len(parts) > 1:
            joined += 1
    if joined:
        corpus.notes.append(
            f"Two files were joined for {count(joined, 'reading')}; clips.csv names the first."
        )
    return corpus


def _fields_of(files: list[File], expression: re.Pattern[str]) -> list[dict[str, int]]:
    """Give the numbers in each file's name, or none for a name that does not follow the pattern."""
    found = []
    for file in files:
        match = expression.search(file.bare)
        groups = match.groupdict() if match else {}
        found.append({name: int(digits) for name, digits in groups.items() if digits})
    for is_sound in False, True:
        alike = [
            fields
            for file, fields in zip(files, found, strict=True)
            if (file.suffix == ".wav") == is_sound and "shot" in fields and "sentence" not in fields
        ]
        # A session has two shots, so a higher number there counts the session's sentences.
        counts_sentences = any(fields["shot"] > _SENTENCES_A_SHOT for fields in alike)
        for fields in alike:
            if counts_sentences or fields["shot"] == _SENTENCES_A_SHOT:
                fields["sentence"], fields["shot"] = fields["shot"], 1
    return found


def _reading_and_sentence(fields: dict[str, int]) -> tuple[str, int]:
    """Name a file's reading. Sentences 4 to 6 of a session are sentences 1 to 3 of its second shot."""
    shot, sentence = fields.get("shot"), fields.get("sentence", _WHOLE)
    if sentence > _SENTENCES_A_SHOT:
        shot, sentence = 2, sentence - _SENTENCES_A_SHOT
    numbers = [str(number) for number in (fields.get("session"), shot) if number is not None]
    return "_".join([f"{fields['subject']:03}", *numbers]), sentence


def _compile(pattern: str) -> re.Pattern[str]:
    tokens = {
        "[": "(?:",
        "]": ")?",
        "*": "[^/]*",
        **{f"<{name}>": rf"(?P<{name}>\d{{1,6}})" for name in _FIELDS},
    }
    bare = re.sub(r"\.(ext|avi|wav)$", "", pattern.replace("{", "<").replace("}", ">"), flags=re.IGNORECASE)
    parts = re.findall(r"<[^>]*>|.", bare)
    has_subject = "<subject>" in re.sub(r"\[.*?\]", "", bare)  # Outside the optional parts.
    has_unknown_field = any(len(part) > 1 and part not in tokens for part in parts)
    try:
        if not has_subject or has_unknown_field:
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
    choices = [sorted(videos)]
    if len(sentences) > 1:
        choices += [[_WHOLE], sentences]
    sound_files = [first, *more]
    for keys in choices:
        if set(keys) <= sounds.keys():
            sound_files = [sounds[key] for key in keys]
            break
    take = Take(
        f"{reading[:3]}/{reading}",
        str(first.relative),
        reading.partition("_")[0],
        first.path,
        sound_files[0].path,
        " ".join(DIGITS[int(digit)] for sentence in sentences for digit in _SENTENCES[sentence]),
        later_videos=tuple(file.path for file in more),
        later_audio=tuple(file.path for file in sound_files[1:]),
        prompt_set="digits",
    )
    if len(sentences) == 1:
        take = replace(take, warnings=(f"only sentence {sentences[0]} of this reading was found",))
    whole = str(first.relative.with_name(reading))
    if more and with_sidecars(take, listing, first.bare) != take:
        take = replace(
            take, warnings=(f"text files for single sentences were not used; give one named {reading}",)
        )
    return with_sidecars(take, listing, whole if more else first.bare)

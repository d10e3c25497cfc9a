"""Text that lies beside a video, in an .align or a .txt file."""

import re
from dataclasses import replace

from avir_prep.corpus import Take, Word
from avir_prep.sources.listing import File
from avir_protocols.text import read_text

_TICKS_PER_SECOND = 25_000
_PAUSES = {"sil", "sp"}
_LONGEST_TEXT = 100_000


def with_sidecar(take: Take, sidecar: File | None) -> Take:
    """The take with that file's text, which outranks any that it had. An unreadable file rejects it."""
    if sidecar is None:
        return take
    try:
        content = read_text(sidecar.path)
        words = _parse_align(content) if sidecar.suffix == ".align" else ()
        text = " ".join(word.word for word in words) if sidecar.suffix == ".align" else _parse_txt(content)
        if len(text) > _LONGEST_TEXT:
            raise ValueError(f"it has more than {_LONGEST_TEXT:,} characters")
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        return replace(take, rejection=f"{sidecar.relative} cannot be read: {cause}")
    warnings = take.warnings
    if not text:
        warnings += (f"{sidecar.relative} holds no words",)
    elif take.text and _words(take.text) != _words(text):
        warnings += (f'the text of {sidecar.relative} was used, not "{take.text}"',)
    return replace(take, text=text or take.text, words=words or take.words, warnings=warnings)


def one_line(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _parse_txt(content: str) -> str:
    # The LRS corpora put the sentence after "Text:", and a confidence on the next line.
    labelled = re.match(r"Text:(.*)\n+Conf:", content.replace("\r", "\n"))
    return one_line(labelled[1] if labelled else content)


def _parse_align(content: str) -> tuple[Word, ...]:
    words: list[Word] = []
    previous_start = 0
    for number, line in enumerate(content.splitlines(), 1):
        if not line.strip():
            continue
        match = re.fullmatch(r"(\d{1,12})[\s,;]+(\d{1,12})[\s,;]+(\S.*)", one_line(line))
        if not match:
            raise ValueError(f"line {number} should be START END WORD, in whole 1/25,000ths of a second")
        start, end, word = int(match[1]), int(match[2]), match[3]
        if not previous_start <= start <= end:
            raise ValueError(f"the times on line {number} run backwards")
        previous_start = start
        if word.lower() not in _PAUSES:
            words.append(Word(word, start / _TICKS_PER_SECOND, end / _TICKS_PER_SECOND))
    if words and words[-1].end_s - words[0].start_s < 0.03 * len(words):
        raise ValueError("its words are too short to be spoken; times must be in 1/25,000ths of a second")
    return tuple(words)

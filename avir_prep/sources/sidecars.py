"""Read the sound, text and word times that lie beside a video."""

from dataclasses import replace

from avir_prep.corpus import CAPTURE_SUFFIXES, UNKNOWN_SPEAKER, Take
from avir_prep.sources.listing import File, Listing
from avir_prep.sources.sentences import read_sentence
from avir_prep.sources.timings import UNKNOWN_WORD, Words, read_timings
from avir_protocols.languages import guess_languages
from avir_protocols.text import read_text
from avir_protocols.words import spoken_words

_RISING_RANK = ".txt", ".ctm", ".textgrid", ".align"
_LONGEST_TEXT = 100_000


def take_of_video(listing: Listing, video: File, take_id: str) -> Take:
    """Make the take of one file, with the sound of the WAV file that shares its name, if there is one."""
    if video.suffix in CAPTURE_SUFFIXES:
        take = Take.of_capture(take_id, video.source, UNKNOWN_SPEAKER, video.path)
    else:
        take = Take(take_id, video.source, UNKNOWN_SPEAKER, video.path, video.path)
    sound = video.suffix != ".xef" and listing.find(f"{video.bare}.wav")
    return replace(take, audio=sound.path) if sound else take


def with_sidecars(take: Take, listing: Listing, *bare_names: str) -> Take:
    """Give the take the text and word times of any files with these names.

    An .align file outranks a TextGrid, then a .ctm, then a .txt. Of each kind, the first name found is read.
    """
    for suffix in _RISING_RANK:
        found = (listing.find(name + suffix) for name in bare_names)
        take = with_sidecar(take, next((file for file in found if file), None))
    return take


def with_sidecar(take: Take, sidecar: File | None) -> Take:
    """Give the take that file's text, which outranks any that it had. An unreadable file rejects it."""
    if sidecar is None:
        return take
    try:
        if sidecar.suffix == ".txt":
            text, words, doubt = read_sentence(read_text(sidecar.path))
            if doubt:
                take = replace(take, warnings=(*take.warnings, f"{sidecar.source} {doubt}"))
            return with_text(take, sidecar, text, words) if text or not doubt else take
        return with_words(take, sidecar, read_timings(sidecar.path))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        return replace(take, rejection=f"{sidecar.relative} cannot be read: {cause}")


def with_words(take: Take, origin: File, words: Words) -> Take:
    """Give the take these timed words and their text, filling in any unknown word from the text it had."""
    if any(word.word == UNKNOWN_WORD for word in words):
        written = spoken_words(take.text, take.language or guess_languages([take.text])[take.text])
        if len(written) != len(words):
            return replace(
                take, warnings=(*take.warnings, f"{origin.relative} has {UNKNOWN_WORD}, so it was not used")
            )
        words = tuple(
            timed._replace(word=written_word) if timed.word == UNKNOWN_WORD else timed
            for timed, written_word in zip(words, written, strict=True)
        )
    are_sentences = any(" " in word.word for word in words)
    return with_text(take, origin, " ".join(word.word for word in words), () if are_sentences else words)


def with_text(take: Take, origin: File, text: str, words: Words) -> Take:
    """Give the take this text and these word times, with a warning if the text is empty or differs."""
    if len(text) > _LONGEST_TEXT:
        return replace(take, rejection=f"{origin.relative} has more than {_LONGEST_TEXT:,} characters for it")
    warnings = take.warnings
    if not text:
        warnings += (f"{origin.relative} holds no words",)
    elif take.text and take.text != text and spoken_words(take.text) != spoken_words(text):
        warnings += (f'the text of {origin.relative} was used, not "{take.text}"',)
    return replace(take, text=text or take.text, words=words or take.words, warnings=warnings)

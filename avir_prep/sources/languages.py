"""Settle the language of each take, and tell the user what follows from it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from avir_prep.corpus import Corpus
from avir_prep.runtime.wording import count
from avir_protocols.languages import UNDETERMINED, guess_languages, is_english
from avir_protocols.numerals import can_spell


def with_languages(corpus: Corpus, added_words: Collection[str] = ()) -> Corpus:
    """Give a language to each take that has text, and add a note for each one other than English."""
    guesses = guess_languages((take.text for take in corpus.takes if not take.language), added_words)
    takes = [
        take if take.language or not take.text else replace(take, language=guesses[take.text])
        for take in corpus.takes
    ]
    sizes = Counter(take.language for take in takes if take.text)
    notes = [_note(language, size) for language, size in sizes.items() if not is_english(language)]
    return replace(corpus, takes=takes, notes=corpus.notes + notes)


def _note(language: str, size: int) -> str:
    subject, skipped = (
        f"The text of {count(size, 'clip')}",
        "Alignment and checks of the words are for English",
    )
    if language == UNDETERMINED:
        return (
            f"{subject} does not look English. {skipped}, so they were skipped, and numerals stay as digits. "
            "Name the language with --language, such as --language de."
        )
    digits = "" if can_spell(language) else " Numerals cannot be spelled in it, and stay as digits."
    return f"{subject} is in the language {language}. {skipped}, so they were skipped.{digits}"

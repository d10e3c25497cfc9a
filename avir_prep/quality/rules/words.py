"""The rule about a take's words: when each was said, and whether they are the text's."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from avir_prep.corpus import SAMPLE_RATE, Word
from avir_prep.media.audio import Samples
from avir_prep.quality.findings import CheckResult, Finding, found
from avir_prep.quality.measuring.audio_meter import AudioMeter, SoundLevels
from avir_prep.quality.signals import middle
from avir_prep.quality.thresholds import Thresholds
from avir_prep.speech import misread
from avir_prep.speech.aligner import Mismatch, Unaligned, align, fits_nowhere, only_reading, times_as_heard
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.speech.recogniser import Recogniser, is_installed, recogniser_for

ANOTHER_SENTENCE = "its sound is another sentence than its text"

_MOST_NAMED = 3
# A right text fits noisy sound as badly as a wrong one fits clear sound, so only clear sound can fail a take.
_CLEAR_SNR_DB = 30
_FEWEST_WORDS, _LEAST_SHARE_MISREAD = 3, 0.3


class Alignment(NamedTuple):
    """What listening to a take's words gives."""

    words: list[Word]
    failure: str
    """Why there are no word times."""
    findings: list[Finding]


def hear(
    samples: Samples, text: str, extra: Pronunciations, limits: Thresholds, aligned: Sequence[Word] = ()
) -> Alignment:
    """Find the times of the text's words in 16 kHz sound, and any places where something else was said.

    If the words have been `aligned` already, that is not done again.
    """
    recogniser, whole = recogniser_for(extra), (0, len(samples) / SAMPLE_RATE)

    @cache
    def listen(entries: tuple[str, ...], caution: float) -> misread.Comparison:
        return misread.listen(recogniser, samples, list(entries), caution)

    def is_short(words: list[str]) -> bool:
        return len(words) <= misread.MOST_WORDS and whole[1] <= misread.LONGEST_S

    words, failure, seeks_misreads = list(aligned), "", "misread" not in limits.ignore
    try:
        reading = only_reading(recogniser, text) if seeks_misreads and not aligned else []
        if reading and is_short(reading):
            # Most takes are read rightly, and then the search for misreads has their times too.
            heard = listen(tuple(map(recogniser.entry, reading)), limits.misread_caution).words
            words = times_as_heard(recogniser, samples, reading, heard)
        words = words or align(recogniser, samples, text)
        expected = [recogniser.entry(word.word) for word in words]
    except Mismatch as mismatch:
        failure, expected = str(mismatch), mismatch.expected
    except Unaligned as unaligned:
        return Alignment([], str(unaligned), [])
    if not is_short(expected):
        return Alignment(words, failure, [])
    if failure and _is_another_sentence(recogniser, samples, expected, listen):
        return Alignment([], failure, [found("misread", whole, len(expected), ANOTHER_SENTENCE, fails=True)])
    if not seeks_misreads:
        return Alignment(words, failure, [])
    if slips := listen(tuple(expected), limits.misread_caution).departures:
        named = [_described(slip) for slip in slips[:_MOST_NAMED]]
        if len(slips) > _MOST_NAMED:
            named.append("more besides")
        span, fact = (slips[0].start_s, slips[-1].end_s), f"it sounds misread: {', '.join(named)}"
        return Alignment(words, failure, [found("misread", span, len(slips), fact)])
    return Alignment(words, failure, [found("misread", whole, len(expected), failure)] if failure else [])


def with_words_checked(
    result: CheckResult, samples: Samples, text: str, extra: Pronunciations, limits: Thresholds
) -> CheckResult:
    """Add what `hear` finds, if the take has text and sound and pocketsphinx is installed."""
    if not (text and len(samples) and is_installed()):
        return result
    words, failure, findings = hear(samples, text, extra, limits)
    unheard = "" if findings else failure
    return replace(
        result.plus(findings, limits.ignore), words=[tuple(word) for word in words], unheard=unheard
    )


def _is_another_sentence(
    recogniser: Recogniser,
    samples: Samples,
    expected: list[str],
    listen: Callable[[tuple[str, ...], float], misread.Comparison],
) -> bool:
    meter = AudioMeter()
    meter.hear(samples)
    if len(expected) < _FEWEST_WORDS or not meter.steps().size or misread.is_narrow_band(samples):
        return False
    levels = SoundLevels(meter.steps())
    # Not the very quietest, since other voices pause too.
    if levels.speech_db - middle(levels.levels_db, 0.15) < _CLEAR_SNR_DB:
        return False
    slips = listen(tuple(expected), 1.0).departures
    misread_words = sum(max(len(slip.written), len(slip.heard)) for slip in slips)
    return misread_words >= _LEAST_SHARE_MISREAD * len(expected) and fits_nowhere(
        recogniser, samples, expected
    )


def _described(slip: misread.Departure) -> str:
    written, heard = (f'"{" ".join(words[:6])}"' for words in (slip.written, slip.heard))
    if slip.written and slip.heard:
        return f"{heard} for {written}"
    return f"an extra {heard}" if slip.heard else f"no {written}"

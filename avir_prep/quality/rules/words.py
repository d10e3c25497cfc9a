"""Listen to a take's words: when each was said, and whether they are the text's."""

from msgspec.structs import replace

from avir_prep.corpus import SAMPLE_RATE
from avir_prep.media.audio import Samples
from avir_prep.quality.findings import CheckResult, found
from avir_prep.quality.hearing import Alignment
from avir_prep.quality.thresholds import Thresholds
from avir_prep.speech import misread
from avir_prep.speech.aligner import Mismatch, Unaligned, align
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.speech.recogniser import recogniser_for

_MOST_NAMED = 3


def hear(samples: Samples, text: str, extra: Pronunciations, limits: Thresholds) -> Alignment:
    recogniser, seconds, words, failure = recogniser_for(extra), len(samples) / SAMPLE_RATE, [], ""
    try:
        words = align(recogniser, samples, text)
        expected = [recogniser.entry(word.word) for word in words]
    except Mismatch as mismatch:
        failure, expected = str(mismatch), mismatch.expected
    except Unaligned as unaligned:
        return Alignment([], str(unaligned), [])
    is_short = len(expected) <= misread.MOST_WORDS and seconds <= misread.LONGEST_S
    wanted = is_short and "misread" not in limits.ignore
    slips = misread.departures(recogniser, samples, expected, limits.misread_caution) if wanted else []
    if slips:
        named = [_described(slip) for slip in slips[:_MOST_NAMED]] + ["more besides"] * (
            len(slips) > _MOST_NAMED
        )
        span = slips[0].start_s, slips[-1].end_s
        return Alignment(
            words, failure, [found("misread", span, len(slips), f"it sounds misread: {', '.join(named)}")]
        )
    return Alignment(
        words, failure, [found("misread", (0, seconds), len(expected), failure)] if failure and wanted else []
    )


def with_words_checked(
    inspection: CheckResult, samples: Samples, text: str, extra: Pronunciations, limits: Thresholds
) -> CheckResult:
    if not (text and len(samples)):
        return inspection
    words, failure, findings = hear(samples, text, extra, limits)
    unheard = "" if findings else failure
    return replace(
        inspection.plus(findings, limits.ignore), words=[tuple(word) for word in words], unheard=unheard
    )


def _described(slip: misread.Departure) -> str:
    written, heard = (f'"{" ".join(words[:6])}"' for words in (slip.written, slip.heard))
    return (
        f"{heard} for {written}"
        if slip.written and slip.heard
        else f"an extra {heard}"
        if slip.heard
        else f"no {written}"
    )

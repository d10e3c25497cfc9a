"""Define avir-prep check-script, which audits a recording script before anyone reads it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from avir_prep.cli import options

if TYPE_CHECKING:
    from avir_protocols.script import Script


@click.command()
@click.argument("script_name", metavar="NAME|FILE")
@options.language
def check_script(script_name: str, language: str | None) -> None:
    """Show the text that a script's takes will have, with its length and any faults.

    The scripts that come with AVIR are avir, avir-thesis, xm2vts and isolated-digits. A FILE is a
    spreadsheet with a column called text, plain text with one prompt a line, or TOML.

    \b
    Example:
      avir-prep check-script avir-thesis
    """
    from avir_prep.corpus.scripts import adjusted, read_script

    script = adjusted(read_script(script_name), language=language)
    for line in (*_prompts(script), "", *_findings(script)):
        click.echo(line)


def _prompts(script: "Script") -> Iterator[str]:
    from avir_protocols.words import spoken_words

    prompts, language = script.prompts(), script.spoken_language()
    once = prompts[: len(prompts) // script.repetitions]
    width = max(len(prompt.id) for prompt in once)
    yield "Each prompt as it is shown, and then as it will be labelled:"
    for prompt in once:
        label = " ".join(spoken_words(prompt.text(language), language))
        yield f"  {prompt.id:<{width}}  {prompt.show}  ->  {label}"


def _findings(script: "Script") -> Iterator[str]:
    from avir_prep.runtime.wording import count
    from avir_protocols.cues import Cues, has_cues
    from avir_protocols.languages import UNDETERMINED
    from avir_protocols.script_audit import audit

    found, language = audit(script), script.spoken_language()
    prompts = count(len(script.prompts()), "prompt")
    conditions = count(len(script.lighting), "lighting condition")
    yield f"{script.name}: {prompts} under {conditions}, so {count(found.takes, 'take')} a speaker."
    yield (
        f"Expected duration: about {found.recorded_s / 60:.1f} min of recording, "
        f"in a session of about {found.session_s / 60:.0f} min without redos or breaks."
    )
    if found.duplicates:
        yield f"Duplicates: {'; '.join(' = '.join(ids) for ids in found.duplicates)}."
    if missing := [f"{name} lacks {', '.join(words)}" for name, words in found.missing_words.items()]:
        yield f"Missing words: {'; '.join(missing)}."
    if (pairs := found.missing_pairs) is not None:
        listed = f" Missing: {' '.join(f'{a}{b}' for a, b in pairs)}." if pairs else ""
        yield f"Digit pairs: {100 - len(pairs)} of 100.{listed}"
    if language == UNDETERMINED:
        yield "It does not look English. Name its language, here and when recording, as --language de."
        return
    if found.numerals:
        yield f"Numbers or signs that have several readings, so write them out: {', '.join(found.numerals)}."
    if not has_cues(language) and script.cues == Cues():
        yield f"AVIR has no cues in {language}, so they will be English. A TOML script can give its own."

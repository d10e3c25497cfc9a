"""Define avir-prep check-script, which audits a recording script before anyone reads it."""

import click


@click.command()
@click.argument("script_name", metavar="NAME|FILE")
def check_script(script_name: str) -> None:
    """Report a script's duplicates, coverage and length.

    The scripts that come with AVIR are avir, avir-thesis, xm2vts and isolated-digits. A FILE is TOML, or
    plain text with one prompt a line.

    \b
    Example:
      avir-prep check-script avir-thesis
    """
    from avir_prep.runtime.wording import count
    from avir_protocols.languages import UNDETERMINED
    from avir_protocols.script import load_script
    from avir_protocols.script_audit import audit

    script = load_script(script_name)
    found = audit(script)
    prompts = count(len(script.prompts()), "prompt")
    conditions = count(len(script.lighting), "lighting condition")
    click.echo(f"{script.name}: {prompts} under {conditions}, so {count(found.takes, 'take')} a speaker.")
    click.echo(
        f"Expected duration: about {found.recorded_s / 60:.1f} min of recording, "
        f"in a session of about {found.session_s / 60:.0f} min without redos or breaks."
    )
    click.echo(f"Duplicates: {'; '.join(' = '.join(ids) for ids in found.duplicates) or 'none'}.")
    missing = (f"{name} lacks {', '.join(words)}" for name, words in found.missing_words.items())
    click.echo(f"Missing words: {'; '.join(missing) or 'none'}.")
    if (pairs := found.missing_pairs) is not None:
        listed = f" Missing: {' '.join(f'{a}{b}' for a, b in pairs)}." if pairs else ""
        click.echo(f"Digit pairs: {100 - len(pairs)} of 100.{listed}")
    if script.spoken_language() == UNDETERMINED:
        click.echo(
            'It does not look English. Name its language, as language = "de" at the top of a TOML file, '
            "or as # language: de in plain text."
        )
    elif found.numerals:
        click.echo(
            f"Numbers that could be read in several ways, so write them out: {', '.join(found.numerals)}."
        )

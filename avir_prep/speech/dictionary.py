"""Read the pronunciations that a user adds."""

import re
from pathlib import Path

from avir_prep.errors import AvirError
from avir_protocols.text import read_text

Pronunciations = tuple[tuple[str, str], ...]

_PHONES = (
    "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W Y Z ZH"
)


def read_dictionary(path: Path | None) -> Pronunciations:
    """Read a word and its phones from each line, as in CMUdict. A word may have several lines."""
    try:
        lines = read_text(path).splitlines() if path else []
    except (OSError, ValueError) as error:
        raise AvirError(f"{path} cannot be read: {error}.") from error
    entries = []
    for number, line in enumerate(lines, 1):
        fields = re.findall(r"[^\s,;]+", line.partition("#")[0])
        if not fields or line.startswith(";;;"):
            continue
        phones = [phone.upper().rstrip("012") for phone in fields[1:]]
        if not phones or not set(phones) <= set(_PHONES.split()):
            raise AvirError(
                f"{path}, line {number}: write a word and then its phones, from these: {_PHONES}."
            )
        entries.append((re.sub(r"\(\d+\)$", "", fields[0]).lower(), " ".join(phones)))
    return tuple(entries)

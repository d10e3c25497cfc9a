"""What listening to a take's words gives."""

from typing import NamedTuple

from avir_prep.corpus import Word
from avir_prep.quality.findings import Finding


class Alignment(NamedTuple):
    words: list[Word]
    failure: str
    """Why there are no word times."""
    findings: list[Finding]

"""Keep the latest findings of each take, in one file a speaker, so a window can list thousands at once."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from avir_prep.corpus import Take
from avir_prep.quality.findings import Finding
from avir_prep.runtime.files import atomic_write, digest_of, speaker_stem


class LogLine(msgspec.Struct, frozen=True):
    """One take's findings, with a stamp of the video and text that they are about."""

    source: str
    stamp: str
    findings: list[Finding]


class FindingsLog:
    """Everything here can be found again by checking, so a torn line or a failed write is passed over."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, takes: Iterable[Take]) -> dict[str, list[Finding]]:
        """Give the findings by name, for the takes whose video and text are as they were when checked."""
        entries: dict[str, LogLine] = {}
        decode = msgspec.json.Decoder(LogLine).decode
        for path in self._folder.glob("*.jsonl"):
            for line in path.read_bytes().splitlines():
                with suppress(msgspec.DecodeError):
                    entry = decode(line)
                    entries[entry.source] = entry
        return {
            take.name: entry.findings
            for take in takes
            if take.name in entries and (entry := entries[take.name]).stamp == _stamp(take)
        }

    def add(self, take: Take, findings: list[Finding]) -> None:
        """Log one take's findings."""
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._path(take).open("ab") as file:
                file.write(_line(take, findings))

    def replace(self, results: Iterable[tuple[Take, list[Finding]]]) -> None:
        """Log these findings in place of all earlier ones of the same speakers."""
        lines = defaultdict(list)
        for take, findings in results:
            lines[self._path(take)].append(_line(take, findings))
        for path, own in lines.items():
            with suppress(OSError), atomic_write(path, durable=False) as partial:
                partial.write_bytes(b"".join(own))

    def _path(self, take: Take) -> Path:
        return self._folder / f"{speaker_stem(take.speaker)}.jsonl"


def _line(take: Take, findings: list[Finding]) -> bytes:
    return msgspec.json.encode(LogLine(take.name, _stamp(take), findings)) + b"\n"


def _stamp(take: Take) -> str:
    try:
        return digest_of(take.video.stat().st_size, take.text, *filter(None, [take.face, take.trim_s]))
    except OSError:
        return ""

"""Read and write the JSON files of a recorded corpus, as docs/corpus.md describes them."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct, field

from avir_prep.corpus.sensor import SensorProfile
from avir_prep.errors import AvirError
from avir_prep.runtime.files import atomic_write
from avir_protocols.script import Prompt
from avir_protocols.text import read_text

FORMAT = "avir-corpus"
VERSION = 1
CONVERSION = "conversion.json"

Status = Literal["complete", "interrupted", "abandoned"]
Record = TypeVar("Record", bound=Struct)


def now() -> str:
    """Give the time in UTC, as ISO 8601."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class CorpusRecord(Struct, frozen=True):
    """The content of corpus.json."""

    format: str
    format_version: int
    simulated: bool = False
    id: str = ""
    """Random. It finds the corpus's datasets after it has been moved."""


class Consent(Struct, frozen=True):
    """Whether a speaker has agreed to be recorded."""

    given: bool
    form: str = ""
    """The lab's own reference to the signed form."""
    recorded_at: str = field(default_factory=now)


class Speaker(Struct, frozen=True):
    """An enrolled speaker, under a pseudonym."""

    id: str
    consent: Consent
    first_lighting: str = ""
    """The script's order of lighting is rotated to start here."""
    attributes: dict[str, str] = field(default_factory=dict)
    withdrawn: bool = False
    """If so, this record is all that is left of them, and keeps their id from being used again."""
    key: str = ""
    """A digest that is theirs in every corpus that they are merged into. See `Store.key_of`."""
    first_as: str = ""
    """If they were merged in, the name of their first corpus's folder, a slash, and their id there."""


class StreamCounts(Struct):
    """The number of frames, or of blocks of sound, that one stream of a take got and lost."""

    count: int = 0
    dropped: int = 0
    slow: int = 0
    """Those that the sensor itself took at a lower rate, as Kinect colour is in dim light."""
    first_s: float = 0
    last_s: float = 0

    def add(self, time_s: float, dropped: int, slow: bool) -> None:
        """Count one more, which came after `dropped` were lost."""
        self.last_s = round(time_s, 6)
        self.first_s = self.first_s if self.count else self.last_s
        self.count += 1
        self.dropped += dropped
        self.slow += int(slow)


class TakeRecord(Struct, frozen=True):
    """The content of take.json, which describes one attempt at a prompt."""

    speaker: str
    lighting: str
    prompt: Prompt
    attempt: int
    device: str
    simulated: bool
    mirrored: bool
    status: Status = "interrupted"
    """As written before the first frame, so that it is true however the recorder stops."""
    reason: str = "the recorder was closed or killed"
    started_at: str = field(default_factory=now)
    streams: dict[str, StreamCounts] = field(default_factory=dict)
    sensor: SensorProfile | None = None
    merged_from: str = ""
    """If it was merged into this corpus, this tells its first corpus from others."""

    @property
    def fault(self) -> str:
        """Why the take is not complete, if it is not."""
        return "" if self.status == "complete" else f"the take was {self.status}: {self.reason}"


class Conversion(Struct, frozen=True):
    """The record beside a converted take's files, which holds what they cannot say themselves."""

    files: list[str]
    source: str = ""
    """A digest of what they were made from. Empty until they are all in place."""
    lighting: str = ""
    set: str = ""
    sex: str = ""
    simulated: bool = False
    ir_white: float | None = None
    repeated_frames: dict[str, list[int]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    corpus_id: str = ""
    speaker: str = ""
    take: str = ""
    """With the two above, the recorded attempt that it was made from, whose consent and review still hold."""
    attributes: dict[str, str] = field(default_factory=dict)
    language: str = ""
    sensor: SensorProfile | None = None
    rig_id: str = ""
    sound_path: str = ""
    trim_s: tuple[float, float] | None = None
    """The span of that attempt that the files hold, if a reviewer had trimmed it."""


def read_conversion(folder: Path) -> Conversion | None:
    """Read the record in a converted take's folder, if it has a sound one."""
    try:
        return read_record(folder / CONVERSION, Conversion)
    except AvirError:
        return None


def read_record(path: Path, kind: type[Record], *, typed: bool = True) -> Record:
    """Read a JSON record. One that people may have `typed` in can be in any editor's encoding."""
    try:
        return msgspec.json.decode(read_text(path) if typed else path.read_text("utf-8-sig"), type=kind)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise AvirError(f"{path} cannot be read ({cause}). Restore it from a backup.") from error


def write_record(path: Path, record: Struct, *, durable: bool = True) -> None:
    """Write a record as indented JSON, whole or not at all."""
    with atomic_write(path, durable=durable) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")

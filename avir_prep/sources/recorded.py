"""A corpus that avir-collect recorded. Of a prompt's attempts, the last complete one is built."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

from avir_prep.corpus import Corpus, Take
from avir_prep.corpus.records import TakeRecord, read_record
from avir_prep.corpus.store import TAKE_RECORD, Store, stream_path
from avir_prep.errors import AvirError
from avir_prep.wording import count

NO_CONSENT = "the speaker's consent is not on record"


def read_recorded(root: Path) -> Corpus:
    store = Store(root)
    speakers = map(store.speaker, store.speaker_ids())
    consenting = {
        speaker.id: speaker.attributes.get("sex", "") for speaker in speakers if speaker.consent.given
    }
    corpus = Corpus()
    for _, folders in groupby(store.take_folders(), lambda folder: folder.parent):
        attempts = [_take(root, folder) for folder in folders]
        chosen = next((take for take in reversed(attempts) if not take.rejection), None)
        for take in attempts:
            if take.speaker not in consenting:
                take = replace(take, rejection=NO_CONSENT)
            elif take is chosen:
                take = replace(take, id=take.id.rpartition("/")[0], sex=consenting[take.speaker])
            elif chosen and not take.rejection:
                take = replace(take, rejection=f"it was redone, as attempt {chosen.id.rpartition('/')[2]}")
            corpus.takes.append(take)
    if not corpus.takes:
        raise AvirError(f"{root} has no takes yet. Record some with avir-collect record.")
    if staged := store.unpublished():
        corpus.notes.append(
            f"Left out: {count(len(staged), 'take')} being recorded, "
            "or waiting for avir-collect to salvage them."
        )
    return corpus


def _take(root: Path, folder: Path) -> Take:
    source = folder.relative_to(root)
    _, speaker, lighting, _, _ = source.parts
    take = Take(
        "/".join(source.parts[1:]),
        source.as_posix(),
        speaker,
        rgb=stream_path(folder, "rgb"),
        audio=stream_path(folder, "audio"),
        lighting=lighting,
    )
    try:
        record = read_record(folder / TAKE_RECORD, TakeRecord)
    except AvirError:
        return replace(take, rejection=f"its {TAKE_RECORD} cannot be read")
    drops = (
        f"{n} {name} {'blocks' if name == 'audio' else 'frames'} were dropped in recording"
        for name, counts in record.streams.items()
        if (n := counts.dropped)
    )
    depth = _if_recorded(folder, "depth", record)
    lost_depth = ["its depth file is missing"] if depth and not depth.exists() else []
    return replace(
        take,
        text=record.prompt.say,
        prompt_set=record.prompt.set,
        ir=_if_recorded(folder, "ir", record),
        depth=depth if depth and depth.exists() else None,
        mirrored=record.mirrored,
        simulated=record.simulated,
        rejection="" if record.status == "complete" else f"the take was {record.status}: {record.reason}",
        warnings=(*drops, *lost_depth),
    )


def _if_recorded(folder: Path, stream: str, record: TakeRecord) -> Path | None:
    """A file that the record names counts even when it is gone, so that its loss is reported."""
    path = stream_path(folder, stream)
    return path if stream in record.streams or path.exists() else None

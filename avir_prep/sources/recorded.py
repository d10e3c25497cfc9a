"""Read a corpus that avir-collect recorded. Of a prompt's attempts, one is built."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from avir_prep.corpus import NO_CONSENT, UNREADABLE_RECORD, Corpus, Origin, Plan, Take, ledger
from avir_prep.corpus.decision import obeying
from avir_prep.corpus.decisions import Decisions
from avir_prep.corpus.records import Speaker, TakeRecord, read_record
from avir_prep.corpus.store import TAKE_RECORD, Store, stream_path
from avir_prep.errors import AvirError
from avir_prep.runtime.wording import count
from avir_protocols.languages import UNDETERMINED, guess_languages


def read_attempts(root: Path, language: str = "", added_words: Collection[str] = ()) -> Corpus:
    """List every attempt, before any is chosen. An id ends in the attempt's number.

    A `language` outranks the one that the script named.
    """
    store, origin = Store(root), ledger.origin_of(root)
    consenting = {name: store.speaker(name) for name in store.consenting()}
    records = {folder: _record_in(folder, consenting) for folder in store.take_folders()}
    unnamed = {own.prompt for own in records.values() if own and not (language or own.prompt.language)}
    texts = {prompt: prompt.text(UNDETERMINED) for prompt in unnamed}
    guesses = guess_languages(texts.values(), added_words)
    corpus = Corpus(is_recorded=True)
    for folder, record in records.items():
        if record:
            own = language or record.prompt.language or guesses[texts[record.prompt]]
            take = recorded_take(folder, record, own, consenting[folder.parts[-4]].attributes, origin)
        else:
            take = _unbuildable(folder, consenting, origin)
        corpus.takes.append(take)
    if script := store.script():
        sets = Counter(prompt.set for prompt in script.prompts())
        corpus.plan = Plan([lighting.id for lighting in script.lighting], dict(sets))
    if not corpus.takes:
        raise AvirError(f"{root} has no takes yet. Record some with avir-collect record.")
    if staged := store.unpublished():
        corpus.notes.append(
            f"Left out: {count(len(staged), 'take')} being recorded, "
            "or waiting for avir-collect to salvage them."
        )
    return corpus


def choose_attempts(attempts: list[Take], decisions: Decisions) -> Iterator[Take]:
    """Give the chosen attempt at each prompt the prompt's id, and set the others aside."""
    for prompt, group in groupby(attempts, lambda take: take.prompt_id):
        own = list(group)
        chosen = decisions.chosen_attempt(own)
        for take in own:
            if take is chosen:
                take = replace(take, id=prompt, rejection="")
            elif chosen:
                number = chosen.id.rpartition("/")[2]
                is_accepted = decisions.of(chosen).choice == "accept"
                reason = (
                    f"a reviewer chose attempt {number}"
                    if is_accepted
                    else f"it was redone, as attempt {number}"
                )
                take = replace(take, rejection=take.rejection or reason, set_aside=True)
            yield take if take.rejection == NO_CONSENT else obeying(take, decisions.of(take))


def _record_in(folder: Path, consenting: dict[str, Speaker]) -> TakeRecord | None:
    if folder.parts[-4] in consenting:
        with suppress(AvirError):
            return read_record(folder / TAKE_RECORD, TakeRecord, typed=False)
    return None


def _unbuildable(folder: Path, consenting: dict[str, Speaker], origin: Origin) -> Take:
    name, lighting = folder.parts[-4:-2]
    return Take(
        *_basics(folder),
        lighting=lighting,
        rejection=UNREADABLE_RECORD if name in consenting else NO_CONSENT,
        set_aside=name not in consenting,
        origin=origin,
        person=name,
    )


def _basics(folder: Path) -> tuple[str, str, str, Path, Path]:
    """Give the id, source, speaker, video and sound."""
    parts = folder.parts[-5:]
    return (
        "/".join(parts[1:]),
        "/".join(parts),
        parts[1],
        stream_path(folder, "rgb"),
        stream_path(folder, "audio"),
    )


def recorded_take(
    folder: Path,
    record: TakeRecord,
    language: str,
    attributes: dict[str, str] | None = None,
    origin: Origin | None = None,
) -> Take:
    """Make the take of the attempt in that folder. `attributes` are its speaker's."""
    attributes = attributes or {}
    depth = _if_recorded(folder, "depth", record)
    has_depth = depth and depth.exists()
    sensor, day = record.sensor, record.started_at[: len("YYYY-MM-DD")]
    webcam = f"webcam{record.merged_from}" if record.device == "webcam" else ""  # For takes with no profile.
    return Take(
        *_basics(folder),
        record.prompt.text(language),
        language=language,
        ir=_if_recorded(folder, "ir", record),
        depth=depth if has_depth else None,
        sex=attributes.get("sex", ""),
        attributes=tuple((dict(record.prompt.attributes) | attributes).items()),
        origin=origin,
        person=folder.parts[-4],
        lighting=folder.parts[-3],
        prompt_set=record.prompt.set,
        sitting=day,
        simulated=record.simulated,
        mirrored=record.mirrored,
        sensor=sensor,
        rig_id=(sensor.rig_id if sensor else "") or record.merged_from,
        sound_path=sensor.sound_path if sensor else webcam,
        rejection=record.fault,
        warnings=("its depth file is missing",) if depth and not has_depth else (),
    )


def _if_recorded(folder: Path, stream: str, record: TakeRecord) -> Path | None:
    """A file that the record names counts even when it is gone, so that its loss is reported."""
    path = stream_path(folder, stream)
    return path if stream in record.streams or path.exists() else None

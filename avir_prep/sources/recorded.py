"""A corpus that avir-collect recorded. Of a prompt's attempts, one is built."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path

from avir_prep.corpus import Corpus, Plan, Take
from avir_prep.corpus.decisions import Decisions, obeying
from avir_prep.corpus.records import TakeRecord, read_record
from avir_prep.corpus.store import TAKE_RECORD, Store, stream_path
from avir_prep.errors import AvirError
from avir_prep.runtime.wording import count

NO_CONSENT = "the speaker's consent is not on record"
_UNREADABLE = f"its {TAKE_RECORD} cannot be read"


def read_attempts(root: Path) -> Corpus:
    """Every attempt, before any is chosen. An id ends in the attempt's number."""
    store = Store(root)
    sexes = {name: store.speaker(name).attributes.get("sex", "") for name in store.consenting()}
    corpus = Corpus([_take(folder, sexes) for folder in store.take_folders()], is_recorded=True)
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


def prompt_of(attempt: Take) -> str:
    return attempt.id.rpartition("/")[0]


def chosen_attempt(attempts: list[Take], decisions: Decisions) -> Take | None:
    """The one that a reviewer accepted, or else the last complete one."""
    usable = [take for take in reversed(attempts) if take.rejection not in (NO_CONSENT, _UNREADABLE)]
    accepted = (take for take in usable if decisions.of(take).choice == "accept")
    return next(chain(accepted, (take for take in usable if not take.rejection)), None)


def choose_attempts(attempts: list[Take], decisions: Decisions) -> Iterator[Take]:
    """The chosen attempt takes its prompt's id, and the others are set aside."""
    for prompt, group in groupby(attempts, prompt_of):
        own = list(group)
        chosen = chosen_attempt(own, decisions)
        accepted = chosen and decisions.of(chosen).choice == "accept"
        for take in own:
            if take is chosen:
                take = replace(take, id=prompt, rejection="")
            elif chosen:
                number = chosen.id.rpartition("/")[2]
                reason = (
                    f"a reviewer chose attempt {number}"
                    if accepted
                    else f"it was redone, as attempt {number}"
                )
                take = replace(take, rejection=take.rejection or reason, set_aside=True)
            yield take if take.rejection == NO_CONSENT else obeying(take, decisions.of(take))


def _take(folder: Path, sexes: dict[str, str]) -> Take:
    speaker, lighting = folder.parts[-4:-2]
    if speaker in sexes:
        with suppress(AvirError):
            return recorded_take(
                folder, read_record(folder / TAKE_RECORD, TakeRecord, typed=False), sexes[speaker]
            )
    rejection = _UNREADABLE if speaker in sexes else NO_CONSENT
    return Take(*_basics(folder), lighting=lighting, rejection=rejection, set_aside=speaker not in sexes)


def _basics(folder: Path) -> tuple[str, str, str, Path, Path]:
    """The id, source, speaker, video and sound."""
    parts = folder.parts[-5:]
    return (
        "/".join(parts[1:]),
        "/".join(parts),
        parts[1],
        stream_path(folder, "rgb"),
        stream_path(folder, "audio"),
    )


def recorded_take(folder: Path, record: TakeRecord, sex: str = "") -> Take:
    depth = _if_recorded(folder, "depth", record)
    has_depth = depth and depth.exists()
    return Take(
        *_basics(folder),
        record.prompt.spoken,
        ir=_if_recorded(folder, "ir", record),
        depth=depth if has_depth else None,
        sex=sex,
        lighting=folder.parts[-3],
        prompt_set=record.prompt.set,
        simulated=record.simulated,
        mirrored=record.mirrored,
        rejection=record.fault,
        warnings=("its depth file is missing",) if depth and not has_depth else (),
    )


def _if_recorded(folder: Path, stream: str, record: TakeRecord) -> Path | None:
    """A file that the record names counts even when it is gone, so that its loss is reported."""
    path = stream_path(folder, stream)
    return path if stream in record.streams or path.exists() else None

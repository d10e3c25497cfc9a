"""Remember how each video was last cut, so that a reviewer sees the very parts that a build stores."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from avir_prep.corpus import Part, Take
from avir_prep.pipelines.cutting.by_faces import may_be_recut
from avir_prep.runtime.cache import Cache
from avir_prep.runtime.files import digest_of


class _Known(NamedTuple):
    part: Part
    rejection: str


def remember_parts(takes: Iterable[Take], cache: Cache) -> None:
    """Store the final spans of the takes that are parts."""
    by_video = defaultdict(list)
    for take in takes:
        if take.part and take.part.video_s:
            by_video[take.source].append(take)
    for own in by_video.values():
        known = [_Known(take.part, "" if take.set_aside else take.rejection) for take in own if take.part]
        with suppress(OSError):
            cache.store(*_place(own[0]), known)


def with_known_parts(takes: Sequence[Take], cache: Cache) -> Iterator[Take]:
    """Yield the takes with their spans as last cut. A video with no text is followed by any stretches."""
    source, known = "", dict[str, _Known]()
    for take in takes:
        if take.source != source and (take.part or may_be_recut(take)):
            source, known = take.source, {}
            with suppress(OSError):
                known = {own.part.name: own for own in cache.load(*_place(take), list[_Known]) or ()}
        if take.part:
            own = known.get(take.part.name)
            yield take.moved_to(own.part) if own and own.part.kind == "cue" and not own.rejection else take
            continue
        yield take
        if take.source == source:
            stretches = (own for own in known.values() if own.part.kind == "stretch" and not own.rejection)
            yield from (replace(take.as_part(own.part), sitting=source) for own in stretches)


def _place(take: Take) -> tuple[str, str, str]:
    stat = take.video.stat()
    return "parts", take.speaker, digest_of(os.fsencode(take.video.resolve()), stat.st_size, stat.st_mtime_ns)

"""Work out which clips and windows each label holds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from avir_prep.corpus import Take
from avir_prep.dataset.shard import StoredClip
from avir_prep.runtime.wording import count
from avir_protocols.protocol import Label
from avir_protocols.windows import windows


class IndexEntry(NamedTuple):
    """A built clip, with all that the index says of it."""

    take: Take
    split: str
    shard: str
    stored: StoredClip
    source_sha256: str


class Segment(NamedTuple):
    """A whole clip or a run of its frames. `clip` is a row of the clips table."""

    id: str
    clip: int
    text: str
    frame_offset: int
    frame_count: int
    word_start: int
    word_count: int


class Segments:
    """The first rows are the whole clips. Labels that ask for the same windows share their rows."""

    def __init__(self, entries: Sequence[IndexEntry], labels: Mapping[str, Label], fps: float) -> None:
        self._entries, self._fps = entries, fps
        self.rows: list[Segment] = []
        self.notes: list[str] = []
        word_start = 0
        for number, (take, _, _, stored, _) in enumerate(entries):
            self.rows.append(
                Segment(take.id, number, take.text, 0, stored.frame_count, word_start, len(take.words))
            )
            word_start += len(take.words)
        self._windows: dict[tuple[int, int], range] = {}
        self.labels = {name: self._members(name, label) for name, label in labels.items()}

    def _members(self, name: str, label: Label) -> list[int]:
        clips = [
            number
            for number, (take, split, _, stored, _) in enumerate(self._entries)
            if label.holds(split, take.prompt_set, take.lighting, stored.streams)
        ]
        if not (size := label.window):
            return clips
        members = [row for clip in clips for row in self._windows_of(clip, size)]
        lengths = [self.rows[clip].word_count for clip in clips]
        lacks = [
            (lengths.count(0), "clip", "with no word times"),
            (sum(0 < length < size for length in lengths), "clip", f"with fewer than {size} words"),
            (
                sum(max(length - size + 1, 0) for length in lengths) - len(members),
                "window",
                "shorter than a frame",
            ),
        ]
        if missing := [f"{count(number, noun)} {why}" for number, noun, why in lacks if number]:
            self.notes.append(f"{name} leaves out {' and '.join(missing)}.")
        return members

    def _windows_of(self, clip: int, size: int) -> range:
        if (clip, size) not in self._windows:
            whole, words, start = self.rows[clip], self._entries[clip].take.words, len(self.rows)
            for first, *frames in windows(
                [(word.start_s, word.end_s) for word in words], size, self._fps, whole.frame_count
            ):
                text = " ".join(word.word for word in words[first : first + size])
                self.rows.append(
                    Segment(
                        f"{whole.id}#w{size}-{first:02}",
                        clip,
                        text,
                        frames[0],
                        frames[1],
                        whole.word_start + first,
                        size,
                    )
                )
            self._windows[clip, size] = range(start, len(self.rows))
        return self._windows[clip, size]

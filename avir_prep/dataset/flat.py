"""Write one self-contained HDF5 file of clips, for handing over. Windows get pixels of their own in it."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, product
from pathlib import Path

from avir_prep.corpus import SAMPLE_RATE
from avir_prep.dataset.clip import Clip
from avir_prep.dataset.format import create_file, write_tables


def write_flat(path: Path, clips: Sequence[Clip], stream: str, ticks: Iterable[object]) -> None:
    """Write one stream of the clips, with their sound and words. One of `ticks` is taken for each clip."""
    frames = [clip.frame_count for clip in clips]
    samples = [clip.sample_count for clip in clips]
    counts = {"frame": frames, "sample": samples, "word": [len(clip.words) for clip in clips]}
    starts = {name: list(accumulate(values, initial=0))[:-1] for name, values in counts.items()}
    words = [word for clip in clips for word in clip.words]
    with create_file(path) as file:
        file.attrs.update(format="avir-export", fps=clips[0].fps, sample_rate=SAMPLE_RATE, stream=stream)
        write_tables(
            file,
            {
                "clips": {
                    **{
                        name: (str, [getattr(clip, name) for clip in clips])
                        for name in ("id", "speaker", "text", "lighting")
                    },
                    **{f"{name}_start": (int, values) for name, values in starts.items()},
                    **{f"{name}_count": (int, values) for name, values in counts.items()},
                },
                "words": {
                    name: (kind, [getattr(word, name) for word in words])
                    for name, kind in [("word", str), ("start_s", float), ("end_s", float)]
                },
            },
        )
        audio = file.create_dataset("audio", (sum(samples),), "int16")
        for clip, frame, sample, _ in zip(clips, starts["frame"], starts["sample"], ticks, strict=True):
            for part, block in product(("frames", "landmarks", "flags"), clip.blocks()):
                if (rows := clip.read(stream, part, block)) is None:
                    continue
                array = file.require_dataset(part, (sum(frames), *rows.shape[1:]), rows.dtype)
                array[frame + block.start : frame + block.stop] = rows
            if (sound := clip.read_audio()) is not None:
                audio[sample : sample + len(sound)] = sound

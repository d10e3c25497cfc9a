"""The XEF reader and convert, on simulated files."""

import json
import struct
import tracemalloc
import wave
import zlib
from contextlib import suppress

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avir_prep.corpus import FrameFlag, Take
from avir_prep.errors import Rejected
from avir_prep.media.raw import Sample
from avir_prep.media.take_reader import TakeReader
from avir_prep.media.xef.reader import KINDS, Xef
from avir_prep.media.xef.scan import scan
from helpers import prep
from xef_writer import events_of, write_xef

seeded = settings(derandomize=True, deadline=None, max_examples=150)
layouts = st.fixed_dictionaries(
    {"archived": st.booleans(), "padded": st.booleans(), "capacity": st.sampled_from([3, 8, 1024])}
)


@st.composite
def recordings(draw):
    """Payloads are small, since the container does not care."""
    names = st.sampled_from(["ir", "depth", "jpeg", "audio", "telemetry", "long_exposure"])
    items = draw(st.lists(st.tuples(names, st.binary(min_size=1, max_size=60)), min_size=1, max_size=25))
    return [(name, 1000 * number + 1, payload) for number, (name, payload) in enumerate(items)]


def recovered(path):
    data, found = path.read_bytes(), []
    for stream in scan(path).streams.values():
        for event in stream.events() if stream.id else ():
            payload = data[event.offset : event.offset + event.stored_size]
            found.append(
                (stream.name, event.ticks, zlib.decompress(payload) if event.compressed else payload)
            )
    return sorted(found, key=lambda event: event[1])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("xef") / "a.xef"


@seeded
@given(recordings(), layouts, st.booleans())
def test_every_layout_gives_back_every_event(path, events, layout, closed):
    write_xef(path, events, closed=closed, **layout)
    assert recovered(path) == events
    assert (bool(scan(path).ending), scan(path).skipped) == (not closed, [])


@seeded
@given(recordings(), layouts, st.floats(0, 1))
def test_a_truncated_file_gives_up_every_whole_event(path, events, layout, share):
    spans = write_xef(path, events, **layout)
    size = 24 + int(share * (spans[-1][1] - 24))
    path.write_bytes(path.read_bytes()[:size])
    assert len(recovered(path)) == sum(end <= size for _, end in spans)
    assert scan(path).ending


def read_everything(path):
    with suppress(Rejected):
        xef = Xef(path)
        for kind in filter(xef.has, set(KINDS.values())):
            with suppress(Rejected):
                for _ in xef.sound() if kind == "audio" else xef.frames(kind):
                    pass
        return xef.warnings()


@seeded
@given(
    recordings(),
    layouts,
    st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=12), st.integers(0, 12)), max_size=5),
)
def test_no_damage_raises_anything_but_a_rejection(path, events, layout, edits):
    write_xef(path, events, **layout | {"capacity": 8})
    data = bytearray(path.read_bytes())
    for share, inserted, removed in edits:
        place = int(share * len(data))
        data[place : place + removed] = inserted
    path.write_bytes(data)
    assert all(isinstance(warning, str) for warning in read_everything(path) or [])


def infrared(count):
    noise = np.random.default_rng(0).integers(100, 9000, (count, 424, 512), np.uint16)
    return [Sample("ir", number / 30, 1 / 30, pixels) for number, pixels in enumerate(noise)]


@pytest.mark.parametrize(
    ("start", "stop", "replacement"),
    [(4, 8, b"\xf0\xff\xff\xff"), (0, 3000, bytes(3000)), (9000, 12_000, b""), (8, 16, b"\xff" * 8)],
    ids=["absurd length", "zeroed header", "bytes missing", "absurd time"],
)
def test_damage_costs_only_its_own_frame_and_is_reported(tmp_path, start, stop, replacement):
    samples, path = infrared(7), tmp_path / "a.xef"
    place = write_xef(path, events_of(samples))[3][0]
    data = bytearray(path.read_bytes())
    data[place + start : place + stop] = replacement
    path.write_bytes(data)
    xef = Xef(path)
    pictures = [frame.picture.infrared.pixels for frame in xef.frames("ir")]
    np.testing.assert_array_equal(pictures, [sample.data for sample in samples[:3] + samples[4:]])
    assert xef.warnings()


def test_a_decompression_bomb_is_refused_in_bounded_memory(tmp_path):
    path = tmp_path / "a.xef"
    start, _ = write_xef(path, [("ir", 1, bytes(30_000_000))], archived=True)[0]
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, start + 20, 434_176)
    path.write_bytes(data)
    tracemalloc.start()
    with pytest.raises(Rejected, match="does not unpack as declared"):
        TakeReader(Take.of_capture("a", "a.xef", "", path))
    assert tracemalloc.get_traced_memory()[1] < 5_000_000
    tracemalloc.stop()


def clapper():
    """A bright square on the left and a beep, from 0.5 s. Colour is at 15 fps, and some sound is lost."""
    for number in range(24):
        lit = number >= 16
        ir = np.full((424, 512), 2000, np.uint16)
        ir[150:250, 200:300] = 9000
        ir[:60, -60:] = 9000 * lit  # The sensor mirrors it.
        yield Sample("ir", number / 30, 1 / 30, ir)
        if number % 2 == 0:
            colour = np.full((1080, 1920, 2), (60, 128), np.uint8)
            colour[:200, -200:, 0] = 235 if lit else 60
            yield Sample("rgb", number / 30 + 0.00625, 1 / 15, colour)
    for number in (*range(6, 15), *range(20, 50)):
        instants = number * 0.016 + np.arange(256) / 16000
        yield Sample("audio", instants[0], 0.016, 0.5 * np.sin(6000 * instants) * (instants >= 16 / 30))


@pytest.mark.parametrize("options", [{}, {"jpeg": True, "archived": True}])
def test_converted_streams_are_in_step_and_unmirrored(tmp_path, options):
    write_xef(tmp_path / "in/day 1/Zoë.XEF", events_of(clapper(), options.pop("jpeg", False)), **options)
    assert "1 converted, 0 reused" in prep("convert", tmp_path / "in", "--out", tmp_path / "out")
    folder = tmp_path / "out/day 1/Zoë"
    for name in "rgb.mp4", "ir.mp4":
        with av.open(folder / name) as container:
            kinds = [stream.codec_context.name for stream in container.streams]
            frames = list(container.decode(video=0))
        assert (kinds, frames[0].format.name, len(frames)) == (["h264", "aac"], "yuv420p", 24)
        assert [frame.to_ndarray(format="gray")[20, 20] > 180 for frame in frames].index(True) == 16
    with wave.open(str(folder / "audio.wav")) as file:
        audio = np.frombuffer(file.readframes(10**6), np.int16)
    assert (len(audio), np.argmax(np.abs(audio) > 3000)) == (12_800, pytest.approx(16 / 30 * 16000, abs=20))
    assert json.loads((folder / "conversion.json").read_text())["repeated_frames"]["rgb"] == list(
        range(1, 24, 2)
    )
    assert "0 converted, 1 reused" in prep("convert", tmp_path / "in", "--out", tmp_path / "out")


def test_convert_takes_what_there_is_and_refuses_the_rest(tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    end = write_xef(source / "cut.xef", events_of(infrared(5)))[3][1]
    (source / "cut.xef").write_bytes((source / "cut.xef").read_bytes()[: end + 5000])
    write_xef(source / "v1.xef", [], version=3)
    write_xef(source / "mine.xef", events_of(infrared(1)))
    write_xef(source / "blind.xef", [("telemetry", 1, bytes(20))])
    (source / "plc.xef").write_text('<?xml version="1.0"?><FEFExchangeFile/>')
    (out / "mine").mkdir(parents=True)
    (out / "mine/ir.mp4").touch()
    (source / "gone.xef").write_bytes(b"")
    output = prep("convert", source, "--out", out)
    for words in (
        "1 converted, 0 reused, 5 rejected",
        "Kinect v1",
        "not a Kinect Studio",
        "left alone",
        "neither colour nor IR",
    ):
        assert words in output
    assert "it is cut short; it has no colour; it has no sound" in output
    assert sorted(path.name for path in out.glob("*/*")) == ["conversion.json", "ir.mp4", "ir.mp4"]
    listing = prep("xef-info", source / "cut.xef")
    assert ["ir", "4"] in [line.split()[1:3] for line in listing.splitlines()]
    assert f"stopped at byte {end:,}" in listing


@pytest.mark.parametrize("bad", [{3: 40, 4: 41}, {11: 30}, {0: 50}, {5: 0}])
def test_bad_times_cost_only_their_own_frames(tmp_path, bad):
    write_xef(
        tmp_path / "a.xef", [("ir", 10**7 * bad.get(n, 5) + n * 333_333, bytes(434_176)) for n in range(12)]
    )
    times = [frame.time_s for frame in Xef(tmp_path / "a.xef").frames("ir")]
    assert [round((time - 5) * 30) for time in times] == [n for n in range(12) if n not in bad]


def test_a_frame_that_damage_runs_on_from_is_flagged(tmp_path):
    path = tmp_path / "a.xef"
    start, _ = write_xef(path, events_of(infrared(6)))[3]
    data = bytearray(path.read_bytes())
    data[start - 9000 : start + 100] = bytes(9100)
    path.write_bytes(data)
    assert [frame.flags for frame in Xef(path).frames("ir")] == [0, 0, FrameFlag.DAMAGED, 0, 0]


def test_a_dark_opening_bad_colour_and_jittery_event_times_spoil_nothing_else(tmp_path):
    pictures = [sample._replace(data=sample.data * (n >= 6)) for n, sample in enumerate(infrared(30))]
    sound = events_of(Sample("audio", n * 0.016, 0.016, np.full(256, 0.5)) for n in range(0, 64))
    delays = np.random.default_rng(0).integers(0, 300_000, 64)
    # Arrival times, which keep their order.
    arrivals = np.maximum.accumulate([ticks for _, ticks, _ in sound] + delays) + np.arange(64)
    sound = [("audio", int(ticks), payload) for ticks, (_, _, payload) in zip(arrivals, sound, strict=True)]
    write_xef(tmp_path / "a.xef", [*events_of(pictures), *sound, ("jpeg", 1, b"not a picture")])
    reader = TakeReader(Take.of_capture("a", "a.xef", "", tmp_path / "a.xef"))
    assert (len(list(reader.frame_sets(30))), reader.streams, reader.white > 9000) == (30, ["ir"], True)
    assert "1 rgb event could not be read" in reader.warnings[0]
    ((samples, _),) = reader.audio(0.1, 14_000)
    assert samples.min() > 16_000


def test_converting_again_replaces_only_its_own_files(tmp_path):
    for name in "a.xef", "a/b.xef":
        write_xef(tmp_path / "in" / name, events_of(infrared(2)))
    prep("convert", tmp_path / "in", "--out", tmp_path / "out")
    (tmp_path / "out/a/ir.txt").write_text("mine")
    write_xef(tmp_path / "in/a.xef", events_of(infrared(3)))
    assert "1 converted, 1 reused" in prep("convert", tmp_path / "in", "--out", tmp_path / "out")
    assert ((tmp_path / "out/a/ir.txt").read_text(), (tmp_path / "out/a/b/ir.mp4").exists()) == ("mine", True)

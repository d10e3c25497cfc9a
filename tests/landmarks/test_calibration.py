import re
import shutil

import numpy as np
import pytest

from avir_landmarks import Calibration
from avir_landmarks.errors import LandmarkError
from avir_landmarks.infrared import to_8_bits, white_level
from avir_prep.simulate.kinect import Sensor
from helpers import prep


def measurements(count, depths=(500, 1200), seed=0):
    random = np.random.default_rng(seed)
    space = np.column_stack([random.uniform(-0.2, 0.2, (count, 2)), np.ones(count)]) * random.uniform(
        *depths, (count, 1)
    )
    return np.column_stack([Sensor().colour.project(space), Sensor().infrared.project(space), space[:, 2]])


def table(rows):
    return "rgb_x,rgb_y,ir_x,ir_y,depth_mm\n" + "".join(
        ",".join(f"{v:.2f}" for v in row) + "\n" for row in rows
    )


def calibrated(tmp_path, text, *arguments):
    (tmp_path / "p.csv").write_text(text)
    prep("calibrate", "--points", tmp_path / "p.csv", "--out", tmp_path / "c.json", *arguments)
    return Calibration.load(tmp_path / "c.json")


def misses(calibration, rows):
    return np.linalg.norm(calibration.rgb_to_ir(rows[:, :2], rows[:, 4]) - rows[:, 2:4], axis=1)


def test_points_give_a_mapping_both_ways_despite_strays(tmp_path):
    rows, fresh = measurements(80), measurements(200, seed=1)
    rows[:4, 2] += 30
    rows[4, 4] = 0
    calibration = calibrated(tmp_path, table(rows))
    assert misses(calibration, fresh).mean() < 0.2
    there = calibration.rgb_to_ir(fresh[:, :2], fresh[:, 4])
    np.testing.assert_allclose(calibration.ir_to_rgb(there, fresh[:, 4]), fresh[:, :2], atol=1e-6)
    assert np.isnan(calibration.rgb_to_ir([[1, 1]], [0])).all()
    assert calibration == calibrated(tmp_path, table(rows).replace(",", ";").replace(".", ",").upper())
    assert misses(calibrated(tmp_path, table(rows), "--method", "offset"), fresh).mean() > 3


def test_points_at_one_distance_borrow_the_kinects_parallax(tmp_path):
    assert (
        misses(calibrated(tmp_path, table(measurements(40, (600, 600)))), measurements(50, (500, 800))).mean()
        < 0.4
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (measurements(5), "at least 8"),
        (measurements(30) * (1, 1, 1, 1, 0.001), "millimetres"),
        (np.random.default_rng(0).uniform(200, 900, (40, 5)), "No one mapping fits"),
    ],
    ids=["few", "metres", "random"],
)
def test_bad_points_are_refused(tmp_path, rows, message):
    (tmp_path / "p.csv").write_text(table(rows))
    assert message in prep(
        "calibrate", "--points", tmp_path / "p.csv", "--out", tmp_path / "c.json", status=1
    )
    assert not (tmp_path / "c.json").exists()


def test_another_file_is_not_taken_for_a_calibration(tmp_path):
    (tmp_path / "c.json").write_text('{"matrix": [[0, 0, 0], [0, 0, 0]], "parallax": [0, 0]}')
    with pytest.raises(LandmarkError, match="not a calibration"):
        Calibration.load(tmp_path / "c.json")


@pytest.mark.parametrize("corner_lists", [True, False])
@pytest.mark.slow
def test_real_checkerboard_views_held_out(data, tmp_path, corner_lists):
    board = data / "kinect-checkerboard"
    if not corner_lists:
        (board := tmp_path / "pictures").mkdir()
        for picture in data.glob("kinect-checkerboard/*.png"):
            shutil.copyfile(picture, board / picture.name)
    output = prep("calibrate", board, "--out", tmp_path / "c.json")
    median, high = map(
        float, re.search(r"depth method: median (\S+) IR px, 95th percentile (\d\.\d+)", output).groups()
    )
    assert (median <= 0.25, high <= 0.7, output.count("Left out") <= (not corner_lists)) == (
        True,
        True,
        True,
    ), output
    assert (tmp_path / "c-overlay.jpg").exists()


def test_the_8_bit_mapping_suits_any_distance_and_ignores_a_saturated_spot():
    frame = np.full((424, 512), 700, np.uint16)
    frame[160:260, 200:280] = 9000
    near, spotted = frame * 5, frame.copy()
    spotted[20:90, 20:90] = 65535
    faces = [int(to_8_bits(pixels, white_level(pixels))[200, 240]) for pixels in (frame, near, spotted)]
    assert 180 < faces[0] == faces[1] == faces[2] < 245

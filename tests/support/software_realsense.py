"""A D435 made of the real SDK's software device, which sees a drawn face."""

import threading
import time

import cv2
import numpy as np
import pytest

from av_stand_ins import wait_for_tick
from avir_prep.simulate.face import Pose, portrait
from avir_prep.simulate.kinect import Camera, Scene, Sensor

rs = pytest.importorskip("pyrealsense2")

SENSOR = Sensor(
    Camera((640, 360), 460, (322, 181), (0, 0, 0), -15), Camera((640, 480), 385, (318, 238), (0, 0, 0))
)
POSE = Pose(270 + 225j, 140, 0.5)
DEPTH_UNIT_M = 0.0001
SCENE = Scene((600, 480), 520, SENSOR)


def true_mouth(camera):
    return camera.project(SCENE.locate(np.array([[POSE.mouth.real, POSE.mouth.imag]])))[0]


class SoftwareD435:
    def __init__(self):
        self.device = rs.software_device()
        self.device.register_info(rs.camera_info.name, "Software D435")
        self.stereo, colour = (self.device.add_sensor(name) for name in ("Stereo Module", "RGB Camera"))
        self.stereo.add_read_only_option(rs.option.depth_units, DEPTH_UNIT_M)
        emitter = rs.option_range()
        emitter.min, emitter.max, emitter.step, emitter.default = 0, 1, 1, 1
        self.stereo.add_option(rs.option.emitter_enabled, emitter, True)
        face = portrait((600, 480), POSE)
        grey = np.uint8(255 * np.clip(SCENE.infrared(face) / 22000, 0, 1) ** 0.55)
        pictures = [  # A scene is rendered mirrored.
            cv2.cvtColor(SCENE.colour(face), cv2.COLOR_YUV2RGB_YUY2)[:, ::-1],
            grey[:, ::-1],
            10 * SCENE.depth()[:, ::-1],
        ]
        rgb, left, _right, depth = (
            _add(colour, 0, rs.stream.color, 0, rs.format.rgb8, 3, SENSOR.colour),
            _add(self.stereo, 1, rs.stream.infrared, 1, rs.format.y8, 1, SENSOR.infrared),
            _add(self.stereo, 2, rs.stream.infrared, 2, rs.format.y8, 1, SENSOR.infrared),
            _add(self.stereo, 3, rs.stream.depth, 0, rs.format.z16, 2, SENSOR.infrared),
        )
        for other, step_m in (rgb, -SENSOR.colour.position_mm / 1000), (left, 0):
            extrinsics = rs.extrinsics()
            extrinsics.rotation, extrinsics.translation = np.eye(3).ravel().tolist(), [step_m, 0, 0]
            depth.register_extrinsics_to(other, extrinsics)
        sensors = colour, self.stereo, self.stereo
        self._streams = list(
            zip(sensors, (rgb, left, depth), map(np.ascontiguousarray, pictures), strict=True)
        )
        self._stopped = threading.Event()

    def plug_into(self, context):
        """A context lists a software device only while somebody holds the event that announced it."""
        self._announced = []
        context.set_devices_changed_callback(lambda event: self._announced.append(event.get_new_devices()))
        self.device.add_to(context)

    def send(self, number):
        for sensor, stream, pixels in self._streams:
            frame = rs.software_video_frame()
            frame.pixels, frame.stride, frame.bpp = pixels, pixels.strides[0], pixels.strides[1]
            frame.timestamp, frame.domain = 5000 + 1000 * number / 30, rs.timestamp_domain.hardware_clock
            frame.frame_number, frame.profile = number, stream.as_video_stream_profile()
            sensor.on_video_frame(frame)

    def record_to(self, path, frames):
        recorder = rs.recorder(str(path), self.device)
        sensors = recorder.query_sensors()
        for sensor in sensors:
            sensor.open([own for own in sensor.get_stream_profiles() if own.stream_index() < 2])
            sensor.start(lambda frame: None)
        for number in range(frames):
            self.send(number)
            time.sleep(1 / 30)
        for sensor in sensors:
            sensor.stop()
            sensor.close()

    def __enter__(self):
        def run():
            first = last = wait_for_tick(30)
            while not self._stopped.is_set():
                now = wait_for_tick(30)
                for number in range(last + 1, now + 1):
                    self.send(number - first)
                last = now

        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._thread.join()


def _add(sensor, uid, kind, index, layout, bytes_a_pixel, camera):
    lens, stream = rs.intrinsics(), rs.video_stream()
    (lens.width, lens.height), (lens.ppx, lens.ppy) = camera.size, camera.centre
    lens.fx = lens.fy = camera.focal
    lens.model = rs.distortion.none
    stream.type, stream.index, stream.uid, stream.fmt, stream.bpp = kind, index, uid, layout, bytes_a_pixel
    (stream.width, stream.height), stream.fps, stream.intrinsics = camera.size, 30, lens
    return sensor.add_video_stream(stream)

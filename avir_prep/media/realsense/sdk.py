"""Load the RealSense SDK, and put its streams in AVIR's terms."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from msgspec.structs import replace

from avir_landmarks.fitting import Matches, fit
from avir_landmarks.rig import Rig
from avir_landmarks.shape import Image
from avir_prep.corpus.sensor import SensorProfile
from avir_prep.errors import AvirError
from avir_prep.media.raw import VideoFormat

ADVICE = "Check that it has a USB 3 cable and port, and close other programs that use it."
_KINDS = {"color": "rgb", "infrared": "ir", "depth": "depth"}
_LAYOUTS: dict[str, dict[str, Any]] = {
    "rgb": {"yuyv": "yuyv422", "rgb8": "rgb24", "bgr8": "bgr24", "rgba8": "rgb24", "bgra8": "bgr24"},
    "ir": {"y8": "gray", "y16": "gray16le"},
    "depth": {"z16": "gray16le"},
}
"""The SDK's formats that AVIR reads, with the cheapest first."""
_FACE_DISTANCES_MM = 350, 500, 800


def load_sdk() -> Any:
    """Import pyrealsense2, or raise AvirError that says what to install."""
    try:
        import pyrealsense2
    except ModuleNotFoundError as error:
        raise AvirError(
            'The RealSense SDK is missing. On Windows or Linux, run: pip install "avir[realsense]"'
        ) from error
    except ImportError as error:
        raise AvirError(
            f"The RealSense SDK cannot load ({error}). On Debian or Ubuntu, install libusb-1.0-0"
        ) from error
    return pyrealsense2


def new_context() -> Any:
    """Give a context of the SDK that does not look for cameras on the network."""
    return load_sdk().context({"dds": {"enabled": False}})


def kind_of(stream: Any) -> str:
    """Give rgb, ir or depth for one of the SDK's stream profiles, or nothing if AVIR cannot use it."""
    kind = _KINDS.get(stream.stream_type().name, "")
    return kind if kind and stream.format().name in _LAYOUTS[kind] else ""


def rank_of(stream: Any) -> tuple[int, int]:
    """Rank a usable stream among its kind, best lowest. Depth lies in the left IR picture, which is first."""
    return stream.stream_index(), list(_LAYOUTS[kind_of(stream)]).index(stream.format().name)


def format_of(stream: Any) -> VideoFormat:
    """Give the format of the pictures that `pixels_of` makes of that stream."""
    video, layout = stream.as_video_stream_profile(), _LAYOUTS[kind_of(stream)][stream.format().name]
    return VideoFormat(layout, video.width(), video.height(), stream.fps())


def pixels_of(frame: Any, video: VideoFormat, depth_unit_m: float = 0) -> Image:
    """Copy a frame's pixels out of the SDK's small pool. With a unit, they are depths, and become mm."""
    pixels = np.asarray(frame.get_data())
    if depth_unit_m and round(1000 * depth_unit_m, 6) != 1:
        return np.asarray(np.minimum(pixels * np.float32(1000 * depth_unit_m) + 0.5, 65535), np.uint16)
    if video.layout == "yuyv422":
        return np.array(pixels).view(np.uint8).reshape(video.height, video.width, 2)
    return np.array(pixels[..., :3] if pixels.ndim == 3 else pixels)


def option_of(sensor: Any, name: str) -> float | None:
    """Read a sensor's option, or give None if it has none of that name."""
    option = getattr(load_sdk().option, name)
    return float(sensor.get_option(option)) if sensor.supports(option) else None


def name_of(device: Any) -> str:
    """Give a device's model."""
    info = load_sdk().camera_info.name
    return str(device.get_info(info)) if device.supports(info) else "RealSense"


def profile_of(device: Any, streams: Mapping[str, Any]) -> SensorProfile | None:
    """Describe a device by its colour and any IR stream, with the factory calibration if it has one."""
    if "rgb" not in streams:
        return None
    colour, infrared = format_of(streams["rgb"]), format_of(streams["ir"]) if "ir" in streams else None
    ir_size = (infrared.width, infrared.height) if infrared else None
    profile = SensorProfile(
        name_of(device),
        (colour.width, colour.height),
        Rig.guessed(colour.width, ir_size or (0, 0)),
        ir_size,
        ir_bits=0 if not infrared else 8 if infrared.layout == "gray" else 16,
        advice=ADVICE,
    )
    # Y16 is not rectified, and has no calibration.
    return (
        _with_factory_calibration(profile, streams["rgb"], streams["ir"]) if profile.ir_bits == 8 else profile
    )


def _with_factory_calibration(profile: SensorProfile, colour: Any, infrared: Any) -> SensorProfile:
    """Fit AVIR's mapping to the SDK's own projection, over the space in which a face will be."""
    sdk = load_sdk()
    try:
        lens, ir_lens = (own.as_video_stream_profile().get_intrinsics() for own in (colour, infrared))
        to_infrared = colour.get_extrinsics_to(infrared)
    except RuntimeError:
        return profile
    if not (lens.fx > 0 and ir_lens.fx > 0):
        return profile
    rows = []
    for across, down, depth_mm in product((0.35, 0.5, 0.65), (0.25, 0.5, 0.75), _FACE_DISTANCES_MM):
        pixel = [across * lens.width, down * lens.height]
        point = sdk.rs2_deproject_pixel_to_point(lens, pixel, depth_mm / 1000)
        seen = sdk.rs2_transform_point_to_point(to_infrared, point)
        rows.append([*pixel, *sdk.rs2_project_point_to_pixel(ir_lens, seen), 1000 * seen[2]])
    table, (right_m, down_m, _) = np.array(rows), to_infrared.translation
    rig = Rig(lens.fx, ir_lens.fx, (1000 * right_m, 1000 * down_m))
    factory = fit([Matches(table[:, :2], table[:, 2:4], table[:, 4])], rig)
    return replace(profile, rig=rig, factory=replace(factory, method="factory"))

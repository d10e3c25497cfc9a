"""Record from a RealSense through its SDK, with sound from any microphone."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from avir_collect.devices import Deliver, Device, equipment_id
from avir_collect.devices.clocks import ClockBridge
from avir_collect.devices.microphone import Microphone
from avir_prep.errors import AvirError
from avir_prep.media.raw import Sample, VideoFormat
from avir_prep.media.realsense import sdk

_QUEUED_FRAMES = 90
_WAIT_MS, _GONE_AFTER_S = 200, 5
# The dots would cover the face, and the second lets colour slow down in dim light.
_TURNED_OFF = "emitter_enabled", "auto_exposure_priority"


class _Offer(NamedTuple):
    sensor_number: int
    stream: Any
    format: VideoFormat


class RealSense(Device):
    """A RealSense delivers colour and, if it has them, the left IR picture and the depth that lies in it."""

    name = "realsense"
    warm_up_s = 1.5  # Its exposure settles meanwhile.

    def __init__(self, microphone: str | None = None, size: tuple[int, int] = (1280, 720), fps: int = 30):
        super().__init__()
        self._context, self._size, self._fps, self._serial = sdk.new_context(), size, fps, ""
        try:
            device = self._find()
            offers = self._choose(device.query_sensors())
            self._serial = _serial_of(device)
            profile = sdk.profile_of(device, {kind: offer.stream for kind, offer in offers.items()})
        except RuntimeError as error:
            raise AvirError(f"The RealSense would not open ({error}). {sdk.ADVICE}") from error
        if not profile:
            raise AvirError(f"The {sdk.name_of(device)} has no colour camera. Use a model that has one.")
        self._microphone = Microphone(microphone)
        self._formats = {kind: offer.format for kind, offer in offers.items()}
        self.streams = {**self._formats, "audio": self._microphone.format}
        self.profile = replace(
            profile,
            rig_id=equipment_id(self._serial, profile.colour_size, profile.ir_size),
            sound_path=equipment_id(self._serial, self._formats["rgb"], self._microphone.name),
        )

    def describe(self) -> str:
        """Give the formats that were obtained, and the microphone's name."""
        return f"{super().describe()}, from {self._microphone.name}"

    def readers(self) -> list[Callable[[Deliver], None]]:
        """List a loop for the pictures, and one for the microphone."""
        return [self._read, partial(self._microphone.read, self.stopping)]

    def _find(self) -> Any:
        """After the first time only the same camera will do, since the calibration is its own."""
        for device in self._context.query_devices():
            # The SDK lists plain webcams too.
            if sdk.name_of(device) != "Platform Camera" and self._serial in ("", _serial_of(device)):
                return device
        raise AvirError(f"No RealSense was found. {sdk.ADVICE}")

    def _choose(self, sensors: list[Any]) -> dict[str, _Offer]:
        """Choose the rate nearest to the one asked for, and then the size."""
        offers = defaultdict(list)
        for number, sensor in enumerate(sensors):
            for stream in sensor.get_stream_profiles():
                if kind := sdk.kind_of(stream):
                    offers[kind].append(_Offer(number, stream, sdk.format_of(stream)))
        if not offers["rgb"]:
            return {}

        def distance(offer: _Offer, fps: float, width: float) -> tuple[float, ...]:
            own = offer.format
            return abs(own.fps - fps), abs(own.width - width), *sdk.rank_of(offer.stream), -own.height

        colour = min(offers["rgb"], key=partial(distance, fps=self._fps, width=self._size[0]))
        depths = {_shape(offer): offer for offer in offers["depth"]}
        infrared = [offer for offer in offers["ir"] if _shape(offer) in depths] or offers["ir"]
        if not infrared:
            return {"rgb": colour}
        # IR and depth are stored without loss, so they are kept smaller than colour.
        best = min(infrared, key=partial(distance, fps=colour.format.fps, width=self._size[0] * 2 / 3))
        depth = depths.get(_shape(best))
        return {"rgb": colour, "ir": best} | ({"depth": depth} if depth else {})

    def _read(self, deliver: Deliver) -> None:
        sensors, rs = self._find().query_sensors(), sdk.load_sdk()
        offers = self._choose(sensors)
        if {kind: offer.format for kind, offer in offers.items()} != self._formats:
            raise OSError("it came back with other formats, as it does in a USB 2 port")
        queue, bridges = rs.frame_queue(_QUEUED_FRAMES, True), defaultdict[str, ClockBridge](ClockBridge)
        unit_m = 0.001
        with ExitStack() as stack:
            for number in {offer.sensor_number for offer in offers.values()}:
                sensor = sensors[number]
                for name in _TURNED_OFF:
                    if sdk.option_of(sensor, name):
                        sensor.set_option(getattr(rs.option, name), 0)
                unit_m = sdk.option_of(sensor, "depth_units") or unit_m
                sensor.open([offer.stream for offer in offers.values() if offer.sensor_number == number])
                stack.callback(_quietly, sensor.close)
                sensor.start(queue)
                stack.callback(_quietly, sensor.stop)
            last_s = time.perf_counter()
            while not self.stopping.is_set():
                has_come, frame = queue.try_wait_for_frame(_WAIT_MS)
                if has_come:
                    last_s, kind = time.perf_counter(), sdk.kind_of(frame.profile)
                    video, bridge = self._formats[kind], bridges[frame.get_frame_timestamp_domain().name]
                    time_s = bridge.stamp(frame.get_timestamp() / 1000, last_s, 1 / video.fps)
                    pixels = sdk.pixels_of(frame, video, unit_m if kind == "depth" else 0)
                    deliver(Sample(kind, time_s, 1 / video.fps, pixels))
                elif time.perf_counter() - last_s > _GONE_AFTER_S:
                    raise OSError("the camera stopped")


def _shape(offer: _Offer) -> tuple[int, int, float]:
    return offer.format.width, offer.format.height, offer.format.fps


def _serial_of(device: Any) -> str:
    info = sdk.load_sdk().camera_info.serial_number
    return str(device.get_info(info)) if device.supports(info) else ""


def _quietly(action: Callable[[], None]) -> None:
    with suppress(RuntimeError):  # It has been unplugged.
        action()

"""COM objects that implement the binding's own interfaces, in place of Kinect20.dll. Windows only.

Calls reach them through real virtual tables, so a wrong name, argument or pointer type fails as it would
against the runtime. Their behaviour follows Microsoft's documents, and has not been compared with a sensor.
"""

import ctypes
import time
from types import SimpleNamespace
from unittest import mock

import comtypes
import numpy as np

E_PENDING, E_INVALIDARG = 0x8000000A - 2**32, 0x80070057 - 2**32
world = SimpleNamespace()


def reset():
    vars(world).update(plugged_in=True, dim=False, lost_sub_frames=(), pending=0, held=set(), sensor=Sensor())


def ticks():
    return int(time.perf_counter() * 10**7)


def get_default_sensor(reference):
    return give(ctypes.pointer(reference._obj), world.sensor)


def give(out, instance):
    address = ctypes.cast(out, ctypes.POINTER(ctypes.c_void_p))
    interface = instance._com_interfaces_[0]
    return instance.IUnknown_QueryInterface(None, ctypes.pointer(interface._iid_), address)


def value(get):
    def method(self, this, out):
        out[0] = get(self)
        return 0

    return method


def child(make):
    return lambda self, this, *arguments: give(arguments[-1], make(self, *arguments[:-1]))


def copier(capacity, make):
    def method(self, this, offered, buffer):
        if offered != capacity:
            return E_INVALIDARG
        data = make(self)
        ctypes.memmove(buffer, data.ctypes.data, data.nbytes)
        return 0

    return method


_load_library = ctypes.WinDLL
_runtime = SimpleNamespace(GetDefaultKinectSensor=get_default_sensor)
with mock.patch("ctypes.WinDLL", lambda name: _runtime if name == "Kinect20" else _load_library(name)):
    from pykinect2024 import PyKinect2024 as binding


def com(name, base=comtypes.COMObject, **methods):
    """Methods named after their interface take raw COM arguments."""
    members = {f"{name}_{method}": function for method, function in methods.items()}
    return type(name, (base,), {"_com_interfaces_": [getattr(binding, name)], **members})


class Frame(comtypes.COMObject):
    def __init__(self, stream, number, period, hold=True):
        super().__init__()
        self.stream, self.number, self.period, self._hold = stream, number, period, hold
        if hold:
            world.held.add(stream)

    def _final_release_(self):
        if self._hold:
            world.held.discard(self.stream)


def acquirer(stream, frame_class, period_of):
    def method(self, this, out):
        period = period_of()
        number = ticks() // period
        # As with the runtime, a frame that is still held blocks the next.
        if not world.plugged_in or stream in world.held or number == getattr(self, "last", None):
            world.pending += 1
            return E_PENDING
        self.last = number
        return give(out, frame_class(stream, number, period))

    return method


def colour_period():
    return 666_666 if world.dim else 333_333


def sixteen_bit_pixels(frame):
    return np.full(
        (424, 512), frame.number % 1000 + (40_000 if frame.stream == "Infrared" else 500), np.uint16
    )


relative_time = value(lambda frame: frame.number * frame.period)
Settings = com("IColorCameraSettings", _get_FrameInterval=value(lambda _: colour_period()))
FRAMES = {
    "Color": com(
        "IColorFrame",
        Frame,
        _get_RelativeTime=relative_time,
        _get_RawColorImageFormat=value(lambda _: binding.ColorImageFormat_Yuy2),
        _get_ColorCameraSettings=child(lambda _: Settings()),
        CopyRawFrameDataToArray=copier(4_147_200, lambda _: np.full(4_147_200, 128, np.uint8)),
    ),
    **{
        name: com(
            f"I{name}Frame",
            Frame,
            _get_RelativeTime=relative_time,
            CopyFrameDataToArray=copier(217_088, sixteen_bit_pixels),
        )
        for name in ("Infrared", "Depth")
    },
}


def recent_sub_frames(frame):
    """The latest three, so that most come more than once."""
    return [n for n in range(frame.number - 2, frame.number + 1) if n % 10 not in world.lost_sub_frames]


SubFrame = com(
    "IAudioBeamSubFrame",
    Frame,
    _get_RelativeTime=relative_time,
    _get_FrameLengthInBytes=value(lambda _: 1024),
    CopyFrameDataToArray=copier(1024, lambda frame: np.full(256, frame.number % 100 / 100, np.float32)),
)
Beam = com(
    "IAudioBeamFrame",
    Frame,
    _get_SubFrameCount=value(lambda frame: len(recent_sub_frames(frame))),
    GetSubFrame=child(
        lambda frame, index: SubFrame("Audio", recent_sub_frames(frame)[index], frame.period, False)
    ),
)
Beams = com(
    "IAudioBeamFrameList",
    Frame,
    _get_BeamCount=value(lambda _: 1),
    OpenAudioBeamFrame=child(lambda frame, _: Beam("Audio", frame.number, frame.period, False)),
)


def source(interface, reader):
    source_class = com(interface, OpenReader=child(lambda _: reader()))
    return child(lambda _: source_class())


def video_source(name, period_of=lambda: 333_333):
    reader = com(f"I{name}FrameReader", AcquireLatestFrame=acquirer(name, FRAMES[name], period_of))
    return source(f"I{name}FrameSource", reader)


Sensor = com(
    "IKinectSensor",
    Open=lambda self, this: 0,
    Close=lambda self, this: 0,
    _get_IsAvailable=value(lambda _: world.plugged_in),
    _get_ColorFrameSource=video_source("Color", colour_period),
    _get_InfraredFrameSource=video_source("Infrared"),
    _get_DepthFrameSource=video_source("Depth"),
    _get_AudioSource=source(
        "IAudioSource",
        com("IAudioBeamFrameReader", AcquireLatestBeamFrames=acquirer("Audio", Beams, lambda: 160_000)),
    ),
)

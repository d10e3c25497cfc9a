"""Define the options that choose a device, and open the one that was chosen."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from avir_collect.devices import Device
    from avir_collect.devices.simulated import SimulatedKinect

_FAULTS: dict[str, dict[str, Any]] = {
    "15fps": {"colour_at_15_fps": True},
    "drops": {"dropped_frames": 0.02, "lost_audio": 0.02},
    "drift": {"audio_drift": 0.001},
}

lossless_option = click.option(
    "--lossless", is_flag=True, help="Keep colour bit for bit too. Needs more CPU and disk."
)
video_option = click.option(
    "--video",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Show the simulated Kinect the first 4 s of this video, in place of a drawn face.",
)
fault_option = click.option(
    "--fault",
    "faults",
    type=click.Choice(list(_FAULTS)),
    multiple=True,
    help="Give the simulated Kinect this fault.",
)


def device_choice(command: Callable[..., None]) -> Callable[..., None]:
    """Add to a command the options that `open_device` takes."""
    for option in [
        fault_option,
        video_option,
        click.option("--full-range", is_flag=True, help="Mark Kinect colour as 0-255, not 16-235."),
        click.option("--microphone", metavar="NAME|N", help="For the webcam.  [default: the system's]"),
        click.option(
            "--camera", type=click.IntRange(0), default=0, metavar="N", help="Which webcam, from 0."
        ),
        click.option(
            "--device",
            type=click.Choice(["kinect", "webcam", "simulated"], case_sensitive=False),
            default="kinect",
            show_default=True,
        ),
    ]:
        command = option(command)
    return command


def open_device(
    device: str,
    camera: int,
    microphone: str | None,
    full_range: bool,
    video: Path | None,
    faults: tuple[str, ...],
) -> "Device":
    """Open the device that the options name. AvirError is raised if it is absent."""
    from avir_collect.devices.kinect import Kinect
    from avir_collect.devices.webcam import Webcam

    if device == "simulated":
        return simulated_kinect(video, faults)
    if video or faults:
        raise click.UsageError("--video and --fault are for --device simulated.")
    return Webcam(camera, microphone) if device == "webcam" else Kinect(full_range)


def simulated_kinect(video: Path | None, faults: tuple[str, ...]) -> "SimulatedKinect":
    """Make a simulated Kinect with the named faults, which sees `video` or else a drawn face."""
    from avir_collect.devices.simulated import Faults, SimulatedKinect
    from avir_prep.simulate.performance import drawn_performance, video_performance

    settings = {name: value for fault in faults for name, value in _FAULTS[fault].items()}
    return SimulatedKinect(video_performance(video) if video else drawn_performance(), Faults(**settings))

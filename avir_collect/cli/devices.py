"""Define the options that choose a device."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from avir_collect.device_choice import DEVICES, FAULTS, RATES, SETTINGS, SIZES, DeviceChoice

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
    type=click.Choice(list(FAULTS)),
    multiple=True,
    help="Give the simulated Kinect this fault.",
)


def device_choice(command: Callable[..., None]) -> Callable[..., None]:
    """Add to a command the options that `chosen` takes."""
    number = click.IntRange(0, 99)
    for option in [
        fault_option,
        video_option,
        click.option("--full-range", is_flag=True, help="Mark Kinect colour as 0-255, not 16-235."),
        click.option(
            "--fps", type=click.Choice(RATES), default=30, help="For a webcam or RealSense.  [default: 30]"
        ),
        click.option(
            "--size",
            type=click.Choice(list(SIZES), case_sensitive=False),
            default="720p",
            help="For a webcam or RealSense.  [default: 720p]",
        ),
        click.option(
            "--microphone", metavar="NAME|N", help="For a webcam or RealSense.  [default: the system's]"
        ),
        click.option("--ir-camera", type=number, metavar="N", help="A second webcam, which sees infrared."),
        click.option("--camera", type=number, default=0, metavar="N", help="Which webcam, from 0."),
        click.option(
            "--device",
            type=click.Choice(list(DEVICES), case_sensitive=False),
            default="kinect",
            show_default=True,
        ),
    ]:
        command = option(command)
    return command


def chosen(**options: Any) -> DeviceChoice:
    """Gather the options, and refuse any that the device would ignore."""
    choice = DeviceChoice(**options)
    for name, value in options.items():
        owners = [device for device, names in SETTINGS.items() if name in names]
        if owners and choice.device not in owners and value != getattr(DeviceChoice(), name):
            option = name.replace("_", "-").replace("faults", "fault")
            raise click.UsageError(f"--{option} is for --device {' or '.join(owners)}.")
    return choice

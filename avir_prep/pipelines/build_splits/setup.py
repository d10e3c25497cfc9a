"""Turn a build's options into its protocol, settings and workers."""

from pathlib import Path

from msgspec.structs import replace

from avir_prep.dataset.origins import as_arguments
from avir_prep.errors import OptionError
from avir_prep.pipelines.options import BuildOptions
from avir_prep.pipelines.resources import model_for, open_cache, protocol_of, require_extra
from avir_prep.pipelines.settings import Settings
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.runtime.workers import Workers
from avir_prep.vision.presets import CROPS
from avir_prep.vision.settings import TrackingSettings
from avir_protocols.protocol import SPLITS, Label, Protocol

_USED_BY_WORKERS = "source", "out", "cache", "ir_predictor", "landmark_model"
_SHARED = (
    "pattern",
    "language",
    "source_fps",
    "windows",
    "grey",
    "cache",
    "calibration",
    "landmarks",
    "landmark_model",
    "ir_predictor",
    "dictionary",
    "no_align",
    "thresholds",
    "decisions",
    "max_gap",
)


def for_any_machine(options: BuildOptions) -> BuildOptions:
    """Make the paths absolute for a cluster, whose workers have their own working folders."""
    if not options.scheduler:
        return options
    paths = {name: getattr(options, name) for name in _USED_BY_WORKERS}
    return replace(options, **{name: path.absolute() for name, path in paths.items() if path})


def protocol_for(options: BuildOptions, notes: list[str]) -> Protocol:
    """Load the protocol, with labels for the windows that were asked for."""
    protocol = protocol_of(options)
    labels = protocol.labels
    if options.split_by == "clip" and protocol.speakers and labels:
        notes.append(
            f"The {protocol.name} protocol's labels stand for its own speakers, "
            "so splits by clip go without them."
        )
        labels = {}
    windows = {
        f"{split}-w{size}": Label([split], window=size) for size in options.windows for split in SPLITS
    }
    return replace(protocol, labels=labels | windows)


def settings_for(options: BuildOptions, protocol: Protocol) -> Settings:
    """Settle the crop, the thresholds, the models and the cache."""
    crop = protocol.crops.get(options.crop, options.crop)
    if crop not in CROPS:
        raise OptionError(f"--protocol: its crop {crop!r} is none of {', '.join(CROPS)}.")
    limits = load_thresholds(options.source, options.thresholds, options.max_gap)
    tracking = TrackingSettings(
        model_for(options.crop, options.landmarks, options.landmark_model),
        options.fps or protocol.fps,
        options.ir_predictor,
    )
    cache = open_cache(options.cache, options.no_cache)
    return Settings(crop, options.grey, options.compress, tracking, cache, limits, options.store == "video")


def open_workers(options: BuildOptions, settings: Settings) -> Workers:
    """Start this machine's workers, or connect to a Dask scheduler's."""
    if not options.scheduler:
        return Workers(options.jobs)
    require_extra("cluster", "distributed")
    from avir_prep.runtime.cluster import Cluster

    shared = options.source, options.out, settings.tracking.model, options.ir_predictor
    return Cluster(options.scheduler, [path for path in shared if path])


def shared_arguments(options: BuildOptions) -> list[str]:
    """Give the arguments that a dataset with another crop or rate would need too."""
    protocol: str | Path | None = options.protocol
    if protocol and Path(protocol).is_file():
        protocol = Path(protocol)
    shared = {name: getattr(options, name) for name in _SHARED}
    return list(
        as_arguments(
            {"protocol": protocol} | shared | {"store": None if options.store == "raw" else options.store}
        )
    )

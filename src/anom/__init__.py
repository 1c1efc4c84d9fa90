"""Learn what is normal for a fixed camera, and report when, where and why behaviour departs from it."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anom.alarms.events import Event, Update
    from anom.crowd.detector import CrowdDetector
    from anom.detector import Detector
    from anom.errors import InputError
    from anom.outputs.result import IncompleteError, Result
    from anom.traffic.cascade import TrafficCascade

__all__ = ["CrowdDetector", "Event", "IncompleteError", "InputError", "Result", "TrafficCascade", "Update", "load"]

_HOMES = {
    "CrowdDetector": "crowd.detector",
    "Event": "alarms.events",
    "IncompleteError": "outputs.result",
    "InputError": "errors",
    "Result": "outputs.result",
    "TrafficCascade": "traffic.cascade",
    "Update": "alarms.events",
}
_DETECTORS = {"crowd": "CrowdDetector", "traffic": "TrafficCascade"}


def detector_type(name: str) -> "type[Detector]":
    """The class that commands, site files and model files call `name`."""
    if name not in _DETECTORS:
        raise ValueError(f"there is no detector {name!r}: choose {' or '.join(_DETECTORS)}")
    return __getattr__(_DETECTORS[name])


def load(path: str | os.PathLike[str]) -> "Detector":
    """The detector that `save` wrote, in this or an earlier version. Nothing in the file is run."""
    from anom.storage.model_file import read_model

    fitted, false_alarms_per_hour = read_model(path, lambda name: detector_type(name).pipeline_type)
    return detector_type(fitted.pipeline.name).of(fitted, false_alarms_per_hour).held_in(path)


def __getattr__(name: str) -> Any:
    # Imports wait for first use, so that `anom --help` starts at once.
    if name not in _HOMES:
        raise AttributeError(f"module 'anom' has no attribute {name!r}")
    return getattr(import_module(f"anom.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

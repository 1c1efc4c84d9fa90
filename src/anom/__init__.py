"""Learn what is normal for a fixed camera, and report when, where and why behaviour departs from it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anom.alarms.events import Event, Update
    from anom.crowd.detector import CrowdDetector
    from anom.errors import InputError
    from anom.loading import load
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
    "load": "loading",
}


def __getattr__(name: str) -> Any:
    # Imports wait for first use, so that `anom --help` starts at once.
    if name not in _HOMES:
        raise AttributeError(f"module 'anom' has no attribute {name!r}")
    return getattr(import_module(f"anom.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

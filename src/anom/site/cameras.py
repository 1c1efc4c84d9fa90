"""SITE.toml: a site's named cameras."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from anom.alarms.policy import Kinds, kinds_named
from anom.crowd.pipeline import CrowdPipeline
from anom.detector import Detector
from anom.errors import InputError, describe
from anom.sources.options import ReadOptions
from anom.sources.secrets import is_url
from anom.traffic.pipeline import TrafficPipeline

KINDS = CrowdPipeline.kinds | TrafficPipeline.kinds
READING = get_type_hints(ReadOptions)
SETTINGS: dict[str, Any] = {
    "detector": str,
    "model": str,
    "train": str | list,
    "mask": str | list,
    "recordings": str | list,
    "source": str,
    "false_alarms_per_hour": float,
    "ignore": str | list,
    **READING,
    "start": float | str | datetime,
    "duration": float | str,
}


@dataclass(frozen=True)
class Camera:
    """Paths are absolute. It has a `model`, or a `detector` with input to `train` on."""

    name: str
    detector: str | None = None
    model: str | None = None
    train: tuple[str, ...] = ()
    mask: Any = None
    recordings: tuple[str, ...] = ()
    source: str | None = None
    false_alarms_per_hour: float | None = None
    ignore: frozenset[str] = frozenset()  # kinds of event, of either detector
    reading: dict[str, Any] = field(default_factory=dict)

    def alarm_settings(self, detector: Detector) -> dict[str, Any]:
        """Keywords for its detector's methods."""
        return {
            "false_alarms_per_hour": self.false_alarms_per_hour,
            "ignore": self.ignore & detector.pipeline_type.kinds,
        }

    def model_path(self, folder: Path) -> Path:
        """`folder` is the site's output folder."""
        return Path(self.model) if self.model else folder / self.name / "model.anom"


def read_site(path: Path, ignore: Kinds = ()) -> list[Camera]:
    """Paths in the file are relative to its folder. Every camera also ignores the kinds in `ignore`."""
    everywhere = kinds_named(ignore, KINDS)
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        cameras = content.get("cameras")
        if content.keys() != {"cameras"} or not isinstance(cameras, dict) or not cameras:
            raise InputError("a site is made of tables such as [cameras.gate], and nothing else")
        if len({name.casefold() for name in cameras}) < len(cameras):
            raise InputError("two cameras' names differ only in case")
        return [_camera(name, settings, path.resolve().parent, everywhere) for name, settings in cameras.items()]
    except (ValueError, OSError) as error:
        raise InputError(f"{path}: {describe(error)}") from None


def _camera(name: str, settings: Any, base: Path, ignore: frozenset[str]) -> Camera:
    if not re.fullmatch(r"\w([\w .-]*\w)?", name) or not isinstance(settings, dict):
        raise InputError(f"camera {name!r} must be a table, named with letters, digits, spaces, dots and dashes")
    for key, value in settings.items():
        if key not in SETTINGS:
            raise InputError(f"camera {name} has no setting {key}; there are {', '.join(SETTINGS)}")
        listed_paths = key in ("train", "recordings") and isinstance(value, list)
        if not _fits(value, SETTINGS[key]) or (listed_paths and not all(isinstance(item, str) for item in value)):
            raise InputError(f"camera {name}'s {key} has the wrong type")
    if ("model" in settings) == ("train" in settings):
        raise InputError(f"camera {name} needs either a model or input to train on")
    if "train" in settings and settings.get("detector") not in ("crowd", "traffic"):
        raise InputError(f'camera {name} needs detector = "crowd" or "traffic" to train')

    def located(value: str) -> str:
        return value if is_url(value) else str(base / value)

    own = dict(settings)
    reading = {key: own.pop(key) for key in READING if key in own}
    reading |= {key: str(base / value) for key, value in reading.items() if _is_path(READING[key])}
    ReadOptions(**reading)
    for key, value in own.items():
        if key in ("train", "recordings"):
            own[key] = tuple(map(located, [value] if isinstance(value, str) else value))
        elif key in ("model", "source", "mask") and isinstance(value, str):
            own[key] = located(value)
    own["ignore"] = ignore | kinds_named(own.get("ignore", ()), KINDS)
    return Camera(name, reading=reading, **own)


def _choices(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _is_path(annotation: Any) -> bool:
    return any((get_origin(choice) or choice) in (Path, os.PathLike) for choice in _choices(annotation))


def _fits(value: Any, annotation: Any) -> bool:
    """Whether a TOML value will do for a parameter of that type."""
    if _is_path(annotation):
        return isinstance(value, str)
    if isinstance(value, bool):
        return bool in _choices(annotation)
    return any(
        value in get_args(choice)
        if get_origin(choice) is Literal
        else isinstance(value, int | float if choice is float else get_origin(choice) or choice)
        for choice in _choices(annotation)
    )

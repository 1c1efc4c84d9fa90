"""The model file. docs/model-format.md lists its keys.

The basis (parameters, mask, view, lessons and kept sample) has a fixed layout, written out here. What was learnt from
it is stored as the code's own dataclasses. When those have changed since, it is learnt again from the basis.
"""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from anom.alarms.calibration import Calibration
from anom.common.arrays import offsets_of, require_shape
from anom.common.params import require_rate
from anom.errors import InputError
from anom.picture.sizes import Sizes
from anom.picture.view import View
from anom.pipeline.blocks import Block, concatenated
from anom.pipeline.fitted import Basis, Fitted, Focus, Lesson
from anom.pipeline.stages import Features, Pipeline
from anom.pipeline.training import train
from anom.storage import archive, format1

FORMAT = 2
AXES = ("video", "picture", "map", "degrees")
BLOCK = np.dtype(
    [("start_s", "f8"), ("end_s", "f8"), ("fresh", "?"), ("label", "i4"), ("lesson", "i4"), ("familiar", "?")]
)
LESSON: dict[str, Any] = {
    "number": int,
    "added": str,
    "length_s": float,
    "threshold": float,
    "is_learnt": bool,
    "focus": Focus | None,
}
VIEW = {
    "picture": ndarray,
    "looks": ndarray,
    "counts": ndarray,
    "match_sum": float,
    "n_matches": int,
    "specks": ndarray,
    "n_speck_checks": int,
    "sizes": Sizes,
}


def write_model(path: str | os.PathLike[str], fitted: Fitted, false_alarms_per_hour: float) -> None:
    basis, pipeline = fitted.basis, fitted.pipeline
    header = {
        "format": FORMAT,
        "detector": pipeline.name,
        "false_alarms_per_hour": false_alarms_per_hour,
        "params": pipeline.params,
        "mask": pipeline.ignored,
        "view": basis.view and {key: getattr(basis.view, key) for key in VIEW},
        "features": {"version": pipeline.features.version, "constants": pipeline.features.constants},
        "sample": _packed(basis.sample),
        "vetted": basis.vetted,
        "lessons": [{key: getattr(lesson, key) for key in LESSON} for lesson in basis.lessons],
        "learnt": {
            "schema": _schema(pipeline),
            "model": fitted.model,
            "calibration": fitted.calibration,
            "discounted_s": fitted.discounted_s,
        },
    }
    archive.write(Path(path), header)


def read_model(path: str | os.PathLike[str], pipeline_type: Callable[[str], type[Pipeline]]) -> tuple[Fitted, float]:
    """What was fitted, and its false alarms an hour. Every shape is checked, because kernels trust them."""
    with archive.Reader(Path(path)) as file:
        header = file.header()
        if header["format"] > FORMAT:
            raise InputError(f"{path}: model format {header['format']!r} needs a newer version of anom")
        is_format_1 = header["format"] == 1
        current = format1.migrated(header, file) if is_format_1 else header
        kind = pipeline_type(current["detector"])
        _require_features(path, current["features"], kind.features)
        try:
            require_rate(current["false_alarms_per_hour"])
            basis = _read_basis(file, current, kind)
            fitted = (
                format1.relearnt(basis, header["discounted_s"])
                if is_format_1
                else _read_learnt(file, current["learnt"], basis)
            )
        except InputError as error:
            raise ValueError(str(error)) from None  # no longer the user's mistake, but damage
    return fitted, current["false_alarms_per_hour"]


def _require_features(path: str | os.PathLike[str], saved: dict[str, Any], ours: Features) -> None:
    if saved["version"] > ours.version:
        raise InputError(f"{path}: its features, of version {saved['version']}, need a newer version of anom")
    if saved != {"version": ours.version, "constants": ours.constants}:
        raise InputError(f"{path}: its features were made with other constants than this version's: fit it again")


def _read_basis(file: archive.Reader, header: dict[str, Any], kind: type[Pipeline]) -> Basis:
    pipeline = kind(ignored=file.build(ndarray | None, header["mask"]), **header["params"])
    view = None if header["view"] is None else View(**{k: file.build(t, header["view"][k]) for k, t in VIEW.items()})
    lessons = tuple(
        Lesson(**{key: file.build(t, own.get(key)) for key, t in LESSON.items()}) for own in header["lessons"]
    )
    sample = _unpacked(file, header["sample"], kind.features)
    basis = Basis(pipeline, view, sample, file.build(bool, header["vetted"]), lessons)
    if basis.axes not in AXES or (view is None) == (basis.axes == "video") or not (view or kind.takes_tracks):
        raise ValueError("its view and its features do not agree")
    return basis


def _read_learnt(file: archive.Reader, learnt: dict[str, Any], basis: Basis) -> Fitted:
    pipeline = basis.pipeline
    if learnt["schema"] != _schema(pipeline):
        return train(basis, n_threads=1)
    channels = {channel.kind: channel for channel in pipeline.channel_types}
    model = file.build(pipeline.model_type, learnt["model"], channels)
    calibration = file.build(Calibration, learnt["calibration"])
    if calibration.tails.keys() != channels.keys():
        raise ValueError("its channels and their calibration do not agree")
    pipeline.scorer(model)  # which checks the model against the parameters
    return Fitted(basis, model, calibration, file.build(float, learnt["discounted_s"]))


def _schema(pipeline: Pipeline) -> str:
    """A digest that changes with any field or channel of what a pipeline learns."""
    channels = {channel.kind: archive.schema_of(channel) for channel in pipeline.channel_types}
    parts = pipeline.model_version, archive.schema_of(pipeline.model_type), archive.schema_of(Calibration), channels
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def _packed(sample: list[Block]) -> dict[str, Any]:
    return {
        "axes": sample[0].axes,
        "blocks": np.array([tuple(getattr(block, name) for name in BLOCK.names or ()) for block in sample], BLOCK),
        "arrays": concatenated(sample).arrays,
        "lengths": {name: np.array([len(block.arrays[name]) for block in sample]) for name in sample[0].arrays},
    }


def _unpacked(file: archive.Reader, packed: dict[str, Any], features: Features) -> list[Block]:
    blocks, names = file.build(ndarray, packed["blocks"]), BLOCK.names or ()
    parts = {}
    for name, dtype in features.layout.items():
        array, lengths = (file.build(ndarray, packed[key][name]) for key in ("arrays", "lengths"))
        require_shape(lengths, len(blocks))
        require_shape(array, lengths.sum())
        if blocks.dtype != BLOCK or array.dtype != dtype or lengths.dtype.kind != "i" or (lengths < 0).any():
            raise ValueError("the kept features are not as expected")
        parts[name] = np.split(array, offsets_of(lengths)[1:-1])
    return [
        Block(
            arrays={name: parts[name][i] for name in parts}, axes=packed["axes"], **dict(zip(names, own, strict=True))
        )
        for i, own in enumerate(blocks.tolist())
    ]

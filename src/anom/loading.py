"""Opening a saved detector."""

import os
from pathlib import Path

from anom import modelfile
from anom.detector import Detector
from anom.sources.mask import SIDE


def detector_type(name: str) -> type[Detector]:
    if name == "crowd":
        from anom.crowd.detector import CrowdDetector

        return CrowdDetector
    if name == "traffic":
        from anom.traffic.cascade import TrafficCascade

        return TrafficCascade
    raise ValueError(f"there is no detector {name!r}: choose crowd or traffic")


def load(path: str | os.PathLike[str]) -> Detector:
    """The detector that `save` wrote. Nothing in the file is run, and every shape is checked."""
    with modelfile.Reader(Path(path)) as file:
        header = file.header()
        detector = detector_type(header["detector"])(**header["params"])
        for name, kind in detector._saved_types().items():
            setattr(detector, name, file.build(kind, header[name.removesuffix("_")]))
        _check_parts_agree(detector)
    return detector


def _check_parts_agree(detector: Detector) -> None:
    try:
        detector._check_params()
    except ValueError as error:
        raise ValueError(str(error)) from None  # no longer the user's mistake, but damage
    memory, ignored = detector.memory_, detector.ignored_
    agree = (
        len(detector.calibration_.level) == len(detector._stages._channels())
        and {name: array.dtype for name, array in memory.arrays.items()} == detector.layout
        and (detector.view_ is not None) == (memory.axes == "video")
        and (ignored is None or (ignored.shape == (SIDE, SIDE) and ignored.dtype == bool))
    )
    if not agree:
        raise ValueError("its parts do not agree")
    detector._stages._scorer(detector.model_)  # which checks the model against the parameters and the view

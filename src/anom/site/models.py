"""A site's models: training those that need it, and opening them."""

import warnings
from dataclasses import replace
from pathlib import Path

from anom import detector_type, load
from anom.common import forms, guard
from anom.common.progress import silent
from anom.detector import Detector
from anom.errors import InputError, InputWarning, describe
from anom.picture.mask import read_mask
from anom.pipeline.fitting import Fitting
from anom.site import records
from anom.site.cameras import Camera
from anom.site.records import Record, digest, stamp
from anom.sources.inputs import recordings
from anom.sources.options import ReadOptions

KEPT = "the earlier model is kept"


def train_camera(camera: Camera, folder: Path) -> str | None:
    """Train, unless nothing has changed but that footage was purged. Returns what went wrong, if a model remains."""
    try:
        return _train(camera, camera.model_path(folder))
    except (InputError, OSError) as error:
        if not camera.model_path(folder).exists():
            raise
        return f"{describe(error)}; {KEPT}"


def _train(camera: Camera, model: Path) -> str | None:
    noted_at = model.with_suffix(".json")
    earlier = Record.read(noted_at) if model.exists() else None
    found = recordings(camera.train, ReadOptions(**camera.reading))
    names = list(dict.fromkeys(name for recording in found for name in records.locations(recording)))
    files = records.stamps(names)
    inputs = digest(camera.detector, [stamp(name) for name in names], stamp(camera.mask), camera.reading)
    settings = digest(camera.detector, list(map(records.disguised, camera.train)), stamp(camera.mask), camera.reading)
    if earlier and earlier.inputs == inputs:
        if not earlier.settings:  # version 0.1.0 did not note its files
            replace(earlier, files=files, settings=settings).write(noted_at)
        return earlier.error
    if earlier and earlier.settings == settings and earlier.covers(files) and earlier.files != files:
        return None

    guard.require_writable({model: forms.MODEL, noted_at: records.FORM})
    detector = detector_type(str(camera.detector))(mask=camera.mask, n_jobs=1)
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        detector.fit(camera.train, **camera.reading)
    error = "; ".join(f"{log.source}: {log.error}" for log in detector.sources_ if log.error) or None
    record = Record(
        error=error, analysed_s=detector.calibration_.backed_s, files=files, settings=settings, inputs=inputs
    )
    if error and earlier and earlier.is_better_than(record):
        return f"{error}; {KEPT}"
    _with_lessons_of(model, detector).save(model)
    record.write(noted_at)
    return error


def _with_lessons_of(model: Path, detector: Detector) -> Detector:
    """Training again must not undo what the camera was taught, unless it is now of another kind or size."""
    try:
        earlier, fitted = load(model).fitted_, detector.fitted_
    except InputError:
        return detector
    forms_of = {
        (own.pipeline.name, own.basis.axes, own.basis.view and own.basis.view.size) for own in (earlier, fitted)
    }
    if len(forms_of) > 1 or not earlier.basis.lessons:
        return detector
    return detector.of(
        Fitting(fitted.pipeline, 1, silent).carry_lessons(fitted, earlier), detector.false_alarms_per_hour
    )


def load_camera(camera: Camera, folder: Path, n_jobs: int | None) -> Detector:
    detector = load(camera.model_path(folder))
    if camera.detector not in (None, detector.name):
        raise InputError(f"{camera.model}: this is a {detector.name} model, not {camera.detector}")
    if camera.model and camera.mask is not None:
        masked = detector.fitted_.masked(read_mask(camera.mask))
        detector = detector.of(masked, detector.false_alarms_per_hour).held_in(camera.model)
    return detector.set_params(n_jobs=n_jobs)

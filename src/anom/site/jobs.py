"""A site's units of work. Each runs in any process, and is skipped if its inputs have not changed since it ran."""

import hashlib
import json
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from anom import detector_type, load
from anom.common import forms, guard
from anom.detector import Detector
from anom.errors import InputError, InputWarning
from anom.outputs.result import IncompleteError
from anom.outputs.tables import write_json
from anom.picture.mask import read_mask
from anom.site.cameras import Camera
from anom.sources.inputs import recordings
from anom.sources.options import ReadOptions

Outcome = dict[str, Any]
RECORD = forms.Form("a batch's record", rb'"inputs": "[0-9a-f]{64}"\s+\}\s+\Z')


def files_of(camera: Camera, patterns: tuple[str, ...]) -> list[str]:
    found = recordings(patterns, ReadOptions(**camera.reading)) if patterns else []
    return list(dict.fromkeys(getattr(recording, "location", recording.log.source) for recording in found))


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _stamp(name: Any) -> Any:
    """What changes when a file does."""
    if isinstance(name, str | Path) and Path(name).exists():
        return str(name), Path(name).stat().st_size, Path(name).stat().st_mtime_ns
    return name


def _once(record: Path, inputs: str, product: Path, work: Callable[[], Outcome]) -> Outcome:
    """The record is written last, so its presence means that the work is whole. Failures are tried again."""
    if record.exists() and product.exists():
        outcome = json.loads(record.read_bytes())
        if outcome["inputs"] == inputs and (outcome.get("analysed_s") or not outcome["error"]):
            return outcome
    outcome = work() | {"inputs": inputs}
    with guard.replacing({record: RECORD}) as (draft,):
        write_json(draft, outcome)
    return outcome


def train_camera(camera: Camera, folder: Path) -> Outcome:
    def work() -> Outcome:
        detector = detector_type(str(camera.detector))(mask=camera.mask, n_jobs=1)
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            detector.fit(camera.train, **camera.reading)
        detector.save(camera.model_path(folder))
        error = "; ".join(f"{log.source}: {log.error}" for log in detector.sources_ if log.error)
        return {"error": error or None, "analysed_s": detector.calibration_.backed_s}

    files = [_stamp(name) for name in files_of(camera, camera.train)]
    inputs = _digest(camera.detector, files, _stamp(camera.mask), camera.reading)
    return _once(folder / camera.name / "model.json", inputs, camera.model_path(folder), work)


def load_camera(camera: Camera, folder: Path, n_jobs: int | None) -> Detector:
    detector = load(camera.model_path(folder))
    if camera.detector not in (None, detector.name):
        raise InputError(f"{camera.model}: this is a {detector.name} model, not {camera.detector}")
    if camera.model and camera.mask is not None:
        masked = detector.fitted_.masked(read_mask(camera.mask))
        detector = detector.of(masked, detector.false_alarms_per_hour)
    return detector.set_params(n_jobs=n_jobs)


def detect_file(camera: Camera, source: str, folder: Path) -> Outcome:
    label = recordings(source, ReadOptions())[0].log.source
    own = folder / camera.name / (re.sub(r"[^\w.-]+", "_", Path(label).stem)[:60] + "-" + _digest(label)[:8])

    def work() -> Outcome:
        try:
            result = load_camera(camera, folder, n_jobs=1).detect(
                source, false_alarms_per_hour=camera.false_alarms_per_hour, **camera.reading
            )
        except IncompleteError as error:
            result = error.result
        result.save(own)
        log = result.sources[0].log
        events = [event.record() for event in sorted(result.events, key=lambda event: -event.score)]
        report = (own / "report.html").relative_to(folder).as_posix()
        return {
            "report": report,
            "events": events,
            "analysed_s": log.analysed_s,
            "blind_s": log.blind_s,
            "error": log.error,
        }

    settings = camera.false_alarms_per_hour, _stamp(camera.mask), camera.reading
    return _once(
        own / "done.json",
        _digest(_stamp(source), _stamp(camera.model_path(folder)), settings),
        own / "events.csv",
        work,
    )

"""What a model learnt, and how an input is read."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from anom.alarms.calibration import threshold_for
from anom.cli.learnt import lesson_line
from anom.common import forms, guard
from anom.outputs.tables import log_record, readiness_record
from anom.sources.inputs import recordings
from anom.sources.options import ReadOptions
from anom.sources.tables.track_table import TrackTable
from anom.sources.video.frames import Sampler

CAMERA_GLANCE_S = 2.0


def is_model(name: str) -> bool:
    return name.endswith(".anom") or (Path(name).is_file() and zipfile.is_zipfile(name))


def describe_model(path: Path, page: Path) -> dict[str, Any]:
    """The model's facts. Its drawings are written to `page`."""
    from anom import load
    from anom.outputs.report import pages

    detector = load(path)
    sketches = detector.fitted_.sketches
    facts = {
        "detector": detector.name,
        "input": "video" if detector.view_ else "tracks",
        "params": {name: value for name, value in detector.get_params().items() if name not in ("mask", "n_jobs")},
        "masked_share": 0.0 if detector.ignored_ is None else round(float(detector.ignored_.mean()), 3),
        "calibrated_on_s": round(detector.calibration_.backed_s, 1),
        "discounted_s": round(detector.discounted_s_, 1),
        "readiness": readiness_record(detector.fitted_, threshold_for(detector.false_alarms_per_hour)),
        "lessons": detector.lessons_,
        "learnt": [f"{sketch.group}: {sketch.title}" for sketch in sketches],
    }
    lessons = [lesson_line(lesson) for lesson in detector.lessons_]
    learnt = pages.learnt(sketches, detector.view_.picture if detector.view_ else None)
    guard.write_text(
        page, forms.PAGE, pages.render("model.html", name=path.name, facts=facts, lessons=lessons, learnt=learnt)
    )
    return facts


def describe_inputs(sources: Any, reading: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each input is read through, so that damage shows."""
    options = ReadOptions(**reading)
    for recording in recordings(sources, options):
        with recording.log.catching_errors():
            if isinstance(recording, TrackTable):
                recording.detections()
            else:
                if recording.live:
                    recording.options = replace(options, duration=options.duration or CAMERA_GLANCE_S)
                for _ in recording.frames(Sampler(1.0, 64 * 48)):
                    pass
        record = log_record(recording.log)
        unknown = (
            "analysed_s",
            "blind_s",
            "dropped_frames",
            "torn_frames",
            "repeated_frames",
            "lost_frames",
            "conditions",
            "n_conditions",
        )
        yield {name: value for name, value in record.items() if value not in (None, []) and name not in unknown}

"""Lessons: footage added to a fitted model, which can be listed and forgotten.

Short footage that raises an alarm is a false alarm being taught. It leaves the model as it is, and only its
`Examples` are kept quiet. Other footage is learnt from, and then whatever in it still raises an alarm is too.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from anom.alarms.lessons import Examples, examples_in
from anom.pipeline.blocks import Block, concatenated, runs_of
from anom.pipeline.fitted import Fitted, Lesson
from anom.pipeline.focus import suspects_of

FAMILIAR = Lesson(number=0, added="", length_s=0.0, threshold=0.0, is_learnt=True)
COSTED_BYTES = 4 << 20  # of the training, on which the cost of lessons is measured
SHORT_S, SHORT_SHARE = 60.0, 0.1  # footage is short up to this length, or this share of the training


def is_short(seconds: float, trained_s: float) -> bool:
    return seconds <= max(SHORT_S, SHORT_SHARE * trained_s)


def examples_of(fitted: Fitted, lesson: Lesson, runs: list[list[Block]]) -> list[Examples]:
    """Whatever in `runs` raises an alarm or comes near to one, as if nothing had been taught."""
    untaught, pipeline, found = replace(fitted.calibration, taught=()), fitted.pipeline, []
    for run in runs:
        if evidence := pipeline.scorer(fitted.model).push(replace(concatenated(run), fresh=True, last=True)):
            scores, threshold = untaught.scores(evidence), lesson.threshold
            among: Mapping[str, np.ndarray | bool] = dict.fromkeys(scores.kinds, True)
            if lesson.focus:
                among = suspects_of(lesson.focus, fitted, evidence, scores, threshold)
            found += examples_in(lesson.number, evidence, scores, threshold, pipeline.merge_s, among)
    return found


def taught(fitted: Fitted) -> Fitted:
    """With the examples of all its lessons, and as lesson 0 those of what became familiar in training."""
    blocks = fitted.basis.sample
    examples = examples_of(fitted, FAMILIAR, runs_of(blocks, [block.familiar for block in blocks]))
    for lesson in fitted.basis.lessons:
        runs = runs_of(blocks, [block.lesson == lesson.number for block in blocks])
        examples += examples_of(fitted, lesson, runs)
    return replace(fitted, calibration=replace(fitted.calibration, taught=tuple(examples)))


def describe_lessons(fitted: Fitted) -> list[dict[str, Any]]:
    """Each lesson, and for each kind that it quiets the share of training's places that it may do so in."""
    places = _places_in_use(fitted) if fitted.calibration.taught else np.zeros((0, 2))
    records = []
    for lesson in fitted.basis.lessons:
        quieted: dict[str, list[np.ndarray]] = {}
        for examples in fitted.calibration.taught:
            for kind in examples.kinds if examples.lesson == lesson.number else ():
                quieted.setdefault(kind, []).append(examples.places)
        records.append(
            {
                "lesson": lesson.number,
                "added": lesson.added or None,
                "length_s": round(lesson.length_s, 1),
                "event": lesson.focus and lesson.focus.kind,
                "learnt_from": lesson.is_learnt,
                "quiets": {
                    kind: _share_near(places, np.vstack(own), fitted.model.reach) for kind, own in quieted.items()
                },
            }
        )
    return records


def _places_in_use(fitted: Fitted) -> np.ndarray:
    blocks = fitted.basis.learnt_from
    step = sum(block.n_bytes for block in blocks) // COSTED_BYTES + 1
    return fitted.pipeline.places(fitted.model, concatenated(blocks[::step]))


def _share_near(places: np.ndarray, examples: np.ndarray, reach: float) -> float:
    from scipy.spatial import cKDTree

    return round(float(np.isfinite(cKDTree(examples).query(places, distance_upper_bound=reach)[0]).mean()), 3)

"""Learning from blocks of features: calibration on left-out time, with incidents discounted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy import ndarray

from anom.alarms.calibration import Calibration, calibrate, corrected, outlier_bounds, peaks_of
from anom.alarms.events import RELEASE
from anom.alarms.evidence import Cause, Evidence
from anom.blocks import Block, joined, runs_of
from anom.errors import InputError
from anom.stages import Stages

N_FOLDS = 5
MOST_DISCOUNTED = 0.5


@dataclass(frozen=True)
class Wariness:
    """How readily a high value in training is taken for an incident."""

    rarities: tuple[float, ...]  # for each round. For both fields, see `outlier_bounds`
    widest: float


VETTED = Wariness((5.0, 5.0, 5.0), 4.0)
# Incidents that recur hide each other, so the first round discounts freely and later ones take back the innocent.
UNVETTED = Wariness((0.5, 1.0, 2.0), 1.0)


@dataclass(frozen=True)
class LeftOut:
    """Evidence on the blocks `first` to `end` from a model that never saw them."""

    first: int
    end: int
    evidence: Evidence


@dataclass(frozen=True)
class Trained:
    model: Any
    calibration: Calibration
    discounted_s: float


def train(stages: Stages, blocks: list[Block], wariness: Wariness, tell: Callable[[int, int], None]) -> Trained:
    """`tell` hears how many models have been fitted, and how many may be needed."""
    seconds = sum(block.end_s - block.start_s for block in blocks)
    if seconds < stages.shortest_training_s - 0.25:
        raise InputError(f"{seconds:.1f} s of input is too little to learn from: {_needed(stages)}")
    channels = stages._channels()
    causes: dict[int, list[Cause]] = {}
    kept: Sequence[Block | None] = blocks
    for done, rarity in enumerate(wariness.rarities):
        left_out = _leave_out(stages, blocks, kept, lambda n, k=done: tell(k * N_FOLDS + n, (k + 1) * N_FOLDS + 1))  # type: ignore[misc]
        nothing = [np.zeros(len(part.evidence.start_s), bool) for part in left_out]
        values = [part.evidence.values for part in left_out]
        bounds = outlier_bounds(_peaks(stages, left_out, nothing, values), channels, rarity, wariness.widest)
        previous = causes.keys()
        incidents, causes = _find_incidents(stages, blocks, left_out, bounds)
        kept = [stages._discount(b, causes[i]) if i in causes and not b.trusted else b for i, b in enumerate(blocks)]
        if sum(block is None for block in kept) > MOST_DISCOUNTED * len(blocks):
            kept = _spare_the_mildest(blocks, kept, left_out, bounds)
        if causes.keys() == previous and (not causes or rarity == wariness.rarities[-1]):
            break
    # A long silence in a track table says nothing about false alarms.
    lengths = np.concatenate([np.minimum(part.evidence.end_s - part.evidence.start_s, 60) for part in left_out])
    discounted = np.concatenate(incidents)
    calibration = calibrate(_peaks(stages, left_out, incidents, values), channels, float(lengths[~discounted].sum()))
    worst = [calibration.scores(part.evidence, 0.0).max(1, keepdims=True) for part in left_out]
    calibration = corrected(calibration, _peaks(stages, left_out, incidents, worst)[0])
    model = _learn(stages, kept, np.ones(len(blocks), bool))
    calibration = replace(calibration, lessons=_lessons(stages, model, calibration, blocks))
    return Trained(model, calibration, float(lengths[discounted].sum()))


def _needed(stages: Stages) -> str:
    return f"at least {stages.shortest_training_s:g} s with movement is needed, and some minutes are better"


def _learn(stages: Stages, kept: Sequence[Block | None], chosen: ndarray) -> Any:
    present = [block or Block(0, 0, {}) for block in kept]
    model = stages._learn(runs_of(present, chosen & [block is not None for block in kept]))
    if model is None:
        raise InputError(f"too little moves in the input to learn from: {_needed(stages)}")
    return model


def _evidence(stages: Stages, model: Any, run: list[Block]) -> Evidence | None:
    return stages._scorer(model).push(replace(joined(run), fresh=True, last=True))


def _leave_out(
    stages: Stages, blocks: list[Block], kept: Sequence[Block | None], tell: Callable[[int], None]
) -> list[LeftOut]:
    # Stretches hold equal amounts of features, so that each fold has movement. Long input is dealt out in more of
    # them, so that every model sees both day and night.
    n_stretches = N_FOLDS * min(max(len(blocks) // 100, 1), 4)
    sizes = np.array([block.n_bytes for block in blocks])
    folds = ((np.cumsum(sizes) - sizes / 2) * n_stretches / sizes.sum()).astype(int) % N_FOLDS
    position = {id(block): index for index, block in enumerate(blocks)}
    parts = []
    for fold in np.unique(folds):
        tell(int(fold))
        model = _learn(stages, kept, folds != fold)
        for run in runs_of(blocks, folds == fold):
            if evidence := _evidence(stages, model, run):
                parts.append(LeftOut(position[id(run[0])], position[id(run[-1])] + 1, evidence))
    return parts


def _peaks(stages: Stages, left_out: list[LeftOut], ignored: list[ndarray], values: list[ndarray]) -> list[ndarray]:
    """For each column of the parts' `values`, its peaks outside the `ignored` rows."""
    parts = list(zip(left_out, values, ignored, strict=True))
    return [
        np.concatenate([peaks_of(part.evidence, own[:, column], stages.merge_s, rows) for part, own, rows in parts])
        for column in range(values[0].shape[1])
    ]


def _around_alarms(evidence: Evidence, scores: ndarray, margin_s: float) -> tuple[ndarray, ndarray]:
    """The rows within `margin_s` of a score of 0 or more, and the suspects in them that come near that score."""
    alarms = evidence.start_s[evidence.row[scores.max(1) >= 0]]
    rows = np.searchsorted(alarms, evidence.start_s - margin_s) < np.searchsorted(alarms, evidence.start_s + margin_s)
    return rows, np.flatnonzero(rows[evidence.row] & (scores.max(1) >= -RELEASE))


def _find_incidents(
    stages: Stages, blocks: list[Block], left_out: list[LeftOut], bounds: Calibration
) -> tuple[list[ndarray], dict[int, list[Cause]]]:
    """The rows of each part that belong to incidents, and the causes that fall in each block."""
    incidents = []
    causes: dict[int, list[Cause]] = {}
    for part in left_out:
        scores = bounds.scores(part.evidence, 0.0)
        rows, suspects = _around_alarms(part.evidence, scores, stages.merge_s)
        incidents.append(rows)
        starts = [block.start_s for block in blocks[part.first : part.end]]
        for suspect in suspects:
            cause = part.evidence.explain(suspect, int(scores[suspect].argmax()))
            first, last = np.searchsorted(starts, (cause.time_s - stages.merge_s, cause.time_s + stages.merge_s / 2))
            for index in range(max(first - 1, 0), last):
                causes.setdefault(part.first + index, []).append(cause)
    return incidents, causes


def _spare_the_mildest(
    blocks: list[Block], kept: Sequence[Block | None], left_out: list[LeftOut], bounds: Calibration
) -> list[Block | None]:
    """Whatever fills most of the input is its normal, so only the worst blocks go."""
    worst = np.full(len(blocks), -np.inf)
    for part in left_out:
        starts = [block.start_s for block in blocks[part.first : part.end]]
        own = np.searchsorted(starts, part.evidence.start_s[part.evidence.row], "right").clip(1) - 1
        np.maximum.at(worst, part.first + own, bounds.scores(part.evidence, 0.0).max(1))
    spared = worst <= np.quantile(worst, 1 - MOST_DISCOUNTED)
    return [rest or (block if spare else None) for block, rest, spare in zip(blocks, kept, spared, strict=True)]


def _lessons(stages: Stages, model: Any, calibration: Calibration, blocks: list[Block]) -> ndarray:
    """Where trusted footage still raises an alarm, that kind of alarm needs more than it showed, at that place."""
    lessons: dict[tuple[float, ...], float] = {}
    spacing = model.reach / 2
    for run in runs_of(blocks, [block.trusted for block in blocks]):
        if evidence := _evidence(stages, model, run):
            scores = calibration.scores(evidence, 0.0)
            suspects = _around_alarms(evidence, scores, stages.merge_s)[1]
            times = evidence.start_s[evidence.row[suspects]]
            for at, channel in zip(*np.nonzero(scores[suspects] >= -RELEASE), strict=True):
                peak = scores[suspects[np.abs(times - times[at]) <= stages.merge_s], channel].max()
                marks = evidence.explain(suspects[at], channel).marks
                blamed = marks[marks[:, 5] > 0, :4].reshape(-1, 2, 2).mean(1)
                for x, y in np.round(np.vstack([evidence.places[suspects[at], channel], blamed]) / spacing) * spacing:
                    lessons[channel, x, y] = max(lessons.get((channel, x, y), 0.0), 1.5 * peak + 2 * RELEASE)
    return np.array([(*key, relief) for key, relief in lessons.items()], float).reshape(-1, 4)

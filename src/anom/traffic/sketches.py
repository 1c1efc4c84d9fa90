"""Drawings of a traffic model: its routes, and its phases in their order (the paper's Figs. 4 and 5)."""

import numpy as np
from numpy import ndarray

from anom.common import phrases
from anom.common.arrays import normalised
from anom.pipeline.sketch import Sketch, Stroke
from anom.traffic.model import TrafficModel
from anom.traffic.phases.cycle import PARTS
from anom.traffic.phases.model import Phases

LEAST_ROUTE, LEAST_IN_PHASE = 0.02, 0.15  # of the boldest route, for another to be drawn
BACKGROUND_SHARE = 0.7  # of a route's mean use, that is taken off its use in a phase
MAIN_PHASE, LEAST_PHASE = 0.1, 0.02  # shares of the time
LEAST_CYCLES = 4  # in training, for phases to be drawn


def sketch_model(model: TrafficModel) -> list[Sketch]:
    def sketch(group: str, title: str, weights: ndarray, least: float) -> Sketch:
        weights = weights / max(weights.max(), 1e-9)
        strokes = [
            Stroke(route if np.ptp(route, axis=0).any() else route[:1], float(np.sqrt(weight)))
            for route, weight in zip(model.pictured(model.routes), weights, strict=True)
            if weight > least
        ]
        return Sketch(group, title, model.extent, tuple(strokes), model.north_up, model.ground.farthest_row)

    title = f"{len(model.categories)} behaviour categories; dots are places to wait"
    sketches = [
        _movements(model) if len(model.movements.counts) else sketch("Routes", title, model.shares, LEAST_ROUTE)
    ]
    if model.phases:
        for number, (weights, seconds) in enumerate(_phases(model, model.phases), 1):
            sketches.append(
                sketch(
                    "Phases, in their usual order", f"Phase {number}: about {seconds:.0f} s", weights, LEAST_IN_PHASE
                )
            )
    for kind, category in enumerate(model.clips.categories if model.clips else (), 1):
        for number, weights in enumerate(category.topics.word_topic[:-1].T, 1):
            sketches.append(sketch("Global topics", f"Clip category {kind}, topic {number}", weights, LEAST_IN_PHASE))
    return sketches


def _movements(model: TrafficModel) -> Sketch:
    movements = model.movements
    weights = np.sqrt(movements.counts / movements.counts.max()).tolist()
    strokes = tuple(map(Stroke, model.pictured(movements.paths), weights))
    title = f"{phrases.counted(len(strokes), 'movement')}, each as its most typical vehicle drove it"
    return Sketch("Routes", title, model.extent, strokes, model.north_up, model.ground.farthest_row)


def _phases(model: TrafficModel, phases: Phases) -> list[tuple[ndarray, float]]:
    """Each phase's weight of each moving category, and its usual length, following the likeliest order."""
    cycle = phases.cycles[0]
    phase_of = np.eye(len(cycle.occupancy) // PARTS).repeat(PARTS, 0)
    time_in = cycle.occupancy[:, None] * phase_of
    changes = time_in.T @ cycle.transitions @ phase_of
    np.fill_diagonal(changes, 0)
    presence = np.vstack([cycle.presence, np.zeros(len(cycle.occupancy))])[phases.vocabulary.crossing_words]
    own = presence @ normalised(time_in, 0)
    weights = np.maximum(own - BACKGROUND_SHARE * (presence @ cycle.occupancy)[:, None], 0)
    order = [int(time_in.sum(0).argmax())]
    while len(order) < len(changes):
        order.append(max(set(range(len(changes))) - set(order), key=lambda phase: changes[order[-1], phase]))
    seconds = time_in.sum(0) / np.maximum(changes.sum(1), 1 / model.trained_s)
    if (time_in.sum(0) > MAIN_PHASE).sum() < 2 or model.trained_s < LEAST_CYCLES * seconds.sum():
        return []  # a road without lights, or too little footage to have seen the phases recur
    return [(weights[:, phase], float(seconds[phase])) for phase in order if time_in[:, phase].sum() > LEAST_PHASE]

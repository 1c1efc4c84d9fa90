"""Drawings of a traffic model: its routes, and its phases in their order (the paper's Figs. 4 and 5)."""

import numpy as np
from numpy import ndarray

from anom.common import phrases
from anom.common.arrays import normalised
from anom.pipeline.sketch import Sketch, Stroke
from anom.traffic.model import TrafficModel
from anom.traffic.phases.cycle import PARTS
from anom.traffic.phases.model import FULL_CONFLICT, Phases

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

    title = "The ways that traffic takes; dots are places to wait"
    sketches = [
        _movements(model) if len(model.movements.arms.ends) else sketch("Routes", title, model.shares, LEAST_ROUTE)
    ]
    if model.phases:
        group = f"The lights: a cycle of about {model.phases.cycle_s:.0f} s, in this order"
        for number, (weights, seconds) in enumerate(_phases(model, model.phases), 1):
            sketches.append(
                sketch(group, f"Phase {number}: about {seconds:.0f} s of each cycle", weights, LEAST_IN_PHASE)
            )
    for kind, category in enumerate(model.clips.categories if model.clips else (), 1):
        for number, weights in enumerate(category.topics.word_topic[:-1].T, 1):
            sketches.append(
                sketch("What happens together", f"Kind of clip {kind}, pattern {number}", weights, LEAST_IN_PHASE)
            )
    return sketches


def _movements(model: TrafficModel) -> Sketch:
    arms = model.movements.arms
    weights, ends = np.sqrt(arms.counts / arms.counts.max()).tolist(), map(tuple, arms.names[arms.ends].tolist())
    labels = (f"{count:,}" for count in arms.counts)
    strokes = tuple(map(Stroke, model.pictured(arms.paths), weights, ends, labels, arms.lines.tolist()))
    places = tuple(
        (str(name), x, y) for name, (x, y) in zip(arms.names, model.pictured(arms.places).tolist(), strict=True)
    )
    title = f"{phrases.counted(len(strokes), 'movement')}, with how many made each in training"
    return Sketch("Routes", title, model.extent, strokes, model.north_up, model.ground.farthest_row, places)


def _phases(model: TrafficModel, phases: Phases) -> list[tuple[ndarray, float]]:
    """Each phase's weight of each moving category, and its time in a cycle, following the likeliest order."""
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
    seconds = phases.cycle_s * normalised(time_in.sum(0))
    if (
        (time_in.sum(0) > MAIN_PHASE).sum() < 2
        or phases.n_cycles < LEAST_CYCLES
        or phases.conflict.max() < FULL_CONFLICT
    ):
        return []  # a road without lights, or too little footage to have seen the phases recur
    return [(weights[:, phase], float(seconds[phase])) for phase in order if time_in[:, phase].sum() > LEAST_PHASE]

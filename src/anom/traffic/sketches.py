"""Drawings of a traffic model: its routes, and its phases in their order (the paper's Figs. 4 and 5)."""

import numpy as np
from numpy import ndarray

from anom.arrays import normalised
from anom.outputs.sketch import Sketch, Stroke
from anom.traffic.expectations import Expectations
from anom.traffic.model import TrafficModel
from anom.traffic.phases import PARTS


def sketch_model(model: TrafficModel) -> list[Sketch]:
    def sketch(group: str, title: str, weights: ndarray, least: float) -> Sketch:
        weights = weights / max(weights.max(), 1e-9)
        strokes = [
            Stroke(route if np.ptp(route, axis=0).any() else route[:1], float(np.sqrt(weight)))
            for route, weight in zip(model.routes, weights, strict=True)
            if weight > least
        ]
        return Sketch(group, title, model.extent, tuple(strokes), model.north_up)

    title = f"{len(model.categories)} behaviour categories; dots are places to wait"
    sketches = [sketch("Routes", title, model.shares, 0.02)]
    if model.expectations:
        for number, (weights, seconds) in enumerate(_phases(model, model.expectations), 1):
            sketches.append(
                sketch("Phases, in their usual order", f"Phase {number}: about {seconds:.0f} s", weights, 0.15)
            )
    for kind, topics in enumerate(model.clip_topics, 1):
        for number, weights in enumerate(topics.word_topic[:-1].T, 1):
            sketches.append(sketch("Global topics", f"Clip category {kind}, topic {number}", weights, 0.15))
    return sketches


def _phases(model: TrafficModel, expected: Expectations) -> list[tuple[ndarray, float]]:
    """Each phase's weight of each moving category, and its usual length, following the likeliest order."""
    cycle = expected.cycles[0]
    phase_of = np.eye(len(cycle.occupancy) // PARTS).repeat(PARTS, 0)
    time_in = cycle.occupancy[:, None] * phase_of
    changes = time_in.T @ cycle.transitions @ phase_of
    np.fill_diagonal(changes, 0)
    # A route runs in a phase when its middle, the part within the junction, is in use.
    middle = expected.signs.numbers[:, expected.signs.numbers.shape[1] // 2, 0]
    presence = np.vstack([cycle.presence, np.zeros(len(cycle.occupancy))])[middle]
    own = presence @ normalised(time_in, 0)
    weights = np.maximum(own - 0.7 * (presence @ cycle.occupancy)[:, None], 0)
    order = [int(time_in.sum(0).argmax())]
    while len(order) < len(changes):
        order.append(max(set(range(len(changes))) - set(order), key=lambda phase: changes[order[-1], phase]))
    seconds = time_in.sum(0) / np.maximum(changes.sum(1), 1 / model.trained_s)
    if (time_in.sum(0) > 0.1).sum() < 2 or model.trained_s < 4 * seconds.sum():
        return []  # a road without lights, or too little footage to have seen the phases recur
    return [(weights[:, phase], float(seconds[phase])) for phase in order if time_in[:, phase].sum() > 0.02]

"""Drawings of a crowd model: the usual motion, and each topic's."""

import numpy as np
from numpy import ndarray

from anom.crowd.flow_maps import BIN, N_HEADINGS
from anom.crowd.model import CrowdModel
from anom.picture.background import CELL
from anom.pipeline.sketch import Sketch, Stroke

BOLDEST_QUANTILE, LONGEST_QUANTILE = 0.995, 0.95  # of traffic and of speed
LEAST_BOLD = 0.08
LEAST_OF_MAIN = 0.4  # the share of a place's main heading that another needs to be drawn
LONGEST_ARROW, SHORTEST_SHARE = 1.4, 0.5  # bins


def sketch_model(model: CrowdModel) -> list[Sketch]:
    maps, shares = model.maps, model.maps.topic_shares
    top_speed = np.quantile(maps.overall_speed, LONGEST_QUANTILE)

    def sketch(group: str, title: str, traffic: ndarray, speed: ndarray) -> Sketch:
        return Sketch(group, title, (0, 0, *model.size), _arrows(traffic, speed / top_speed))

    sketches = [sketch("Usual motion", "All footage", maps.traffic.sum(-1), maps.overall_speed)]
    for rank, topic in enumerate(np.argsort(-shares) if len(shares) > 1 else (), 1):
        title = f"Pattern {rank}: {shares[topic]:.0%} of movement"
        sketches.append(sketch("Patterns of movement", title, maps.traffic[..., topic], maps.speed[..., topic]))
    return sketches


def _arrows(traffic: ndarray, pace: ndarray) -> tuple[Stroke, ...]:
    """One for each main heading of every other bin. `traffic` is (rows, columns, headings)."""
    weight = traffic[1::2, 1::2] / max(np.quantile(traffic, BOLDEST_QUANTILE), 1e-9)
    main = (weight > np.roll(weight, 1, 2)) & (weight >= np.roll(weight, -1, 2))
    main &= weight > np.maximum(LEAST_OF_MAIN * weight.max(2, keepdims=True), LEAST_BOLD)
    strokes = []
    for row, column, heading in zip(*np.nonzero(main), strict=True):
        angle = 2 * np.pi * heading / N_HEADINGS
        start = (2 * np.array([column, row]) + 1.5) * BIN * CELL
        length = LONGEST_ARROW * BIN * CELL * np.clip(pace[2 * row + 1, 2 * column + 1], SHORTEST_SHARE, 1)
        end = start + length * np.array([np.cos(angle), np.sin(angle)])
        strokes.append(Stroke(np.array([start, end]), float(min(weight[row, column, heading], 1))))
    return tuple(strokes)

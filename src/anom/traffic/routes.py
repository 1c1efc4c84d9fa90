"""A path that shows each behaviour category."""

import numpy as np
from numpy import ndarray

from anom.topics.fitted import Topics
from anom.traffic.words import Grid

N_POINTS = 12
_POWERS = np.vander(np.linspace(-1, 1, N_POINTS), 5)
SMOOTHING = _POWERS @ np.linalg.pinv(_POWERS)  # onto the nearest quartic, which can still turn a corner


def trace_routes(categories: Topics, grid: Grid) -> ndarray:
    """(n_categories, N_POINTS, 2): each category's mean place at points along its direction of travel.

    The path of a category of standing vehicles is a single place, repeated.
    """
    place, heading = grid.decode(np.arange(grid.n_words))
    routes = np.zeros((len(categories), N_POINTS), complex)
    for index, chances in enumerate(categories.word_topic.T):
        moving = chances * (heading != 0)
        if moving.sum() < 0.2:
            routes[index] = np.average(place, weights=chances**2)
            continue
        words = np.flatnonzero(moving > 0.03 * moving.max())
        weights, along = moving[words], (place[words] / np.exp(1j * np.angle(moving @ heading))).real
        order = np.argsort(along)
        low, high = np.interp((0.02, 0.98), np.cumsum(weights[order]) / weights.sum(), along[order])
        near = np.exp(-0.5 * ((np.linspace(low, high, N_POINTS)[:, None] - along) / (1.2 * grid.cell)) ** 2) + 1e-12
        means = (near * weights) @ place[words] / (near @ weights)
        routes[index] = means[0] + SMOOTHING @ (means - means[0])
    return np.stack([routes.real, routes.imag], -1)

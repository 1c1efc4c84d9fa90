"""A path that shows each behaviour category."""

import numpy as np
from numpy import ndarray

from anom.common.arrays import as_pairs
from anom.topics.fitted import Topics
from anom.traffic.words.grid import Grid

N_POINTS = 12
LEAST_MOVING = 0.2  # of a category's words, or it is a place to wait
LEAST_CHANCE = 0.03  # of the likeliest word's, for a word to shape the path
END_QUANTILES = 0.02, 0.98
ALONG_SIGMA = 1.2  # cells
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
        if moving.sum() < LEAST_MOVING:
            routes[index] = np.average(place, weights=chances**2)
            continue
        words = np.flatnonzero(moving > LEAST_CHANCE * moving.max())
        weights, along = moving[words], (place[words] / np.exp(1j * np.angle(moving @ heading))).real
        order = np.argsort(along)
        low, high = np.interp(END_QUANTILES, np.cumsum(weights[order]) / weights.sum(), along[order])
        apart = np.linspace(low, high, N_POINTS)[:, None] - along
        near = np.exp(-0.5 * (apart / (ALONG_SIGMA * grid.cell)) ** 2) + 1e-12
        means = (near * weights) @ place[words] / (near @ weights)
        routes[index] = means[0] + SMOOTHING @ (means - means[0])
    return as_pairs(routes)

"""Motion words: a cell of the scene and a direction (Section 3.1), on a grid that is scaled to the scene."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.common.arrays import as_pairs, number_chosen, require_shape
from anom.picture.mask import SIDE

CELLS_ACROSS = 36  # a square scene's; the paper's is 40 by 32
MOST_CELLS = 160
MARGIN = 2  # cells around the training tracks; the outermost stand for all that lies beyond
N_USERS = 3  # vehicles, pedestrians and cyclists
MOST_HEADINGS = 64
HEADING_SIGMA = 0.7  # headings
EXTENT_QUANTILES = 0.002, 0.998  # of the places where things move
MOST_CELLS_PER_S = 15  # or a close view's vehicles would leap over most cells between two points
MOVING_SHARE = 0.3  # of the travelling speed, from which a place counts for that
LEAP_QUANTILE = 0.98  # of speeds, past which they may be a tracker's errors
BULK_QUANTILE = 0.1  # of the places at each side, among which stray tracks are sought
STRAY_GAP = 1.0  # times the length of the bulk: tracks beyond such an empty stretch are not of the scene
LEAST_POINTS, LEAST_USER_POINTS = 10, 3  # that move: to learn a grid, and for a kind of road user to get words


@dataclass(frozen=True)
class Grid:
    """Words run over (road user, row, column, heading), and the heading after the last means standing."""

    origin: tuple[float, float]
    cell: float  # the side of one, in the input's units
    shape: tuple[int, int]  # rows, columns
    n_headings: int
    knows_standing: bool
    layers: ndarray  # for each kind of road user, its part of the vocabulary, or -1 if training had none
    speeds: ndarray  # the usual travelling speed of each kind of road user

    def __post_init__(self) -> None:
        require_shape(self.layers, N_USERS)
        require_shape(self.speeds, N_USERS)
        sized = (
            all(0 < side <= MOST_CELLS + 2 * MARGIN + 1 for side in self.shape) and 0 < self.n_headings <= MOST_HEADINGS
        )
        layered = self.layers.dtype.kind == "i" and self.layers.min() >= -1 and 0 <= self.layers.max() < N_USERS
        if not (sized and layered and self.cell > 0 and self.speeds.min() > 0):
            raise ValueError("the grid is out of range")

    @property
    def side(self) -> float:
        """The scene's longer one."""
        return self.cell * max(max(self.shape) - 2 * MARGIN, 1)

    @property
    def crossing_s(self) -> float:
        """How long the usual vehicle takes to cross the scene."""
        return float(self.side / self.speeds.max())

    @property
    def word_shape(self) -> tuple[int, int, int, int]:
        return int(self.layers.max()) + 1, *self.shape, self.words_per_cell

    @property
    def words_per_cell(self) -> int:
        return self.n_headings + self.knows_standing

    @property
    def n_words(self) -> int:
        return int(np.prod(self.word_shape))

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """x0, y0, x1, y1 of the training tracks."""
        x, y = (value + MARGIN * self.cell for value in self.origin)
        return x, y, x + (self.shape[1] - 2 * MARGIN) * self.cell, y + (self.shape[0] - 2 * MARGIN) * self.cell

    def words(self, place: ndarray, velocity: ndarray, user: ndarray, standing: ndarray) -> ndarray:
        """`place` and `velocity` are complex: x + iy."""
        column = np.clip((place.real - self.origin[0]) / self.cell, 0, self.shape[1] - 1).astype(np.int32)
        row = np.clip((place.imag - self.origin[1]) / self.cell, 0, self.shape[0] - 1).astype(np.int32)
        heading = self.heading_along(velocity)
        if self.knows_standing:
            heading[standing] = self.n_headings
        return np.ravel_multi_index((self.layers[user], row, column, heading), self.word_shape).astype(np.int32)

    def heading_along(self, vectors: ndarray) -> ndarray:
        return np.round(np.angle(vectors) * self.n_headings / (2 * np.pi)).astype(np.int32) % self.n_headings

    def cell_of(self, words: ndarray) -> ndarray:
        """A number for each word's road user, row and column together."""
        return words // self.words_per_cell

    def heading_of(self, words: ndarray) -> ndarray:
        return words % self.words_per_cell

    def by_heading(self, by_word: ndarray) -> ndarray:
        """(road users, rows, columns, headings): the values of the words that move."""
        return by_word.reshape(self.word_shape)[..., : self.n_headings]

    def by_word(self, by_heading: ndarray) -> ndarray:
        """The reverse, with 0 for the words that stand."""
        values = np.zeros(self.word_shape, by_heading.dtype)
        values[..., : self.n_headings] = by_heading
        return values.ravel()

    def decode(self, words: ndarray) -> tuple[ndarray, ndarray]:
        """The centre of each word's cell, and its direction as a unit vector, which is 0 for standing."""
        _, row, column, heading = np.unravel_index(words, self.word_shape)
        place = complex(*self.origin) + (column + 0.5 + 1j * (row + 0.5)) * self.cell
        return place, np.exp(2j * np.pi * heading / self.n_headings) * (heading < self.n_headings)

    def smoothed(self, counts: ndarray, sigma: float, turn: float = HEADING_SIGMA) -> ndarray:
        """Counts by (word, anything), spread over `sigma` cells and `turn` headings."""
        maps = counts.reshape(*self.word_shape, -1).astype(np.float32)
        headings = np.arange(self.words_per_cell)
        apart = np.abs(headings[:, None] - headings)
        apart = np.minimum(apart, self.n_headings - apart).astype(float)
        if self.knows_standing:
            apart[-1, :-1] = apart[:-1, -1] = np.inf  # standing is like no heading
        n_layers, n_rows, n_columns, _ = self.word_shape
        maps = _bells(apart, turn) @ maps
        for shape in ((n_layers, n_rows, -1), (n_layers * n_rows, n_columns, -1)):
            cells = np.arange(shape[1])
            maps = _bells(np.abs(cells[:, None] - cells), sigma) @ maps.reshape(shape)
        return maps.reshape(counts.shape)


def _bells(apart: ndarray, sigma: float) -> ndarray:
    """Peaks of 1, so that a smoothed count still means "this many passed here"."""
    return np.where(apart <= 4 * sigma, np.exp(-0.5 * (apart / sigma) ** 2), 0).astype(np.float32)


def learn_grid(place: ndarray, velocity: ndarray, user: ndarray, n_headings: int, knows_standing: bool) -> Grid | None:
    """None if nothing moves."""
    speed = np.abs(velocity)
    if np.count_nonzero(speed) < LEAST_POINTS:
        return None
    overall = _travelling_speed(speed)
    moving = _without_strays(as_pairs(place[speed >= MOVING_SHARE * overall]))
    low, high = np.quantile(moving, EXTENT_QUANTILES, axis=0)
    sides = high - low
    cell = max(np.sqrt(sides.prod()) / CELLS_ACROSS, sides.max() / MOST_CELLS)
    if not cell > 0:
        return None
    cell = max(cell, overall / MOST_CELLS_PER_S)
    present = np.bincount(user[speed > 0], minlength=N_USERS) >= LEAST_USER_POINTS
    speeds = np.array([_travelling_speed(speed[user == kind]) if present[kind] else overall for kind in range(N_USERS)])
    columns, rows = np.ceil(sides / cell - 1e-6).astype(int).clip(1) + 2 * MARGIN
    x, y = (low + high - np.array([columns, rows]) * cell) / 2
    layers = number_chosen(present)
    return Grid(
        (float(x), float(y)), float(cell), (int(rows), int(columns)), n_headings, knows_standing, layers, speeds
    )


def _without_strays(places: ndarray) -> ndarray:
    """The (n, 2) places that no wide empty stretch, across or down, parts from the bulk."""
    ordered = np.sort(places, axis=0)
    first, last = int(BULK_QUANTILE * len(places)), int((1 - BULK_QUANTILE) * len(places))
    widest_gap = STRAY_GAP * (ordered[last] - ordered[first]).max()
    if not widest_gap > 0:
        return places
    inside = np.ones(len(places), bool)
    for values, own in zip(ordered.T, places.T, strict=True):
        island = np.cumsum(np.diff(values, prepend=values[0]) > widest_gap)
        bulk = values[island == island[first]]
        inside &= (own >= bulk[0]) & (own <= bulk[-1])
    return places[inside]


def _travelling_speed(speed: ndarray) -> float:
    """The median by distance covered, so that queues do not count. A tracker's leaps are capped first."""
    ordered = np.sort(speed[speed > 0])
    covered = np.cumsum(np.minimum(ordered, np.quantile(ordered, LEAP_QUANTILE)))
    return float(ordered[np.searchsorted(covered, covered[-1] / 2)])


def unmasked(points: ndarray, ignored: ndarray, extent: tuple[float, ...], north_up: bool) -> ndarray:
    """The points outside a mask that is stretched over `extent`."""
    x0, y0, x1, y1 = extent
    across, down = (points["x"] - x0) / (x1 - x0), (points["y"] - y0) / (y1 - y0)
    row, column = (np.clip(share * SIDE, 0, SIDE - 1).astype(int) for share in (1 - down if north_up else down, across))
    return points[~ignored[row, column]]

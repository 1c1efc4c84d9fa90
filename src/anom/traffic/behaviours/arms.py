"""The arms of a junction, and the movement between each pair of them: what turning counts are told by."""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
from numpy import ndarray

from anom.common.arrays import as_pairs, require_shape

N_POINTS = 48  # of a path
TURN_CELLS = 4.0  # the distance that a difference of heading counts for, as a chord of the unit circle
ON_PATH = 3.0  # cells, within which a place and heading lie on a path
INSIDE = 4.0  # cells along a path, from which a place on it is not at its end
ALIKE_COSINE, ROAD_WIDTH = 0.75, 12.0  # between the roads of an arm's entry and exit, and cells across
SEAM = 0.2  # radians past the left, where arm A begins, so that a level road does not lie on it
END_POINTS = 4  # of a path, that give its heading there
DISTINCT_SHARE = 0.7  # of a path's greatest distance from the others


@dataclass(frozen=True)
class Arms:
    """Arms are numbered clockwise, as the scene is drawn. Places are on the ground."""

    places: ndarray  # (n_arms, 2)
    ends: ndarray  # (n_movements, 2): the arms that each comes from and goes to
    users: ndarray  # (n_movements,): the kind of road user that makes it
    counts: ndarray  # (n_movements,): in training
    paths: ndarray  # (n_movements, N_POINTS, 2): that of its most typical vehicle
    lines: ndarray  # (n_movements,): the point of its path, furthest from the others, that a vehicle must pass to count

    def __post_init__(self) -> None:
        require_shape(self.places, None, 2)
        require_shape(self.ends, None, 2)
        require_shape(self.paths, len(self.ends), N_POINTS, 2)
        for column in (self.users, self.counts, self.lines):
            require_shape(column, len(self.ends))
        if self.ends.dtype.kind != "i" or not np.isin(self.ends, np.arange(len(self.places))).all():
            raise ValueError("the movements are out of range")

    @property
    def names(self) -> ndarray:
        return np.array([f"{ascii_uppercase[arm % 26]}{arm // 26 or ''}" for arm in range(len(self.places))], str)


def nearest_points(place: ndarray, way: ndarray, paths: ndarray) -> tuple[ndarray, ndarray]:
    """(n, n_paths): how far each place, going that way, is from each path, and from which of its points.

    All are complex, and in cells.
    """

    def embedded(places: ndarray, ways: ndarray) -> ndarray:
        headings = TURN_CELLS * np.exp(1j * np.angle(ways))
        return as_pairs(np.stack([places - paths[0, 0], headings], -1)).reshape(-1, 4).astype(np.float32)

    asked, points = embedded(place, way), embedded(paths, np.gradient(paths, axis=1))
    squares = (asked @ (-2 * points.T) + (points**2).sum(1)).reshape(len(asked), *paths.shape)
    point = squares.argmin(2)
    least = np.take_along_axis(squares, point[..., None], 2)[..., 0] + (asked**2).sum(1, keepdims=True)
    return np.sqrt(least.clip(0)), point


def learn_arms(gates: ndarray, users: ndarray, counts: ndarray, paths: ndarray, cell: float, north_up: bool) -> Arms:
    """From each way that vehicles went: its entry and exit in `gates`, and its complex path."""
    if not len(gates):
        none = np.zeros(0, int)
        return Arms(np.zeros((0, 2)), none.reshape(0, 2), none, none, np.zeros((0, N_POINTS, 2)), none)
    paths = paths / cell
    (entries, at_entry), (exits, at_exit) = (
        _outer_gates(own, users, counts, way) for own, way in ((gates[:, 0], paths), (gates[:, 1], paths[:, ::-1]))
    )
    # Of the ways between two gates, the commonest whole one stands for all.
    order = np.lexsort((-counts, ~(at_entry & at_exit)))
    pairs, first, which = np.unique(np.column_stack([entries, exits])[order], True, True, axis=0)
    chosen, totals = order[first], np.bincount(which.ravel(), counts[order]).astype(int)
    ends, places = _paired(pairs, users[chosen], totals, paths[chosen])
    offsets = places - places.mean()
    clockwise = np.argsort(np.angle((offsets.conj() if north_up else offsets) * np.exp(-1j * SEAM)))
    ends = np.argsort(clockwise)[ends]
    return Arms(
        as_pairs(cell * places[clockwise]),
        ends,
        users[chosen],
        totals,
        as_pairs(cell * paths[chosen]),
        _lines(paths[chosen]),
    )


def _outer_gates(gates: ndarray, users: ndarray, counts: ndarray, paths: ndarray) -> tuple[ndarray, ndarray]:
    """The gate at which each of `paths` really starts, and whether it was seen from there.

    Where a tracker often finds vehicles, as behind a pole, there seems to be a gate. It lies inside others' paths.
    """
    outer, steps = gates.copy(), paths[:, 1] - paths[:, 0]
    apart, point = nearest_points(paths[:, 0], steps, paths)
    along = point * np.abs(steps)
    lies_on = (apart < ON_PATH) & (along > INSIDE) & (gates[:, None] != gates) & (users[:, None] == users)
    for gate in np.unique(gates):
        own = gates == gate
        if counts[own] @ lies_on[own].any(1) > counts[own].sum() / 2:
            host = (counts[own] @ lies_on[own] * counts).argmax()
            outer[outer == gate] = outer[host]
    return outer, outer == gates


def _paired(gates: ndarray, users: ndarray, counts: ndarray, paths: ndarray) -> tuple[ndarray, ndarray]:
    """Each movement's two arms, and each arm's place. An exit shares its arm with the entry across the road."""
    sides = []
    for own, way in ((gates[:, 0], paths), (gates[:, 1], paths[:, ::-1])):
        index = np.unique(own, return_inverse=True)[1]
        weights = np.eye(index.max() + 1)[index].T * counts
        inward = np.exp(1j * np.angle(weights @ (way[:, END_POINTS] - way[:, 0])))
        sides.append((index, weights @ way[:, 0] / weights.sum(1), inward, users[weights.argmax(1)]))
    (entry, entry_places, entry_inward, entry_users), (exit_, exit_places, exit_inward, exit_users) = sides
    offset = (exit_places - entry_places[:, None]) / entry_inward[:, None]
    faces = ((exit_inward / entry_inward[:, None]).real > ALIKE_COSINE) & (entry_users[:, None] == exit_users)
    apart = np.where(faces & (np.abs(offset.imag) < ROAD_WIDTH), np.abs(offset), np.inf)
    places, arm_of_exit = entry_places.tolist(), np.full(len(exit_places), -1)
    while np.isfinite(apart).any():
        one, other = np.unravel_index(apart.argmin(), apart.shape)
        arm_of_exit[other], places[one] = one, (entry_places[one] + exit_places[other]) / 2
        apart[one], apart[:, other] = np.inf, np.inf
    alone = arm_of_exit < 0
    arm_of_exit[alone] = len(places) + np.arange(alone.sum())
    return np.column_stack([entry, arm_of_exit[exit_]]), np.append(places, exit_places[alone])


def _lines(paths: ndarray) -> ndarray:
    """The middle of the longest stretch on which each path is clearly no other."""
    lines = []
    for index, path in enumerate(paths):
        apart = np.delete(nearest_points(path, np.gradient(path), paths)[0], index, 1).min(1, initial=ON_PATH)
        apart[:END_POINTS] = apart[-END_POINTS:] = -1
        distinct = np.flatnonzero(apart >= DISTINCT_SHARE * apart.max())
        stretch = max(np.split(distinct, np.flatnonzero(np.diff(distinct) > 1) + 1), key=len)
        lines.append(stretch[len(stretch) // 2])
    return np.array(lines)

"""Vehicles from video, with no detector: corners on moving things, followed and grouped."""

import cv2
import numpy as np
from numpy import ndarray
from scipy.spatial import cKDTree

from anom.alarms.camera import Step
from anom.sources.frames import Pyramid
from anom.sources.mask import watched
from anomcore.flow import follow_patches

CELL = 8  # pixels; a moving cell without a corner gets one
LEAST_CHANGE = 5  # grey levels
LEAST_CORNER = 6.0
TRAVEL = 4.0  # pixels that a corner must cover to be on a vehicle, and not on a waving tree
TRIAL_S = 1.5  # for that
NEAR = 11.0  # pixels between neighbouring corners of one vehicle
LONGEST_STAND_S = 600.0  # a parked vehicle becomes scenery
MOST_CORNERS = 1200

# A corner's fields. It was born at START. OFFSET leads from it to its vehicle's centre.
XY, VELOCITY, START, OFFSET = slice(0, 2), slice(2, 4), slice(4, 6), slice(6, 8)
AGE, PATH, STANDING_S, VEHICLE, CONTRAST, N_FIELDS = range(8, 14)


def _length(vectors: ndarray) -> ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _follow(before: Pyramid, after: Pyramid, points: ndarray, guess: ndarray, top: int) -> tuple[ndarray, ndarray]:
    points, shifts = points.astype(np.float32), (guess / (2 << top)).astype(np.float32)
    for level in range(top, -1, -1):
        shifts *= 2
        quality = follow_patches(before[level], after[level], points / np.float32(1 << level), shifts, 6)
    return shifts, quality


def _mismatch(quality: ndarray) -> ndarray:
    return quality[:, 0] / (quality[:, 1] + 20)


class VehicleTracker:
    """A corner on a vehicle is followed whether it moves or not, so a vehicle that stops stays tracked."""

    def __init__(self, size: tuple[int, int], ignored: ndarray | None) -> None:
        self._size = np.array(size)
        self._watched = watched(ignored, (size[0] // CELL, size[1] // CELL)) > 0
        self._corners = np.zeros((0, N_FIELDS))
        self._count = 0
        self._road: ndarray | None = None  # the view without vehicles
        self._tidied_s = -np.inf

    def advance(self, step: Step) -> tuple[ndarray, ndarray]:
        """The number and centre of each vehicle."""
        if step.before is not None:
            self._add_corners(step.before[0], step.after[0])
            self._move(step.before, step.after, step.step_s)
            self._group()
        if step.time_s - self._tidied_s >= 0.5:
            self._tidied_s = step.time_s
            self._update_road(step.after[0])
            self._merge()
        return self._vehicles()

    def _cells(self, points: ndarray) -> tuple[ndarray, ndarray]:
        column, row = (points // CELL).astype(int).T
        return row, column

    def _add_corners(self, before: ndarray, after: ndarray) -> None:
        change = cv2.absdiff(before, after)
        for _ in range(3):
            change = cv2.resize(change, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        wanted = (change >= LEAST_CHANGE) & self._watched
        wanted[self._cells(self._corners[:, XY])] = False
        centres = (np.argwhere(wanted)[: MOST_CORNERS - len(self._corners), ::-1] * CELL + 3.5).astype(np.float32)
        options = (centres[:, None] + np.array([[-2, -2], [2, -2], [-2, 2], [2, 2]], np.float32)).reshape(-1, 2)
        strength = follow_patches(before, before, options, np.zeros_like(options), 0)[:, 2].reshape(-1, 4)
        best = (4 * np.arange(len(strength)) + strength.argmax(1))[strength.max(1) > LEAST_CORNER]
        born = np.zeros((len(best), N_FIELDS))
        born[:, XY] = born[:, START] = options[best]
        self._corners = np.vstack([self._corners, born])

    def _move(self, before: Pyramid, after: Pyramid, step_s: float) -> None:
        corners = self._corners
        # A corner's last velocity is the best guess. Coarse levels help new ones, but see the neighbours too.
        shifts, quality = _follow(before, after, corners[:, XY], corners[:, VELOCITY] * step_s, 0)
        mismatch, contrast = _mismatch(quality), quality[:, 1]
        unsure = np.flatnonzero((mismatch > 0.15) | (corners[:, AGE] == 0))
        second, quality = _follow(before, after, corners[unsure, XY], corners[unsure, VELOCITY] * step_s, 2)
        better = _mismatch(quality) < mismatch[unsure]
        shifts[unsure[better]], mismatch[unsure[better]] = second[better], _mismatch(quality)[better]

        distance = _length(shifts)
        jerk = _length(shifts - corners[:, VELOCITY] * step_s)
        good = (mismatch < 0.6) & ((jerk < 1.0 + 0.4 * distance) | (corners[:, AGE] == 0))
        # A corner that has lost most of its contrast has slid off its vehicle.
        corners[:, CONTRAST] = np.maximum(corners[:, CONTRAST], contrast)
        good &= contrast > 0.2 * corners[:, CONTRAST]
        corners[:, XY] += shifts
        corners[:, VELOCITY] = shifts / step_s
        corners[:, AGE] += step_s
        corners[:, PATH] += distance
        corners[:, STANDING_S] = np.where(distance < 2 * step_s, corners[:, STANDING_S] + step_s, 0)
        # What stops before it has got anywhere is a branch in the wind.
        good &= (corners[:, STANDING_S] < 2) | (_length(corners[:, XY] - corners[:, START]) > 1.5 * TRAVEL)
        on_trial = (corners[:, AGE] < TRIAL_S) & (corners[:, STANDING_S] == 0)
        good &= np.where(corners[:, VEHICLE] > 0, corners[:, STANDING_S] < LONGEST_STAND_S, on_trial)
        good &= ((corners[:, XY] >= 2) & (corners[:, XY] < self._size - 3)).all(1)
        self._corners = corners[good]

    def _group(self) -> None:
        """Drop corners that left their vehicle. Those that have travelled join a neighbour's, or start one."""
        corners = self._corners
        placed = np.flatnonzero(corners[:, VEHICLE])
        _, own, counts = np.unique(corners[placed, VEHICLE], return_inverse=True, return_counts=True)
        centres = corners[placed, XY] + corners[placed, OFFSET]
        stray = _length(centres - _medians(centres, own, counts)[own])
        keep = np.ones(len(corners), bool)
        keep[placed] = stray < 4 + 0.9 * _length(corners[placed, OFFSET])
        corners = self._corners = corners[keep]

        travelled = _length(corners[:, XY] - corners[:, START])
        ready = (corners[:, VEHICLE] == 0) & (travelled > np.maximum(TRAVEL, 0.85 * corners[:, PATH]))
        ready = np.flatnonzero(ready & (corners[:, AGE] > 0.25))
        if not len(ready):
            return
        place, velocity = (corners[:, part].copy().view(complex)[:, 0] for part in (XY, VELOCITY))
        apart = np.abs(place[ready, None] - place)
        apart[np.abs(velocity[ready, None] - velocity) > 2 + 0.2 * np.abs(velocity[ready, None])] = np.inf
        for row, corner in enumerate(ready):
            distances = np.where(corners[:, VEHICLE] > 0, apart[row], np.inf)
            neighbour = corners[distances.argmin()]
            offset = neighbour[XY] + neighbour[OFFSET] - corners[corner, XY]
            if distances.min() < NEAR and np.hypot(*offset) < 4 * NEAR:
                corners[corner, VEHICLE], corners[corner, OFFSET] = neighbour[VEHICLE], offset
            else:
                self._count = self._count % (2**31 - 1) + 1
                corners[corner, VEHICLE] = self._count

    def _merge(self) -> None:
        """Groups whose corners mingle and move alike are one vehicle, which keeps the oldest number."""
        corners = self._corners
        moving = np.flatnonzero((corners[:, VEHICLE] > 0) & (_length(corners[:, VELOCITY]) > 8))
        first, second = moving[cKDTree(corners[moving, XY]).query_pairs(NEAR / 2, output_type="ndarray").T]
        velocity = corners[first, VELOCITY]
        alike = _length(velocity - corners[second, VELOCITY]) < 0.1 * _length(velocity)
        alike &= corners[first, VEHICLE] != corners[second, VEHICLE]
        for pair in zip(first[alike], second[alike], strict=True):
            older, younger = sorted(corners[list(pair)], key=lambda corner: corner[VEHICLE])
            centre = older[XY] + older[OFFSET]
            if older[VEHICLE] != younger[VEHICLE] and np.hypot(*centre - younger[XY] - younger[OFFSET]) < 3 * NEAR:
                members = corners[:, VEHICLE] == younger[VEHICLE]
                corners[members, VEHICLE], corners[members, OFFSET] = older[VEHICLE], centre - corners[members, XY]

    def _update_road(self, grey: ndarray) -> None:
        """Learn the empty road, and drop standing corners that lie on it: they slid off their vehicles."""
        if self._road is None:
            self._road = grey.astype(np.float32)
        covered = np.zeros(self._watched.shape, np.uint8)
        covered[self._cells(self._corners[self._corners[:, VEHICLE] > 0, XY])] = 1
        free = cv2.resize(1 - cv2.dilate(covered, None), grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
        cv2.accumulateWeighted(grey, self._road, 0.15, free)
        standing = np.flatnonzero(self._corners[:, STANDING_S] > 0)
        points = self._corners[standing, XY].astype(np.float32)
        quality = follow_patches(grey, cv2.convertScaleAbs(self._road), points, np.zeros_like(points), 1)
        self._corners = np.delete(self._corners, standing[_mismatch(quality) < 0.5], 0)

    def _vehicles(self) -> tuple[ndarray, ndarray]:
        corners = self._corners
        placed = np.flatnonzero(corners[:, VEHICLE])
        numbers, own, counts = np.unique(corners[placed, VEHICLE], return_inverse=True, return_counts=True)
        centres = _medians(corners[placed, XY] + corners[placed, OFFSET], own, counts)
        # The centre drifts to the middle of the corners, no faster than a fraction of the vehicle's own motion.
        pull = _medians(corners[placed, XY], own, counts) - centres
        limit = 0.015 * _medians(_length(corners[placed, VELOCITY])[:, None], own, counts)
        corners[placed, OFFSET] += (pull * np.minimum(1, limit / (_length(pull)[:, None] + 1e-9)))[own]
        return numbers.astype(int), centres


def _medians(values: ndarray, groups: ndarray, counts: ndarray) -> ndarray:
    """The median of each column within each group."""
    spacing = 1e5  # more than any value, so that one sort orders by group and then by value
    ordered = np.sort(values + spacing * groups[:, None], 0)
    starts = np.cumsum(counts) - counts
    return (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2 - spacing * np.arange(len(counts))[
        :, None
    ]

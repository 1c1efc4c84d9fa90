"""Where a window's cuboids lie: a box (t0, y0, x0, t1, y1, x1) around each blob of force (Section 2, Eqs. 4-5)."""

import numpy as np
from numpy import ndarray

from anomcore.areas import grow_cuboids
from anomcore.maxima import triplane_maxima

LEAST_FORCE = 0.3  # cells a second squared
EDGE_SHARE = 0.6  # of a peak's force, where its blob ends
PROJECTED_DILUTION = 10  # times by which a projection's mean weakens a blob
PEAK_SLACK = 3  # cells and frames; it gives about as many cuboids a clip as the paper's threshold implies
FIXED_SIZE, N_FIXED = np.array([10, 5, 5]), 30  # the baseline of Mehran, Oyama and Shah


def sliced_boxes(volume: ndarray) -> ndarray:
    """The three planes are the slices through each point, so blobs that lie behind each other stay apart."""
    return grow_cuboids(volume, triplane_maxima(volume, LEAST_FORCE), EDGE_SHARE)


def projected_boxes(volume: ndarray) -> ndarray:
    """As published: maxima of the three whole-clip projections that agree (Eq. 4), and their areas' overlap (Eq. 5).

    Each projection adds other blobs to a blob and shifts its peak, so the three agree only within PEAK_SLACK.
    """
    (xoy, xoy_areas), (xot, xot_areas), (yot, yot_areas) = (projected_areas(volume, axis) for axis in range(3))

    def agree(first: ndarray, second: ndarray, axis: int) -> ndarray:
        return np.abs(first[:, None, axis] - second[:, axis]) <= PEAK_SLACK

    in_xoy, in_xot = np.nonzero(agree(xoy, xot, axis=2))
    pair, in_yot = np.nonzero(agree(xoy, yot, axis=1)[in_xoy] & agree(xot, yot, axis=0)[in_xot])
    areas = np.stack([xoy_areas[in_xoy[pair]], xot_areas[in_xot[pair]], yot_areas[in_yot]])
    starts, ends = areas[..., :3].max(0), areas[..., 3:].min(0)
    return np.hstack([starts, ends])[(ends > starts).all(1)]


def projected_areas(volume: ndarray, axis: int) -> tuple[ndarray, ndarray]:
    """The maxima (t, y, x) of the projection along `axis`, and each one's area, drawn out through the whole clip."""
    plane = volume.mean(axis, keepdims=True)
    peaks = triplane_maxima(plane, LEAST_FORCE / PROJECTED_DILUTION)
    areas = grow_cuboids(plane, peaks, 0.0)
    areas[:, 3 + axis] = volume.shape[axis]
    return peaks, areas


def random_boxes(volume: ndarray, random: np.random.Generator) -> ndarray:
    size = np.minimum(FIXED_SIZE, volume.shape)
    corners = random.integers(0, np.subtract(volume.shape, size) + 1, (N_FIXED, 3))
    return np.hstack([corners, corners + size]).astype(np.int32)

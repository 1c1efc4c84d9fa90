"""Each crowd kernel against a slow oracle, a planted truth, and degenerate input."""

import cv2
import numpy as np
import pytest
from scipy import ndimage, stats
from scipy.spatial.distance import cdist

from anom.crowd.boxes import projected_areas, projected_boxes, sliced_boxes
from anom.crowd.codebook import nearest
from anomcore.advection import advect
from anomcore.areas import grow_cuboids
from anomcore.contents import box_sums, box_values
from anomcore.maxima import triplane_maxima
from anomcore.resampling import resample
from anomcore.splatting import Splatter

F32 = np.float32


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, F32)


def blobs(shape, centres, sigma):
    grid = np.indices(shape)
    return sum(np.exp(-sum((g - c) ** 2 for g, c in zip(grid, at, strict=True)) / 2 / sigma**2) for at in centres)


def test_force_follows_equations_1_and_2():
    flow, particles = noise(6, 7, 3) + F32(0.1), noise(6, 7, 7, seed=1) * F32(0.4) + F32(0.05)
    cell, step_s, tau, panic = 4, 0.1, 0.5, 0.3
    own = flow[..., :2] / cell / step_s
    total = ndimage.uniform_filter(own * flow[..., 2:], (3, 3, 1), mode="constant")
    mean = (2 * total / ndimage.uniform_filter(flow[..., 2:], (3, 3, 1), mode="constant") + particles[..., 2:4]) / 3
    desired = (1 - panic) * own + panic * mean
    expected = np.linalg.norm((desired - mean) / tau - (mean - particles[..., 2:4]) / step_s, axis=2)
    _, forces, _ = advect(particles, flow, cell, step_s, tau, panic, 0.2)
    np.testing.assert_allclose(forces[:, 2], expected.ravel(), rtol=1e-3, atol=1e-4)


def test_steady_flow_carries_particles_without_force_and_reseeds_behind_them():
    flow, particles = np.tile(F32([4, 0, 1]), (3, 9, 1)), np.zeros((3, 9, 7), F32)
    for _ in range(4):
        particles, forces, motion = advect(particles, flow, 4, 0.1, 0.5, 0, 0.2)
    np.testing.assert_allclose(particles[1, :, 6], np.minimum(np.arange(9), 4) * 0.1, atol=1e-6)
    assert len(forces) == 27
    assert forces[:, 2].max() < 1e-3
    np.testing.assert_allclose(motion[..., 0] / motion[..., 2], 10, rtol=1e-5)


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (4, 5)])
def test_still_flow_has_no_particles(shape):
    moved, forces, _ = advect(np.ones((*shape, 7), F32), np.zeros((*shape, 3), F32), 4, 0.1, 0.5, 0, 0.2)
    assert not moved.any()
    assert not len(forces)


@pytest.mark.parametrize(("shape", "n"), [((12, 15), 40), ((1, 1), 3), ((5, 5), 0)])
def test_splatting_is_a_sum_of_gaussians(shape, n):
    particles = noise(n, 3) * F32([shape[1] - 1, shape[0] - 1, 2])
    grid = np.dstack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0])))
    expected = sum((f * stats.multivariate_normal((x, y), 1.0).pdf(grid) for x, y, f in particles), np.zeros(shape))
    np.testing.assert_allclose(Splatter(shape, 1.0).splat(particles), expected, atol=0.01)


def test_a_splat_keeps_its_mass_and_place():
    plane = Splatter((20, 20), 1.0).splat(F32([[7.25, 11.5, 3], [np.nan, 1, 1], [-9, 4, 1]]))
    assert plane.sum() == pytest.approx(3, rel=0.01)
    assert ndimage.center_of_mass(plane) == pytest.approx((11.5, 7.25), abs=0.01)


@pytest.mark.parametrize("shape", [(7, 12, 13), (1, 1, 1), (1, 2, 9), (8, 1, 9), (8, 9, 1)])
def test_maxima_match_a_maximum_filter(shape):
    volume = noise(*shape)
    tops = [
        volume == ndimage.maximum_filter(volume, size, mode="nearest") for size in [(1, 3, 3), (3, 1, 3), (3, 3, 1)]
    ]
    np.testing.assert_array_equal(triplane_maxima(volume, 0.2), np.argwhere(np.all(tops, 0) & (volume > 0.2)))


def test_a_plateau_has_one_maximum_and_a_floor_has_none():
    volume = np.zeros((5, 8, 8), F32)
    assert not len(triplane_maxima(volume, 0.0))
    assert not len(triplane_maxima(volume[:0], 0.0))
    volume[1:4, 2:5, 3:6] = 1
    peaks = triplane_maxima(volume, 0.0)
    assert peaks.tolist() == [[1, 2, 3]]
    assert grow_cuboids(volume, peaks, 0.1).tolist() == [[1, 2, 3, 2, 3, 4]]


def test_areas_match_the_papers_loops():
    volume = ndimage.gaussian_filter(noise(9, 14, 16), 1)
    peaks = np.argwhere(noise(9, 14, 16, seed=1) > 0.97).astype(np.int32, order="C")
    for peak, box in zip(peaks, grow_cuboids(volume, peaks, 0.0), strict=True):
        for axis in range(3):
            line = volume[tuple(slice(None) if a == axis else peak[a] for a in range(3))]
            first = last = peak[axis]
            while first > 0 and line[first - 1] < line[first]:
                first -= 1
            while last + 1 < len(line) and line[last + 1] < line[last]:
                last += 1
            assert (box[axis], box[3 + axis]) == (first, last + 1)


def test_a_blob_whose_projections_disagree_a_little_has_a_cuboid():
    shape = 30, 40, 40
    # Seen from the side, the second blob hides behind the first and draws its peak two frames on.
    volume = (50 * (blobs(shape, [(8, 10, 10)], 2.5) + blobs(shape, [(12, 30, 10)], 2.5))).astype(F32)
    assert projected_areas(volume, 1)[0].tolist() == [[10, 0, 10]]
    first, second = projected_boxes(volume)
    assert ((first[:3] <= (8, 10, 10)) & (first[3:] > (8, 10, 10))).all()
    assert ((second[:3] <= (12, 30, 10)) & (second[3:] > (12, 30, 10))).all()
    assert first[4] <= second[1] + 1
    assert projected_boxes(0 * volume).shape == (0, 6)


def test_planted_blobs_each_get_a_cuboid_of_their_own_size():
    volume = 5 * (blobs((20, 40, 40), [(5, 8, 8), (14, 8, 30)], 1.5) + blobs((20, 40, 40), [(10, 28, 20)], 3.5))
    boxes = sliced_boxes(volume.astype(F32))
    assert ((boxes[:, :3] + boxes[:, 3:]) // 2).tolist() == [[5, 8, 8], [10, 28, 20], [14, 8, 30]]
    assert (boxes[:, 5] - boxes[:, 2]).tolist() == [3, 7, 3]


def test_contents_match_slicing():
    motion, boxes = noise(4, 6, 7, 4), np.int32([[0, 1, 2, 3, 4, 7], [3, 5, 6, 4, 6, 7]])
    volume = motion[..., 0].copy()
    np.testing.assert_allclose(box_sums(motion, boxes)[0], motion[:3, 1:4, 2:].sum((0, 1, 2)), rtol=1e-5)
    values, lengths = box_values(volume, boxes, False)
    assert values.tolist() == [*volume[:3, 1:4, 2:].ravel(), volume[3, 5, 6]]
    assert lengths.tolist() == [45, 1]
    assert box_values(volume, boxes[:1], True)[0].tolist() == [*volume[:3, 2, 4], *volume[1, 1:4, 4], *volume[1, 2, 2:]]
    assert box_sums(motion, boxes[:0]).shape == (0, 4)


@pytest.mark.parametrize(("old", "new"), [(9, 20), (20, 9), (7, 7), (1, 4), (5, 1)])
def test_resampling_is_a_catmull_rom_spline(old, new):
    from scipy.interpolate import CubicHermiteSpline

    values = noise(old + 3)
    padded = np.pad(values[3:], 3, "edge")
    spline = CubicHermiteSpline(np.arange(-3, old + 3), padded, np.gradient(padded))
    expected = spline((np.arange(new) + 0.5) * old / new - 0.5)
    np.testing.assert_allclose(resample(values, np.array([3]), np.array([old]), new)[0], expected, atol=1e-5)


def test_resampling_keeps_a_plateau_and_a_ramp():
    values = F32([*[2] * 5, *range(10)])
    flat, ramp = resample(values, np.array([0, 5]), np.array([5, 10]), 20)
    np.testing.assert_allclose(flat, 2, rtol=1e-6)
    np.testing.assert_allclose(ramp[4:-4], cv2.resize(values[None, 5:], (20, 1))[0, 4:-4], atol=1e-5)
    assert resample(values, np.zeros(0, int), np.zeros(0, int), 3).shape == (0, 3)


def test_nearest_codeword():
    vectors, codewords = noise(50, 9), noise(13, 9, seed=1)
    np.testing.assert_array_equal(nearest(vectors, codewords), cdist(vectors, codewords).argmin(1))
    assert nearest(codewords[[4]], codewords[[4, 4]]).tolist() == [0]

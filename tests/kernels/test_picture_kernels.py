"""The picture stage's kernels, against OpenCV, NumPy or a planted truth."""

import cv2
import numpy as np
import pytest

from anom.picture.bodies import LIMITS, change_between
from anom.picture.patches import search
from anomcore.bodies import changed_cells, find_bodies
from anomcore.pose import fit_pose
from anomcore.scaling import Scaler


def texture(seed, shape=(96, 128), sigma=1.2):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), sigma)
    return np.clip(100 + 25 * noise / noise.std(), 0, 255).astype(np.uint8)


@pytest.mark.parametrize("old", [(208, 320), (33, 32), (701, 512), (176, 256), (100, 499)])
def test_scaling_is_opencvs(old):
    grey = np.random.default_rng(0).integers(0, 256, (old[0], old[1] + 9), np.uint8)[:, : old[1]]
    difference = Scaler(old[1], (256, 176)).scaled(grey) - cv2.resize(grey, (256, 176)).astype(int)
    assert np.abs(difference).max() <= 3
    assert abs(difference.mean()) < 0.2


def test_changed_cells_are_the_mean_differences_above_the_noise():
    before, after = texture(0), texture(0) + np.uint8(5)
    after[:40] = texture(1)[:40]
    means = np.floor(cv2.absdiff(before, after).reshape(24, 4, 32, 4).mean((1, 3)) + 0.5)
    np.testing.assert_array_equal(changed_cells(before, after, 3, 7, 1.5), means * (means > 1.5 * 5 + 1))


def test_a_pose_is_found_to_a_twentieth_of_a_pixel_past_a_lorry_and_a_caption():
    scene, (x, y, zoom, roll) = texture(0, sigma=2), (0.7, -1.2, 0.2, -0.4)
    linear = np.eye(2) + np.array([[zoom, -roll], [roll, zoom]]) / 64
    matrix = np.column_stack([linear, (x, y) + (np.eye(2) - linear) @ (63.5, 47.5)])
    frame = cv2.warpAffine(scene, matrix, (128, 96), flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)
    frame[40:, :70], frame[:14] = texture(1)[40:, :70], scene[:14]
    probes, pose = np.float32(np.mgrid[8:124:11, 8:92:11].reshape(2, -1).T), np.zeros(4)
    assert 0.4 < fit_pose(scene, frame, probes, pose, 6) / len(probes) < 0.7
    assert pose == pytest.approx((x, y, zoom, roll), abs=0.05)


def test_a_body_is_told_from_light_and_from_a_blur():
    scene, (down, across) = texture(0), np.indices((96, 128))
    after = (scene * (1 + 0.6 * np.exp(-((across - 20) ** 2 + (down - 48) ** 2) / 300))).clip(0, 255)
    after += (255 - after) * 0.9 * np.exp(-((((across - 64) ** 2 + (down - 48) ** 2) / 110) ** 2))
    after = after.astype(np.uint8)
    after[32:64, 96:112] = texture(1, sigma=0.8)[32:64, 96:112]
    moving, leaving, blurs, n_blurs, n_lit = find_bodies(scene, after, scene, change_between(scene, after), LIMITS)
    assert moving[8:16, 24:28].all()
    assert not (moving[:, :11].any() or leaving.any())
    assert n_blurs == blurs[:, 12:20].sum() > 8
    assert n_lit > 40


def test_the_search_finds_a_far_shift_and_the_nearer_of_two_twins():
    before, points = texture(0), np.float32([[40, 40], [70, 52]])
    after = np.roll(before, (-13, 17), (0, 1))
    np.testing.assert_array_equal(search(before, after, points, 20, toll=1), [[17, -13]] * 2)
    after[32:48, 26:42] = before[32:48, 32:48]
    np.testing.assert_array_equal(search(before, after, points[:1], 20, toll=1), [[-6, 0]])
    np.testing.assert_array_equal(search(before, after, points[:1], 20, toll=1, guesses=(15, -10)), [[17, -13]])

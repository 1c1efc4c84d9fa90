import cv2
import numpy as np
import pytest

from anom.crowd.flow import near_flow
from anom.picture.bodies import change_between
from anom.sources.video.frames import build_pyramid
from anomcore.flow import follow_patches


def picture(dx=0.0, dy=0.0):
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 260, (96, 128)), (0, 0), 2) + 120
    moved = cv2.warpAffine(texture, np.array([[1, 0, dx], [0, 1.0, dy]]), (128, 96), borderMode=cv2.BORDER_REFLECT)
    return moved.clip(0, 235).astype(np.uint8)


POINTS = np.random.default_rng(1).uniform(20, 76, (37, 2)).astype(np.float32)


def test_patches_agree_with_opencv_and_ignore_brightness():
    before, after, shifts = picture(), picture(1.25, -0.75), np.zeros_like(POINTS)
    follow_patches(before, after + 20, POINTS, shifts, 10)
    expected = cv2.calcOpticalFlowPyrLK(before, after, POINTS, None, winSize=(9, 9), maxLevel=0)[0] - POINTS
    assert np.median(np.abs(shifts - expected)) < 0.05
    assert np.median(shifts, 0) == pytest.approx((1.25, -0.75), abs=0.05)


def test_texture_matches_numpy():
    grey = picture()
    gy, gx = (slope[37:45, 17:25].ravel() for slope in np.gradient(grey.astype(float)))
    eigenvalues = np.linalg.eigvalsh(np.cov(gx, gy, bias=True))
    quality = follow_patches(grey, grey, np.float32([[20.5, 40.5]]), np.zeros((1, 2), np.float32), 1)[0]
    np.testing.assert_allclose(quality, [0, eigenvalues.sum(), eigenvalues[0]], rtol=1e-3, atol=1e-3)


def test_large_motion_is_found_only_where_something_moves():
    before, after = picture(), picture()
    after[:, :64] = picture(7, 3)[:, :64]
    flow = near_flow(
        build_pyramid(before), build_pyramid(after), 255 * (change_between(before, after) > 0).view(np.uint8)
    )
    assert np.median(flow[3:-3, 3:11, :2], (0, 1)) == pytest.approx((7, 3), abs=0.1)
    assert not flow[:, 16:].any()


@pytest.mark.parametrize("size", [1, 40])
def test_a_flat_picture_leaves_the_guess_alone(size):
    flat, shifts = np.full((size, size), 90, np.uint8), np.ones_like(POINTS)
    follow_patches(flat, flat, POINTS, shifts, 5)
    assert (shifts == 1).all()

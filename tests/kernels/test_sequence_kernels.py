import itertools

import numpy as np
import pytest

from anomcore.chains import trailing_sums, trails
from anomcore.following import carry_sums, link_cuboids
from anomcore.markov import forward
from anomcore.spots import worst_spots


def test_the_forward_pass_matches_a_sum_over_paths():
    random = np.random.default_rng(0)
    start, moves, likelihoods = random.dirichlet([1] * 3), random.dirichlet([1] * 3, 3), random.random((4, 3))
    ends = np.zeros(3)
    for path in itertools.product(range(3), repeat=5):
        ends[path[-1]] += start[path[0]] * moves[path[:-1], path[1:]].prod() * likelihoods[range(4), path[1:]].prod()
    np.testing.assert_allclose(forward(start, moves, likelihoods)[-1], ends / ends.sum())
    assert forward(start, moves, likelihoods[:0]).shape == (0, 3)


def test_chains_are_followed_across_a_link_and_no_further_than_the_span():
    previous, times, items = np.int32([-1, 0, -1, 1, 3]), np.array([0.0, 1, 1, 2, 3]), np.int32([4, 2])
    assert trails(previous, times, items, 2.5, 4).tolist() == [[4, 3, 1, -1], [2, -1, -1, -1]]
    assert trailing_sums(previous, times, items, 10.0 ** np.arange(5), 2.5).tolist() == [11010, 100]
    with pytest.raises(ValueError, match="earlier"):
        trails(np.int32([1, 0]), np.zeros(2), np.int32([0]), 1, 3)


def test_spots_stand_apart():
    places = np.array([[0, 0], [50, 0], [4, 0], [5, 0], [90, 0], [8, 0.0]])
    found = worst_spots(np.array([0, 2, 5, 6, 6]), places, np.array([3, 9, 6, 5, 9, 6.0]), 3, 10)
    assert found.tolist() == [[1, 0, -1], [4, 2, -1], [5, -1, -1], [-1, -1, -1]]


def test_two_who_cross_keep_their_own_trails_across_a_gap_but_not_into_another_file():
    times = [0, 0.2, 0.4, 0.8, 1.0, 0.9]
    cuboids = np.array([[t, 10 + way * 5 * (t - 0.4), 9, way * 5, 0, 7, 1] for t in times for way in (1, -1)])
    assert link_cuboids(cuboids, 0, 0.65).tolist() == [-1, -1, 0, 1, 2, 3, 4, 5, 6, 7, -1, -1]
    assert link_cuboids(cuboids, 6, 0.3).tolist() == [-1, -1, 6, 7, -1, -1]


def test_sums_are_carried_along_links_and_fade():
    sums = np.array([[8.0], [1], [1], [1]])
    carry_sums(sums, np.int32([0, -1, 1]), np.array([0.5, 0.5, 0.1]))
    assert sums.ravel().tolist() == [8, 5, 1, 1.5]

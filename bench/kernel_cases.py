"""Each kernel on a small and a large input, with its best NumPy, SciPy or OpenCV equivalent."""

import cv2
import numpy as np
from scipy import ndimage

from anom.picture.bodies import LIMITS
from anomcore.advection import advect
from anomcore.areas import grow_cuboids
from anomcore.background import learn_background
from anomcore.bodies import changed_cells, find_bodies
from anomcore.chains import trailing_sums
from anomcore.contents import box_sums
from anomcore.figures import measure_figures
from anomcore.flow import follow_patches
from anomcore.following import link_cuboids
from anomcore.leaps import SCENE_SIZE, TRAIL_SIZE, follow_ids
from anomcore.likelihood import fold_in, log_likelihood
from anomcore.markov import forward
from anomcore.maxima import triplane_maxima
from anomcore.pose import fit_pose
from anomcore.resampling import resample
from anomcore.scaling import Scaler
from anomcore.search import search_patches
from anomcore.splatting import Splatter
from anomcore.spots import worst_spots
from anomcore.things import measure_things

SIZES = {"small": 1, "large": 4}  # small is one window at the analysis size
F32 = np.float32
random = np.random.default_rng(0)


def blobs(size):
    volume = ndimage.gaussian_filter(random.random((4 * size, 44 * size, 64 * size), F32), 1.5)
    return np.maximum(volume - np.quantile(volume, 0.8), 0).astype(F32)


def advection(size):
    flow = random.random((44 * size, 64 * size, 3), F32) * (blobs(size)[0, ..., None] > 0)
    particles = random.random((*flow.shape[:2], 7), F32)

    def peer():
        sums = cv2.boxFilter(np.dstack([flow[..., :2] * flow[..., 2:], flow[..., 2]]), -1, (3, 3), normalize=False)
        rows, columns = np.nonzero(flow[..., 2])
        old, near = particles[rows, columns], sums[rows, columns]
        mean = near[:, :2] / near[:, 2:] * 2.5
        old[:, 4:6] += 0.5 * (mean - old[:, 4:6])
        speed = (2 * mean + old[:, 2:4]) / 3
        force = np.hypot(*((flow[rows, columns, :2] * 2.5 - speed) / 0.5 - (speed - old[:, 2:4]) / 0.1).T)
        x, y = np.rint(np.c_[columns, rows] + old[:, :2] + speed * 0.1).astype(int).T
        moved, order = np.zeros_like(particles), np.argsort(old[:, 6])
        moved[y.clip(0, len(flow) - 1)[order], x.clip(0, flow.shape[1] - 1)[order]] = old[order]
        return moved, force

    return lambda: advect(particles, flow, 4, 0.1, 0.5, 0, 0.2), peer


def splatting(size):
    shape = 44 * size, 64 * size
    points, splatter = (
        random.random((400 * size**2, 3), F32) * F32([shape[1] - 1, shape[0] - 1, 1]),
        Splatter(shape, 1.25),
    )

    def peer():
        (x, y), (fx, fy) = points[:, :2].astype(int).T, (points[:, :2] % 1).T
        cells = (y * shape[1] + x)[None] + np.array([[0], [1], [shape[1]], [shape[1] + 1]])
        weights = points[:, 2] * np.array([(1 - fx) * (1 - fy), fx * (1 - fy), (1 - fx) * fy, fx * fy])
        return cv2.GaussianBlur(np.bincount(cells.ravel(), weights.ravel(), np.prod(shape)).reshape(shape), (9, 9), 1.2)

    return lambda: splatter.splat(points), peer


def maxima(size):
    volume = blobs(size)

    def peer():
        t, y, x = np.nonzero([(plane == cv2.dilate(plane, None)) & (plane > 0) for plane in volume])
        padded = np.pad(volume, 1)
        around = np.array([(dt, dy, dx) for dt in (0, 2) for dy, dx in ((1, 0), (1, 1), (1, 2), (0, 1), (2, 1))]).T[
            ..., None
        ]
        return np.c_[t, y, x][volume[t, y, x] >= padded[t + around[0], y + around[1], x + around[2]].max(0)]

    return lambda: triplane_maxima(volume, 0), peer


def areas(size):
    volume = blobs(size)
    peaks = triplane_maxima(volume, 0)

    def peer():
        steps = np.vstack([-np.eye(3, dtype=int), np.eye(3, dtype=int)])[:, None] * np.arange(12)[:, None]
        at = np.clip(peaks[:, None, None] + steps, 0, np.array(volume.shape) - 1)
        return (np.diff(volume[at[..., 0], at[..., 1], at[..., 2]]) < 0).argmin(2)

    return lambda: grow_cuboids(volume, peaks, 0), peer


def contents(size):
    volume = blobs(size)
    boxes = grow_cuboids(volume, triplane_maxima(volume, 0), 0.6)
    motion = np.stack([volume] * 4, -1)
    return lambda: box_sums(motion, boxes), lambda: [
        motion[a:d, b:e, c:f].sum((0, 1, 2)) for a, b, c, d, e, f in boxes.tolist()
    ]


def resampling(size):
    lengths = random.integers(8, 24, 100 * size**3)
    starts, values = np.cumsum(lengths) - lengths, random.random(lengths.sum(), F32)

    def peer():
        runs = (values[starts[lengths == n, None] + np.arange(n)] for n in np.unique(lengths))
        return [cv2.resize(alike, (14, len(alike)), interpolation=cv2.INTER_CUBIC) for alike in runs]

    return lambda: resample(values, starts, lengths, 14), peer


def flow(size):
    before = cv2.GaussianBlur(random.integers(0, 255, (176 * size, 256 * size), np.uint8), (0, 0), 1.5)
    after, points = np.roll(before, 1, 1), random.uniform(10, 166 * size, (400 * size**2, 2)).astype(F32)
    settings = {"winSize": (8, 8), "maxLevel": 0, "criteria": (3, 6, 0.05)}
    return (
        lambda: follow_patches(before, after, points, np.zeros_like(points), 6),
        lambda: cv2.calcOpticalFlowPyrLK(before, after, points, None, **settings),
    )


def _documents(size):
    words = random.integers(256, size=(20 * size**3, 20), dtype=np.int32)
    return words, np.arange(len(words) + 1) * 20, random.dirichlet(np.ones(256), 4).T.copy(), np.full(4, 0.3)


def folding(size):
    words, offsets, topics, alpha = _documents(size)

    def peer():
        chances, shares = topics[words], np.zeros((*words.shape, 4))
        for _ in range(3):
            shares = (alpha + shares.sum(1, keepdims=True) - shares) * chances
            shares /= shares.sum(2, keepdims=True)
        return shares.sum(1)

    return lambda: fold_in(words.ravel(), offsets, topics, alpha, 3), peer


def likelihood(size):
    words, offsets, topics, alpha = _documents(size)

    def peer():
        counts, total, docs = np.tile(alpha, (len(words), 32, 1)), 0, np.arange(len(words))[:, None]
        for column in words.T:
            reached = (counts * topics[column, None]).reshape(len(words), -1).cumsum(1)
            total += np.log(reached[:, -1])
            targets = docs + (np.arange(32) + random.random((len(words), 32))) / 32
            drawn = np.searchsorted((reached / reached[:, -1:] + docs).ravel(), targets)
            counts = counts.reshape(-1, 4)[drawn // 4] + np.eye(4)[drawn % 4]
        return total

    return lambda: log_likelihood(words.ravel(), offsets, topics, alpha, 32, 0), peer


def markov(size):
    moves, likelihoods = random.dirichlet(np.ones(16), 16), random.random((200 * size**3, 16))

    def peer():
        beliefs = [moves[0]]
        for row in likelihoods:
            belief = beliefs[-1] @ moves * row
            beliefs.append(belief / belief.sum())
        return beliefs

    return lambda: forward(moves[0], moves, likelihoods), peer


def chains(size):
    n = 3000 * size**3
    previous, times, values = np.arange(-1, n - 1, dtype=np.int32), np.arange(n) / 5, random.random(n)
    items = np.arange(0, n, 5, dtype=np.int32)

    def peer():
        at, total, since = items, np.zeros(len(items)), times[items] - 3
        while (inside := (at >= 0) & (times[at] > since)).any():
            total += values[at] * inside
            at = np.where(inside, previous[at], -1)
        return total

    return lambda: trailing_sums(previous, times, items, values, 3), peer


def leaps(size):
    n = 3000 * size**4
    time_s, ids = np.arange(n) // 20 / 10, (np.arange(n) // 2000 * 20 + np.arange(n) % 20).astype(np.int32)
    x, y, placeholder = 30 * time_s + random.random(n), ids % 20 * 9.0, np.zeros(n, np.uint8)

    def peer():
        """Only the test of each step, with no memory of the rows that fail it."""
        order = np.argsort(ids, kind="stable")
        step, step_s = np.diff(x[order] + 1j * y[order]), np.diff(time_s[order]).clip(1e-3)
        miss = np.minimum(np.abs(step[1:]), np.abs(step[1:] - (step / step_s)[:-1] * step_s[1:]))
        return np.cumsum(miss > np.quantile(np.abs(step) / step_s, 0.9) * (0.1 + step_s[:-1] / 2))

    def kernel():
        return follow_ids(
            time_s, x, y, ids, placeholder, 120, np.zeros((ids[-1] + 1, TRAIL_SIZE)), np.zeros(SCENE_SIZE)
        )

    return kernel, peer


def spots(size):
    n_windows, per_window = 10 * size**3, 30
    places, values = random.uniform(0, 64, (n_windows, per_window, 2)), random.random((n_windows, per_window))
    offsets, windows = np.arange(n_windows + 1) * per_window, np.arange(n_windows)

    def peer():
        left, found = values.copy(), []
        for _ in range(3):
            found.append(left.argmax(1))
            left[np.linalg.norm(places - places[windows, found[-1], None], axis=2) <= 13] = -np.inf
        return found

    return lambda: worst_spots(offsets, places.reshape(-1, 2), values.ravel(), 3, 13), peer


def following(size):
    n_windows, per_window = 10 * size**2, 20
    cuboids = random.uniform(1, 40, (n_windows, per_window, 7))
    cuboids[..., 0] = 0.2 * np.arange(n_windows)[:, None]

    def peer():
        costs = []
        for lag in (1, 2, 3):
            new, old = cuboids[3:, :, None], cuboids[3 - lag : -lag, None]
            missed = (((new[..., 1:3] - 0.2 * lag * new[..., 3:5] - old[..., 1:3]) / new[..., 5:6]) ** 2).sum(-1)
            speeds = (new[..., 3:5] ** 2).sum(-1) + (old[..., 3:5] ** 2).sum(-1)
            costs.append(missed + ((new[..., 3:5] - old[..., 3:5]) ** 2).sum(-1) / speeds)
        return np.concatenate(costs, 2).argmin(2)

    return lambda: link_cuboids(cuboids.reshape(-1, 7), 3 * per_window, 0.65), peer


def _labelled(size):
    frame = pictures(size)[0]
    n_labels, labels = cv2.connectedComponents(
        np.uint8(cv2.blur(frame, (9, 21)) > np.quantile(cv2.blur(frame, (9, 21)), 0.9)), ltype=cv2.CV_16U
    )
    return frame, n_labels, labels


def figures(size):
    frame, n_labels, labels = _labelled(size)
    boxes = np.int32([[x.start, y.start, x.stop, y.stop] for y, x in ndimage.find_objects(labels)])

    def peer():
        edges = [np.abs(cv2.Sobel(frame, cv2.CV_16S, *way, ksize=1)) for way in ((1, 0), (0, 1))]
        inside, starts = np.flatnonzero(labels), np.diff(labels, axis=1, prepend=0) > 0
        sums = [np.bincount(labels.take(inside), own.take(inside)) for own in (*edges, starts, frame)]
        return ndimage.find_objects(labels), sums

    return lambda: measure_figures(labels, n_labels, boxes, frame, frame), peer


def things(size):
    frame, n_labels, labels = _labelled(size)

    def peer():
        y, x = np.nonzero(labels)
        edges = [cv2.Sobel(frame, cv2.CV_32F, *way, ksize=1)[y, x] for way in ((1, 0), (0, 1)) * 2]
        rim = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, None)[y, x] > 0
        values = (
            x,
            y,
            x * x,
            x * y,
            y * y,
            *[frame[y, x]] * 4,
            *(own * rim for own in edges),
            *(own**2 for own in edges),
        )
        return ndimage.find_objects(labels), [np.bincount(labels[y, x], own) for own in values]

    return lambda: measure_things(labels, n_labels, frame, frame, frame, 12), peer


def pictures(size):
    """A scene, and two frames of it in which a sixth has changed."""
    scene = cv2.GaussianBlur(random.integers(0, 255, (176 * size, 256 * size), np.uint8), (0, 0), 1.2)
    before, after = scene.copy(), scene.copy()
    before[: 30 * size], after[: 30 * size] = scene[-30 * size :], scene[-30 * size - 2 : -2]
    return scene, before, after


def cell_means(picture):
    for _ in range(2):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return picture


def scaling(size):
    grey, new = random.integers(0, 255, (240 * size, 320 * size), np.uint8), (256 * size, 176 * size)
    scaler = Scaler(grey.shape[1], new)
    return lambda: scaler.scaled(grey), lambda: cv2.resize(grey, new)


def changes(size):
    _, before, after = pictures(size)

    def peer():
        change = cell_means(cv2.absdiff(before, after))
        noise = np.sort(change, None, kind="stable")[change.size // 3]
        return cv2.threshold(change, max(3, 1.5 * noise + 1), 0, cv2.THRESH_TOZERO)

    return lambda: changed_cells(before, after, 3, 7, 1.5), peer


def bodies(size):
    scene, *frames = pictures(size)
    change = changed_cells(*frames, 3, 7, 1.5)

    def peer():
        behind, *seen = (
            (*(cv2.Sobel(grey, cv2.CV_32F, *way, ksize=1) for way in ((1, 0), (0, 1))), cv2.Laplacian(grey, cv2.CV_32F))
            for grey in (scene, *frames)
        )
        pairs = (behind, behind), *((own, other) for own in seen for other in (own, behind))
        return [(cell_means(a[0] * b[0] + a[1] * b[1]), cell_means(a[2] * b[2])) for a, b in pairs]

    return lambda: find_bodies(*frames, scene, change, LIMITS), peer


def background(size):
    scene, before, after = pictures(size)
    change, times = changed_cells(before, after, 3, 7, 1.5), np.ones((2, 44 * size, 64 * size), F32)
    held, mixture = np.zeros_like(change), cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    return lambda: learn_background(scene, *times, after, change, held, 0.1, 60, 8, 1, 1, 0), lambda: mixture.apply(
        after
    )


def pose(size):
    scene = pictures(size)[0]
    frame, probes = np.roll(scene, 1, 1), random.uniform(10, 166 * size, (60 * size, 2)).astype(F32)

    def peer():
        found = cv2.calcOpticalFlowPyrLK(scene, frame, probes, None, winSize=(8, 8), maxLevel=0)[0]
        return cv2.estimateAffinePartial2D(probes, found, ransacReprojThreshold=0.3)

    return lambda: fit_pose(scene, frame, probes, np.zeros(4), 4), peer


def search(size):
    _, before, after = pictures(1)
    points = random.integers(30, 140, (100 * size, 2))

    def peer():
        windows = ((after[y - 23 : y + 25, x - 23 : x + 25], before[y - 3 : y + 5, x - 3 : x + 5]) for x, y in points)
        return [cv2.minMaxLoc(cv2.matchTemplate(*own, cv2.TM_SQDIFF)) for own in windows]

    return lambda: search_patches(before, after, F32(points), F32(0 * points), 20, 0.05), peer


CASES = [
    scaling,
    changes,
    bodies,
    background,
    pose,
    search,
    advection,
    splatting,
    maxima,
    areas,
    contents,
    resampling,
    flow,
    folding,
    likelihood,
    markov,
    chains,
    leaps,
    spots,
    following,
    figures,
    things,
]

"""What a camera's view looks like, to tell when it has shifted or is another camera's."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy import ndarray

from anom.common.arrays import require_shape
from anom.picture.sizes import Sizes
from anom.sources.video.frames import Pyramid

MAX_LOOKS = 8
LARGEST_SHIFT = 0.1  # of the view
RECOGNISED = 0.4  # the correlation from which two pictures are surely of one place
SAME_TILE, LEAST_VISIBLE = 0.55, 0.14  # the same for a tile, and the share of such tiles that is enough
SHIFT_GAIN = 0.05  # the correlation by which a shift must beat staying in place
LEVEL = 1  # of the pyramid
EDGE_SIGMA, SURROUND_SIGMA = 0.8, 6.0  # pixels at that level
PICTURE_FRAMES = 40  # over which the picture is averaged
TILES = 8, 6  # across and down
USUAL_SPECKS, SPECKS_OVER_MEDIAN = 0.1, 2.0  # the share of the time, and times the median tile's, at which they belong


def _edges(pyramid: Pyramid) -> ndarray:
    """Edge strength, flattened so that day and night look alike."""
    grey = pyramid[LEVEL]
    strength = np.sqrt(cv2.magnitude(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)))
    return cv2.GaussianBlur(strength, (0, 0), EDGE_SIGMA) - cv2.GaussianBlur(strength, (0, 0), SURROUND_SIGMA)


def _tile_means(values: ndarray) -> ndarray:
    return cv2.resize(values, TILES, interpolation=cv2.INTER_AREA)


@dataclass
class View:
    """The mean edges of each look (day, night) that training saw, and how well its frames matched them."""

    picture: ndarray  # grey, at the analysis size
    looks: ndarray  # (n_looks, rows, columns)
    counts: ndarray  # of the frames in each look
    match_sum: float = 0.0
    n_matches: int = 0
    specks: ndarray = field(default_factory=lambda: np.zeros(TILES[::-1]))  # how often each tile had any
    n_speck_checks: int = 0
    sizes: Sizes = field(default_factory=Sizes)  # of vehicles, where they are tracked

    def __post_init__(self) -> None:
        require_shape(self.picture, None, None)
        width, height = self.size
        require_shape(self.counts, None)
        require_shape(self.looks, len(self.counts), height >> LEVEL, width >> LEVEL)
        require_shape(self.specks, *TILES[::-1])
        if width % 16 or height % 16 or not 0 < width * height <= 1 << 20 or not len(self.counts):
            raise ValueError("the analysis size is out of range")
        if self.picture.dtype != np.uint8 or self.looks.dtype != np.float32:
            raise ValueError("the view has the wrong type")

    @classmethod
    def of(cls, pyramid: Pyramid) -> "View":
        return cls(pyramid[0].copy(), _edges(pyramid)[None], np.ones(1))

    @property
    def size(self) -> tuple[int, int]:
        return self.picture.shape[1], self.picture.shape[0]

    def _match(self, edges: ndarray) -> tuple[float, int, tuple[int, int]]:
        """The best correlation, the look that gave it, and the shift in analysis pixels."""
        down, across = (round(side * LARGEST_SHIFT) for side in edges.shape)
        maps = np.array(
            [cv2.matchTemplate(edges, look[down:-down, across:-across], cv2.TM_CCOEFF_NORMED) for look in self.looks]
        )
        look, row, column = map(int, np.unravel_index(maps.argmax(), maps.shape))
        best = float(maps.max())
        if best < RECOGNISED or best < maps[:, down, across].max() + SHIFT_GAIN:
            return best, look, (0, 0)
        return best, look, ((column - across) << LEVEL, (row - down) << LEVEL)

    def locate(self, pyramid: Pyramid, last_shift: tuple[float, float] = (0, 0)) -> tuple[float, float] | None:
        """How far the picture has shifted, or None if it shows another place."""
        edges = _edges(pyramid)
        match, _, shift = self._match(edges)
        usual = self.match_sum / max(self.n_matches, 1)
        if not (usual >= RECOGNISED > match and match < usual / 2):
            return shift if match >= RECOGNISED else last_shift
        return last_shift if self._visible_share(edges, last_shift) >= LEAST_VISIBLE else None

    def _visible_share(self, edges: ndarray, shift: tuple[float, float]) -> float:
        """Of the tiles, those that show the view, where people may hide the rest."""
        edges = np.roll(edges, [-round(along) >> LEVEL for along in shift], (1, 0))
        scale = _tile_means(edges * edges)
        return max(
            float(np.mean(_tile_means(edges * look) > SAME_TILE * np.sqrt(scale * _tile_means(look * look))))
            for look in self.looks
        )

    def learn(self, pyramid: Pyramid, empty: ndarray) -> None:
        """Add a frame that is already aligned, and the `empty` scene behind it."""
        edges = _edges(pyramid)
        match, look, _ = self._match(edges)
        self.match_sum, self.n_matches = self.match_sum + match, self.n_matches + 1
        if match < RECOGNISED and len(self.looks) < MAX_LOOKS:
            self.looks, self.counts = np.concatenate([self.looks, edges[None]]), np.append(self.counts, 1)
            return
        self.counts[look] += 1
        self.looks[look] += (edges - self.looks[look]) / np.float32(self.counts[look])
        if look == 0:
            share = 1 / min(self.counts[0], PICTURE_FRAMES)
            self.picture = cv2.addWeighted(self.picture, 1 - share, empty, share, 0)

    def learn_specks(self, specks: ndarray) -> None:
        """Where things are as small as snowflakes, such as far vehicles or leaves in the sun. `specks` is by cell."""
        self.specks += _tile_means(specks) > 0
        self.n_speck_checks += 1

    def count_odd_specks(self, specks: ndarray) -> int:
        """The tiles that have specks where things are not so small. What falls everywhere alike is never usual."""
        is_usual = self.specks > USUAL_SPECKS * self.n_speck_checks + SPECKS_OVER_MEDIAN * np.median(self.specks)
        return int(np.count_nonzero((_tile_means(specks) > 0) & ~is_usual))

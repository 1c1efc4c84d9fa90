"""Features in blocks of time. They depend on no model, so they can be kept, spooled and scored again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy import ndarray

from anom.alarms.caution import Doubt
from anom.common.arrays import join_records
from anom.picture.pairs import Placement
from anom.sources.tables.detections import from_mercator, to_mercator

BATCH_BYTES = 1 << 20
OVERHEAD_BYTES = 200  # what a block counts for beyond its arrays


@dataclass(frozen=True)
class Block:
    """Consecutive blocks join by concatenating their arrays."""

    start_s: float
    end_s: float
    arrays: dict[str, ndarray]
    fresh: bool = False  # it does not continue the block before
    last: bool = False  # no block will continue it
    placement: Placement = field(default_factory=Placement)
    axes: str = "video"  # or those of `Detections`
    names: dict[int, str] = field(default_factory=dict)  # the input's own id for each track number
    label: int = -1  # the clip category that the user gave
    lesson: int = 0  # the number of the lesson that added it, or 0 for the first training
    familiar: bool = False  # it holds something rare that recurs, and is no incident
    resumes: bool = False  # it is fresh, but only a short blind spell lies before it, which its tracks have outlived
    doubts: tuple[Doubt, ...] = ()  # like `resumes` and `names`, they are not kept in a model

    @property
    def n_bytes(self) -> int:
        return OVERHEAD_BYTES + sum(array.nbytes for array in self.arrays.values())

    def to_input(self, points: ndarray) -> ndarray:
        """Positions in the features, (n, 2), as positions in the input."""
        if self.axes == "degrees":
            return from_mercator(points)
        return (points + self.placement.shift) * self.placement.scale

    def from_input(self, x: float, y: float) -> tuple[float, float]:
        """The reverse, for one position."""
        point = np.array([x, y])
        own = to_mercator(*point) if self.axes == "degrees" else point / self.placement.scale - self.placement.shift
        return float(own[0]), float(own[1])


def concatenated(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    arrays = {
        name: join_records([block.arrays[name] for block in blocks], array.dtype)
        for name, array in blocks[0].arrays.items()
    }
    names = {number: name for block in blocks for number, name in block.names.items()}
    doubts = tuple(doubt for block in blocks for doubt in block.doubts)
    return replace(blocks[0], end_s=blocks[-1].end_s, arrays=arrays, last=blocks[-1].last, names=names, doubts=doubts)


def grouped(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Consecutive blocks of one segment, about BATCH_BYTES at a time, because scoring costs less in bulk."""
    group: list[Block] = []
    size = 0
    for block in blocks:
        if group and (block.fresh or size >= BATCH_BYTES or block.placement != group[0].placement):
            yield group
            group, size = [], 0
        group.append(block)
        size += block.n_bytes
    if group:
        yield group


def runs_of(blocks: Iterable[Block | None], chosen: Iterable[bool]) -> list[list[Block]]:
    """The chosen blocks, in unbroken runs. None is a block that was dropped."""
    runs: list[list[Block]] = []
    continuing = False
    for block, is_chosen in zip(blocks, chosen, strict=True):
        if block and is_chosen:
            if block.fresh or not continuing:
                runs.append([])
            runs[-1].append(block)
        continuing = bool(block and is_chosen)
    return runs

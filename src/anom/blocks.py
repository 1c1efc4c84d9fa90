"""Features in blocks of time. They depend on no model, so they can be kept, spooled and scored again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy import ndarray

from anom.sources.tracks import from_mercator

IDENTITY = (1.0, 1.0, 0.0, 0.0)


@dataclass(frozen=True)
class Block:
    """Consecutive blocks join by concatenating their arrays."""

    start_s: float
    end_s: float
    arrays: dict[str, ndarray]
    fresh: bool = False  # it does not continue the block before
    last: bool = False  # no block will continue it
    placement: tuple[float, float, float, float] = IDENTITY  # see `camera.Step`
    axes: str = "video"  # or a table's: "picture", "map" or "degrees"
    names: dict[int, str] = field(default_factory=dict)  # the input's own id for each track number
    label: int = -1  # the clip category that the user gave
    trusted: bool = False

    @property
    def n_bytes(self) -> int:
        return 200 + sum(array.nbytes for array in self.arrays.values())

    def to_input(self, points: ndarray) -> ndarray:
        """Positions in the features, (n, 2), as positions in the input."""
        if self.axes == "degrees":
            return from_mercator(points)
        return (points + self.placement[2:]) * self.placement[:2]


def joined(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    # Records are copied far faster as plain bytes.
    arrays = {
        name: np.concatenate([block.arrays[name].view(np.uint8) for block in blocks]).view(array.dtype)
        for name, array in blocks[0].arrays.items()
    }
    names = {number: name for block in blocks for number, name in block.names.items()}
    return replace(blocks[0], end_s=blocks[-1].end_s, arrays=arrays, last=blocks[-1].last, names=names)


def batched(blocks: Iterable[Block], n_bytes: int) -> Iterator[Block]:
    """Blocks joined up to about `n_bytes`, because scoring costs less in bulk."""
    batch: list[Block] = []
    size = 0
    for block in blocks:
        batch.append(block)
        size += block.n_bytes
        if block.last or size >= n_bytes:
            yield joined(batch)
            batch, size = [], 0
    if batch:
        yield joined(batch)


def runs_of(blocks: Sequence[Block], chosen: Iterable[bool]) -> list[list[Block]]:
    """The chosen blocks, in unbroken runs."""
    runs: list[list[Block]] = []
    continuing = False
    for block, is_chosen in zip(blocks, chosen, strict=True):
        if is_chosen:
            if block.fresh or not continuing:
                runs.append([])
            runs[-1].append(block)
        continuing = is_chosen
    return runs

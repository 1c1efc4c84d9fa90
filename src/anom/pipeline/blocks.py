"""Features in blocks of time. They depend on no model, so they can be kept, spooled and scored again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from numpy import ndarray

from anom.common.arrays import join_records
from anom.picture.camera import Placement
from anom.sources.tables.detections import from_mercator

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
    trusted: bool = False

    @property
    def n_bytes(self) -> int:
        return OVERHEAD_BYTES + sum(array.nbytes for array in self.arrays.values())

    def to_input(self, points: ndarray) -> ndarray:
        """Positions in the features, (n, 2), as positions in the input."""
        if self.axes == "degrees":
            return from_mercator(points)
        return (points + self.placement.shift) * self.placement.scale


def concatenated(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    arrays = {
        name: join_records([block.arrays[name] for block in blocks], array.dtype)
        for name, array in blocks[0].arrays.items()
    }
    names = {number: name for block in blocks for number, name in block.names.items()}
    return replace(blocks[0], end_s=blocks[-1].end_s, arrays=arrays, last=blocks[-1].last, names=names)


def batched(blocks: Iterable[Block], n_bytes: int) -> Iterator[Block]:
    """Blocks concatenated up to about `n_bytes`, because scoring costs less in bulk."""
    batch: list[Block] = []
    size = 0
    for block in blocks:
        batch.append(block)
        size += block.n_bytes
        if block.last or size >= n_bytes:
            yield concatenated(batch)
            batch, size = [], 0
    if batch:
        yield concatenated(batch)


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

"""The bounded sample of training features that a model keeps, so that it can be refitted with more."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from anom.arrays import offsets_of, require_shape
from anom.blocks import Block, joined

MAX_BYTES = 24 << 20
INDEX = np.dtype([("start_s", "f8"), ("end_s", "f8"), ("fresh", "?"), ("trusted", "?"), ("label", "i4")])


def sample_blocks(blocks: Iterable[Block], stretch_s: float, seed: int, n_bytes: int = MAX_BYTES) -> list[Block]:
    """Up to `n_bytes` of `blocks`, as random stretches of `stretch_s`. Trusted stretches are the last to go."""
    random = np.random.default_rng(seed)
    kept: list[tuple[float, int, list[Block]]] = []
    stretch: list[Block] = []
    size = count = 0
    for block in blocks:
        if not stretch or block.start_s - stretch[0].start_s >= stretch_s or block.fresh or size > 2 * n_bytes:
            while size > n_bytes and len(kept) > 1:
                size -= sum(dropped.n_bytes for dropped in heapq.heappop(kept)[2])
            stretch, count = [], count + 1
            heapq.heappush(kept, (random.random() + block.trusted, count, stretch))
        stretch.append(replace(block, names={}, last=False))
        size += block.n_bytes
    sample, previous = [], -1
    for _, number, (first, *rest) in sorted(kept, key=lambda item: item[1]):
        sample += [replace(first, fresh=first.fresh or number != previous + 1), *rest]
        previous = number
    return sample


@dataclass(frozen=True)
class Memory:
    """Blocks packed for the model file."""

    index: ndarray
    arrays: dict[str, ndarray]
    lengths: dict[str, ndarray]
    axes: str

    def __post_init__(self) -> None:
        if self.index.dtype != INDEX or self.arrays.keys() != self.lengths.keys():
            raise ValueError("the kept features are not as expected")
        for name, lengths in self.lengths.items():
            require_shape(lengths, len(self.index))
            require_shape(self.arrays[name], lengths.sum())
            if lengths.dtype.kind != "i" or (lengths < 0).any():
                raise ValueError("the kept features have a bad length")

    @classmethod
    def of(cls, blocks: list[Block]) -> "Memory":
        index = np.array([tuple(getattr(block, name) for name in INDEX.names or ()) for block in blocks], INDEX)
        lengths = {name: np.array([len(block.arrays[name]) for block in blocks]) for name in blocks[0].arrays}
        return cls(index, joined(blocks).arrays, lengths, blocks[0].axes)

    def blocks(self) -> list[Block]:
        parts = {name: np.split(self.arrays[name], offsets_of(own)[1:-1]) for name, own in self.lengths.items()}
        return [
            Block(start, end, {n: parts[n][i] for n in parts}, fresh, axes=self.axes, label=label, trusted=trusted)
            for i, (start, end, fresh, trusted, label) in enumerate(self.index.tolist())
        ]

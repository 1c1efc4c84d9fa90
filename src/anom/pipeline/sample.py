"""The bounded sample of training features that a model keeps, so that it can be refitted with more."""

import heapq
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from anom.pipeline.blocks import Block

MAX_BYTES = 24 << 20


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

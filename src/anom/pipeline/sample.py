"""The bounded sample of training features that a model keeps, so that it can be learnt again with more."""

import pickle
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy import ndarray

from anom.pipeline.blocks import Block
from anom.pipeline.stages import Pipeline

MAX_BYTES = 24 << 20
FAMILIAR_SHARE = 1 / 3  # of them, at most, for what is rare but recurs
IDLE_S = 30.0  # after the last movement; later time backs no false-alarm rate, and is not kept


class Head(NamedTuple):
    """What is needed of a block to choose it."""

    start_s: float
    n_bytes: int
    fresh: bool
    lesson: int
    familiar: bool
    active: bool  # something moves in it, or lately did


class Spool:
    """All of the input's blocks, on disk once they are many. Use it in a `with`."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.heads: list[Head] = []
        self._pipeline, self._moved_s = pipeline, -np.inf
        self._offsets: list[int] = []

    def __enter__(self) -> Self:
        self._file = tempfile.SpooledTemporaryFile(MAX_BYTES)  # nameless, so only our own pickles can be in it
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self.heads)

    def extend(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if self._pipeline.moves(block):
                self._moved_s = block.end_s
            elif block.fresh:
                self._moved_s = -np.inf
            active = block.start_s - self._moved_s < IDLE_S
            self.heads.append(Head(block.start_s, block.n_bytes, block.fresh, block.lesson, block.familiar, active))
            self._offsets.append(self._file.seek(0, 2))
            pickle.dump(block, self._file)

    def mark_familiar(self, indices: Iterable[int]) -> None:
        for index in indices:
            self.heads[index] = self.heads[index]._replace(familiar=True)

    def read(self, indices: Iterable[int]) -> Iterator[Block]:
        """A block that follows a break in `indices` is fresh."""
        previous = -2
        for index in indices:
            self._file.seek(self._offsets[index])
            block = pickle.load(self._file)
            yield replace(block, fresh=block.fresh or index != previous + 1, familiar=self.heads[index].familiar)
            previous = index

    def sample(self, whole: Collection[int]) -> list[Block]:
        """The lessons numbered in `whole`, which are short, are kept as they are."""
        heads = [head._replace(active=False) if head.lesson in whole else head for head in self.heads]
        chosen = choose(heads, self._pipeline.stretch_s, self._pipeline.random_state, MAX_BYTES)
        chosen = np.union1d(chosen, np.flatnonzero([head.lesson in whole for head in heads]))
        return [replace(block, names={}, last=False) for block in self.read(chosen.tolist())]


def choose(heads: Sequence[Head], stretch_s: float, seed: int, n_bytes: int) -> ndarray:
    """The indices of about `n_bytes` of active blocks, as random stretches of `stretch_s`.

    The first training and each lesson get equal shares, so adding never erases. Familiar blocks have their own.
    """
    random, sizes = np.random.default_rng(seed), np.array([head.n_bytes for head in heads])
    groups: dict[int, list[int]] = {}
    for index, head in enumerate(heads):
        if head.active:
            groups.setdefault(-1 if head.familiar else head.lesson, []).append(index)
    if sum(sizes[own].sum() for own in groups.values()) <= n_bytes:
        return np.flatnonzero([head.active for head in heads])
    chosen = _random_stretches(heads, groups.pop(-1, []), stretch_s, FAMILIAR_SHARE * n_bytes, random)
    # The smallest come first, and leave what they do not need to the rest.
    for done, own in enumerate(sorted(groups.values(), key=lambda own: sizes[own].sum())):
        share = (n_bytes - sizes[chosen].sum()) / (len(groups) - done)
        chosen += _random_stretches(heads, own, stretch_s, share, random)
    return np.sort(chosen)


def _random_stretches(
    heads: Sequence[Head], indices: list[int], stretch_s: float, n_bytes: float, random: np.random.Generator
) -> list[int]:
    stretches: list[list[int]] = []
    for index in indices:
        last = stretches[-1] if stretches else []
        continues = last and index == last[-1] + 1 and not heads[index].fresh
        if continues and heads[index].start_s - heads[last[0]].start_s < stretch_s:
            last.append(index)
        else:
            stretches.append([index])
    chosen: list[int] = []
    for number in random.permutation(len(stretches)):
        for index in stretches[number]:
            if n_bytes <= 0:
                return chosen
            chosen.append(index)
            n_bytes -= heads[index].n_bytes
    return chosen

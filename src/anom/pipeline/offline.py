"""Whole recordings through the streaming path: fit, detect and scan."""

import copy
import pickle
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

import numpy as np

from anom.common.progress import Progress
from anom.common.threads import map_in_threads, single_threaded_libraries
from anom.errors import InputError
from anom.pipeline.blocks import Block, batched
from anom.pipeline.extraction import Extraction, read_blocks
from anom.pipeline.fitted import Basis, Fitted
from anom.pipeline.judging import ROW, Judge
from anom.pipeline.result import SourceResult
from anom.pipeline.sample import MAX_BYTES, sample_blocks
from anom.pipeline.stages import Pipeline
from anom.pipeline.training import train
from anom.sources.inputs import Recording

BATCH_BYTES = 1 << 20  # of features, scored at once

Adjust = Callable[[Recording, Block], Block]


def fit(
    pipeline: Pipeline,
    found: list[Recording],
    n_threads: int,
    progress: Progress,
    *,
    vetted: bool = True,
    earlier: Basis | None = None,
    adjust: Adjust = lambda recording, block: block,
) -> Fitted:
    """Learn from the recordings that can be read, beside what an `earlier` fit kept. `adjust` sees each block."""
    view, axes = (copy.deepcopy(earlier.view), earlier.axes) if earlier else (None, None)

    def blocks() -> Iterator[Block]:
        nonlocal view, axes
        for recording in found:
            extraction = Extraction(pipeline, recording.log, view, axes, learning=True)
            for block in read_blocks(recording, extraction, n_threads > 1, progress):
                yield adjust(recording, block)
            view, axes = extraction.monitor.view, extraction.axes

    with single_threaded_libraries:
        sample = sample_blocks(blocks(), pipeline.stretch_s, pipeline.random_state, MAX_BYTES // (2 if earlier else 1))
    if not sample and (errors := [f"{r.log.source}: {r.log.error}" for r in found if r.log.error]):
        raise InputError("\n".join(errors))
    if earlier:
        sample = sample_blocks(earlier.sample + sample, pipeline.stretch_s, pipeline.random_state)
    try:
        return train(Basis(pipeline, view, sample, vetted), n_threads, progress)
    except InputError as error:
        raise InputError(f"{found[0].log.source}{' and others' * (len(found) > 1)}: {error}") from None


def trusted(recording: Recording, block: Block) -> Block:
    return replace(block, trusted=True)


def detect(
    fitted: Fitted, found: list[Recording], threshold: float, n_threads: int, progress: Progress
) -> list[SourceResult]:
    stop = threading.Event()

    def run(recording: Recording) -> SourceResult:
        extraction = Extraction(fitted.pipeline, recording.log, fitted.basis.view, fitted.basis.axes)
        blocks = read_blocks(recording, extraction, n_threads > len(found), progress)
        return _judged(fitted, recording, takewhile(lambda _: not stop.is_set(), blocks), threshold)

    with single_threaded_libraries:
        try:
            return map_in_threads(run, found, n_threads)
        finally:
            stop.set()


def scan(
    pipeline: Pipeline, found: list[Recording], threshold: float, n_threads: int, progress: Progress
) -> tuple[Fitted, list[SourceResult]]:
    """Learn from unvetted recordings and judge them. Their features wait on disk, so each is decoded once."""
    counts = dict.fromkeys(found, 0)
    with tempfile.TemporaryFile() as spool:  # nameless, so only our own pickles can be in it

        def keep(recording: Recording, block: Block) -> Block:
            pickle.dump(block, spool)
            counts[recording] += 1
            return block

        fitted = fit(pipeline, found, n_threads, progress, vetted=False, adjust=keep)
        spool.seek(0)
        with single_threaded_libraries:
            parts = [_judged(fitted, r, (pickle.load(spool) for _ in range(counts[r])), threshold) for r in found]
    return fitted, parts


def _judged(fitted: Fitted, recording: Recording, blocks: Iterable[Block], threshold: float) -> SourceResult:
    judge = Judge(fitted, threshold, recording.log)
    rows, updates = [np.zeros(0, ROW)], []
    for block in batched(blocks, BATCH_BYTES):
        scored, news = judge.push(block)
        rows.append(scored)
        updates += [update for update in news if update.state == "end"]
    events = [update.event for update in sorted(updates + judge.tracker.close(), key=lambda update: update.id)]
    return SourceResult(recording, np.concatenate(rows), tuple(events))

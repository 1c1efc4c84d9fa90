"""Whole recordings through the streaming path: `detect` and `scan`."""

import threading
from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from anom.alarms.policy import Policy
from anom.common.progress import Progress
from anom.common.threads import map_in_threads, single_threaded_libraries
from anom.pipeline.account import settle
from anom.pipeline.blocks import Block, concatenated, grouped
from anom.pipeline.extraction import Extraction, read_blocks
from anom.pipeline.fitted import Fitted
from anom.pipeline.fitting import Fitting
from anom.pipeline.judging import ROW, Judge
from anom.pipeline.result import SourceResult
from anom.pipeline.sample import Spool
from anom.sources.inputs import Recording


def detect(
    fitted: Fitted, found: list[Recording], policy: Policy, n_threads: int, progress: Progress
) -> list[SourceResult]:
    stop = threading.Event()

    def run(recording: Recording) -> SourceResult:
        extraction = Extraction(fitted.pipeline, recording.log, fitted.basis.view, fitted.basis.axes)
        blocks = read_blocks(recording, extraction, n_threads > len(found), progress)
        return _judged(fitted, recording, takewhile(lambda _: not stop.is_set(), blocks), policy)

    with single_threaded_libraries:
        try:
            return map_in_threads(run, found, n_threads)
        finally:
            stop.set()


def scan(fitting: Fitting, found: list[Recording], policy: Policy) -> tuple[Fitted, list[SourceResult]]:
    """Learn from unvetted recordings and judge them. Their features wait in the spool, so each is decoded once."""
    with Spool(fitting.pipeline) as spool:
        view, ranges = fitting.read(found, spool)
        fitted = fitting.learn(found, spool, view, vetted=False)
        with single_threaded_libraries:
            return fitted, [_judged(fitted, r, spool.read(own), policy) for r, own in zip(found, ranges, strict=True)]


def _judged(fitted: Fitted, recording: Recording, blocks: Iterable[Block], policy: Policy) -> SourceResult:
    judge = Judge(fitted, policy, recording.log)
    rows, updates = [np.zeros(0, ROW)], []
    for group in grouped(blocks):
        scored, news = judge.push(concatenated(group))
        rows.append(scored)
        updates += [update for update in news if update.state == "end"]
    settle(recording)
    events = [update.event for update in sorted(updates + judge.tracker.close(), key=lambda update: update.id)]
    return SourceResult(recording, np.concatenate(rows), tuple(events))

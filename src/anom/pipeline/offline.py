"""Whole recordings through the streaming path: `detect` and `scan`."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from itertools import count, takewhile

import numpy as np

from anom.alarms.policy import Policy
from anom.common.progress import Progress
from anom.common.threads import map_in_threads, single_threaded_libraries
from anom.pipeline.account import settle
from anom.pipeline.blocks import Block, concatenated, grouped
from anom.pipeline.bystanders import Bystanders
from anom.pipeline.counts import binned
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
            return _numbered(map_in_threads(run, found, n_threads))
        finally:
            stop.set()


def scan(fitting: Fitting, found: list[Recording], policy: Policy) -> tuple[Fitted, list[SourceResult]]:
    """Learn from unvetted recordings and judge them. Their features wait in the spool, so each is decoded once."""
    with Spool(fitting.pipeline) as spool:
        view, ranges = fitting.read(found, spool)
        fitted = fitting.learn(found, spool, view, vetted=False)
        with single_threaded_libraries:
            parts = [_judged(fitted, r, spool.read(own), policy) for r, own in zip(found, ranges, strict=True)]
        return fitted, _numbered(parts)


def _judged(fitted: Fitted, recording: Recording, blocks: Iterable[Block], policy: Policy) -> SourceResult:
    judge, tally, bystanders = Judge(fitted, policy, recording.log), fitted.pipeline.tally(fitted.model), Bystanders()
    rows, updates = [np.zeros(0, ROW)], []
    for group in grouped(blocks):
        scored, news = judge.push(block := concatenated(group))
        rows.append(scored)
        updates += [update for update in news if update.state == "end"]
        if tally and judge.check.cause is None:
            tally.push(block)
        if not fitted.basis.view:
            bystanders.push(group, scored)
    settle(recording)
    events = [update.event for update in sorted(updates + judge.tracker.close(), key=lambda update: update.id)]
    all_rows = np.concatenate(rows)
    counts = tuple(binned(tally, all_rows, recording.log)) if tally else ()
    return SourceResult(recording, all_rows, tuple(events), counts, bystanders.close())


def _numbered(parts: list[SourceResult]) -> list[SourceResult]:
    """Events are numbered through all the sources."""
    numbers = count(1)
    return [replace(part, events=tuple(replace(own, number=next(numbers)) for own in part.events)) for part in parts]

"""From recordings to a fitted model: `fit`, the learning half of `scan`, adding a lesson and forgetting one."""

import copy
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date

from anom.common.progress import Progress
from anom.common.threads import single_threaded_libraries
from anom.errors import InputError
from anom.picture.view import View
from anom.pipeline import teaching
from anom.pipeline.account import settle
from anom.pipeline.blocks import Block, grouped, runs_of
from anom.pipeline.extraction import Extraction, read_blocks
from anom.pipeline.fitted import Basis, Fitted, Focus, Lesson
from anom.pipeline.matching import InputCheck
from anom.pipeline.recurrence import SHORTEST_INPUT_S, recurring_blocks
from anom.pipeline.sample import Spool
from anom.pipeline.stages import Pipeline
from anom.pipeline.training import train
from anom.sources.inputs import Recording

MISMATCHES = {"view_mismatch", "track_mismatch"}

Adjust = Callable[[Block], Block]


@dataclass(frozen=True)
class Fitting:
    pipeline: Pipeline
    n_threads: int
    progress: Progress

    def fit(self, found: list[Recording], adjust: Adjust = lambda block: block) -> Fitted:
        """Learn from the recordings that can be read. `adjust` sees each block."""
        with Spool(self.pipeline) as spool:
            view, _ = self.read(found, spool, adjust=adjust)
            return self.learn(found, spool, view)

    def add(
        self, found: list[Recording], earlier: Fitted | None, threshold: float, focus: Focus | None = None
    ) -> Fitted:
        """The recordings as one more lesson, after which they are quiet at `threshold`.

        With a `focus`, in the input's coordinates, only that event is.
        """
        lessons, kept = (earlier.basis.lessons, earlier.basis.sample) if earlier else ((), [])
        number, placed = max((lesson.number for lesson in lessons), default=0) + 1, focus

        def adjust(block: Block) -> Block:
            nonlocal placed
            if focus and block.start_s <= focus.time_s:
                x, y = block.from_input(focus.x, focus.y)
                placed = replace(focus, x=x, y=y)
            return replace(block, lesson=number)

        with Spool(self.pipeline) as spool:
            spool.extend(kept)
            view, _ = self.read(found, spool, earlier, adjust)
            seconds = sum(recording.log.analysed_s for recording in found)
            lesson = Lesson(number, date.today().isoformat(), seconds, threshold, is_learnt=True, focus=placed)
            if earlier and (focus or teaching.is_short(seconds, earlier.basis.learnt_s)):
                blocks = [replace(block, names={}, last=False) for block in spool.read(range(len(kept), len(spool)))]
                if teaching.examples_of(earlier, lesson, runs_of(blocks, [True] * len(blocks))):
                    lessons = (*lessons, replace(lesson, is_learnt=False))
                    return self._with(earlier, replace(earlier.basis, sample=kept + blocks, lessons=lessons))
                if focus:
                    raise InputError(
                        "this model does not raise it from the footage around it, so nothing can be taught"
                    )
            return self.learn(found, spool, view, earlier.basis.vetted if earlier else True, (*lessons, lesson))

    def carry_lessons(self, fitted: Fitted, earlier: Fitted) -> Fitted:
        """`fitted` with the lessons of an earlier model of the same input."""
        blocks = [block for block in earlier.basis.sample if block.lesson]
        return self._with(
            fitted, replace(fitted.basis, sample=fitted.basis.sample + blocks, lessons=earlier.basis.lessons)
        )

    def forget(self, fitted: Fitted, numbers: Collection[int]) -> Fitted:
        basis, known = fitted.basis, [lesson.number for lesson in fitted.basis.lessons]
        if unknown := sorted(set(numbers) - set(known)):
            raise InputError(f"there is no lesson {unknown[0]}: the model has {', '.join(map(str, known)) or 'none'}")
        sample = [block for block in basis.sample if block.lesson not in numbers]
        if not sample:
            raise InputError("without these lessons, the model would have learnt nothing")
        lessons = tuple(lesson for lesson in basis.lessons if lesson.number not in numbers)
        return self._with(fitted, replace(basis, sample=sample, lessons=lessons))

    def _with(self, fitted: Fitted, basis: Basis) -> Fitted:
        """`fitted` on another basis. It is learnt again only if what it learns from, or how, has changed."""
        if self.pipeline is fitted.pipeline and len(basis.learnt_from) == len(fitted.basis.learnt_from):
            return teaching.taught(replace(fitted, basis=basis))
        return train(replace(basis, pipeline=self.pipeline), self.n_threads, self.progress)

    def read(
        self, found: list[Recording], spool: Spool, earlier: Fitted | None = None, adjust: Adjust = lambda block: block
    ) -> tuple[View | None, list[range]]:
        """Spool the blocks that can be used, and give the view and where each recording's are.

        They must be of the kind that an `earlier` model learnt from.
        """
        view, axes = (copy.deepcopy(earlier.basis.view), earlier.basis.axes) if earlier else (None, None)
        ranges, n_kept = [], len(spool)
        with single_threaded_libraries:
            for recording in found:
                log, first = recording.log, len(spool)
                extraction = Extraction(self.pipeline, log, view, axes, learning=True, any_view=earlier is None)
                check = InputCheck(self.pipeline, earlier.model if earlier else None, log)
                for group in grouped(read_blocks(recording, extraction, self.n_threads > 1, self.progress)):
                    for block in check.admitted(group):
                        log.add_analysed(block.start_s, block.end_s)
                        spool.extend([adjust(block)])
                settle(recording)
                if earlier and log.blinded_s.keys() & MISMATCHES:
                    raise InputError(f"{log.source}: {log.error}; nothing was added")
                view, axes = extraction.picture.view, extraction.axes if len(spool) else None
                ranges.append(range(first, len(spool)))
        if len(spool) == n_kept:
            causes = [f"{r.log.source}: {r.log.error or 'there is nothing in it to learn from'}" for r in found]
            raise InputError("\n".join(causes))
        return view, ranges

    def learn(
        self,
        found: list[Recording],
        spool: Spool,
        view: View | None,
        vetted: bool = True,
        lessons: Sequence[Lesson] = (),
    ) -> Fitted:
        unlearnt = {lesson.number for lesson in lessons if not lesson.is_learnt}

        def trained() -> Fitted:
            basis = Basis(self.pipeline, view, spool.sample(whole=unlearnt), vetted, tuple(lessons))
            try:
                return train(basis, self.n_threads, self.progress)
            except InputError as error:
                raise InputError(f"{found[0].log.source}{' and others' * (len(found) > 1)}: {error}") from None

        fitted = trained()
        active = [index for index, head in enumerate(spool.heads) if head.active and head.lesson not in unlearnt]
        if vetted and len(active) * self.pipeline.block_s >= SHORTEST_INPUT_S:
            with single_threaded_libraries:
                recurring = recurring_blocks(fitted, spool, active)
            if not all(spool.heads[index].familiar for index in recurring):
                spool.mark_familiar(recurring)
                return trained()
        return fitted

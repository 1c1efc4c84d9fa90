"""A result's turning counts, for the report: on the map of the routes, and as tables."""

from collections import Counter
from dataclasses import replace
from typing import Any

from anom.common import phrases
from anom.pipeline.counts import Movement
from anom.pipeline.result import Analysis
from anom.pipeline.sketch import Sketch


def _totals(result: Analysis) -> Counter[Movement]:
    totals: Counter[Movement] = Counter()
    for count in (count for source in result.sources for count in source.counts):
        totals[count.movement] += count.n_passed
    return totals


def with_counts(result: Analysis) -> list[Sketch]:
    """The model's sketches, in which the routes bear this result's counts, and not the training's."""
    (routes, *others), totals = result.fitted.sketches, _totals(result)
    if not totals:
        return result.fitted.sketches
    by_ends: Counter[tuple[str, ...]] = Counter()
    for movement, n_passed in totals.items():
        by_ends[movement[:2]] += n_passed
    most = max(*by_ends.values(), 1)
    strokes = tuple(
        replace(own, weight=(by_ends[own.ends] / most) ** 0.5, label=f"{by_ends[own.ends]:,}") for own in routes.strokes
    )
    title = f"{totals.total():,} passed in {phrases.duration(sum(source.log.analysed_s for source in result.sources))}"
    return [replace(routes, title=title, strokes=strokes), *others]


def count_tables(result: Analysis) -> list[dict[str, Any]]:
    """For each kind of road user, a row for each arm that it came from, and a column for each that it left by."""
    totals, tables = _totals(result), []
    for user in sorted({user for *_, user in totals}, reverse=True):
        origins, destinations = (sorted({own[end] for own in totals if own[2] == user}) for end in (0, 1))
        rows = {origin: [totals.get((origin, to, user)) for to in destinations] for origin in origins}
        tables.append({"user": user, "destinations": destinations, "rows": rows})
    return tables

"""What all pages share: templates, and drawings as SVG."""

import base64
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy import ndarray

from anom.common import phrases
from anom.outputs.drawing.canvas import Canvas
from anom.outputs.drawing.encoding import jpeg
from anom.pipeline.sketch import Sketch

WIDTH = 400  # of every drawing, in its own units
MARGIN = 11  # for a place's name
LABEL_WIDTH, LABEL_HEIGHT = 46, 12


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"duration": phrases.duration, "counted": phrases.counted, "clock": phrases.clock}
    environment.filters["rarity"] = phrases.rarity
    environment.globals["width"] = WIDTH
    environment.filters["words"] = lambda name: name.replace("_", " ")
    return environment


def render(template: str, **content: Any) -> str:
    return _environment().get_template(template).render(**content)


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def svg_path(pixels: ndarray) -> str:
    """One point makes a dot, given round line ends."""
    whole = np.round(pixels, 1)
    whole = whole[np.append(True, np.diff(whole, axis=0).any(1))]
    return "M" + "L".join(f"{x:g} {y:g}" for x, y in whole.tolist()) + "h0" * (len(whole) == 1)


def drawn(sketch: Sketch, canvas: Canvas) -> dict[str, Any]:
    height = canvas.height(WIDTH)
    paths = [canvas.pixels(stroke.points, WIDTH) for stroke in sketch.strokes]
    strokes = [
        {"path": svg_path(path), "weight": round(own.weight, 2), "dot": len(path) == 1, "name": " to ".join(own.ends)}
        for own, path in zip(sketch.strokes, paths, strict=True)
    ]
    named = canvas.pixels(np.array([at for _, *at in sketch.places]), WIDTH).clip(
        MARGIN, (WIDTH - MARGIN, height - MARGIN)
    )
    far = 0 if sketch.farthest_row is None else canvas.pixels(np.array([[0, sketch.farthest_row]]), WIDTH)[0, 1]
    return {
        "title": sketch.title,
        "far": round(max(far, 0), 1),
        "height": height,
        "strokes": strokes,
        "places": [(name, *at) for (name, *_), at in zip(sketch.places, named.round(1).tolist(), strict=True)],
        "labels": _labels(sketch, paths, list(named @ (1, 1j))),
        "north_up": canvas.north_up,
    }


def _labels(sketch: Sketch, paths: list[ndarray], taken: list[complex]) -> list[tuple[str, float, float]]:
    """Each on its own path: where that is plainly no other, or as near to there as the other labels leave room."""
    labels = []
    for stroke, path in sorted(zip(sketch.strokes, paths, strict=True), key=lambda own: np.ptp(own[1], axis=0).max()):
        if stroke.label:
            points = path @ (1, 1j)
            apart = points[:, None] - np.array(taken)
            room = np.maximum(np.abs(apart.real) / LABEL_WIDTH, np.abs(apart.imag) / LABEL_HEIGHT).min(1, initial=1)
            taken.append(at := points[(WIDTH * room - np.abs(points - points[stroke.label_at])).argmax()])
            labels.append((f"{'→'.join(stroke.ends)} {stroke.label}", round(at.real, 1), round(at.imag, 1)))
    return labels


def learnt(sketches: list[Sketch], view: ndarray | None, canvas: Canvas | None = None) -> dict[str, Any]:
    """For the template `drawings.html`. `view` is a picture of all of `canvas`, or else of the sketches' extent."""
    canvas = canvas or Canvas(sketches[0].extent, sketches[0].north_up)
    canvas = canvas.padded() if view is None else canvas
    groups = [(name, [drawn(s, canvas) for s in group]) for name, group in groupby(sketches, lambda s: s.group)]
    picture = None if view is None else data_url("image/jpeg", jpeg(view))
    return {"groups": groups, "picture": picture, "height": canvas.height(WIDTH)}

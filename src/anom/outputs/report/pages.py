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
    environment.filters["words"] = lambda name: name.replace("_", " ")
    return environment


def render(template: str, **content: Any) -> str:
    return _environment().get_template(template).render(width=WIDTH, **content)


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def svg_path(pixels: ndarray) -> str:
    """One point makes a dot, given round line ends."""
    whole = np.round(pixels, 1)
    whole = whole[np.append(True, np.diff(whole, axis=0).any(1))]
    return "M" + "L".join(f"{x:g} {y:g}" for x, y in whole.tolist()) + "h0" * (len(whole) == 1)


def drawn(sketch: Sketch, canvas: Canvas) -> dict[str, Any]:
    strokes = [
        {"path": svg_path(canvas.pixels(s.points, WIDTH)), "weight": round(s.weight, 2), "dot": len(s.points) == 1}
        for s in sketch.strokes
    ]
    far = 0 if sketch.farthest_row is None else canvas.pixels(np.array([[0, sketch.farthest_row]]), WIDTH)[0, 1]
    return {
        "title": sketch.title,
        "far": round(max(far, 0), 1),
        "height": canvas.height(WIDTH),
        "strokes": strokes,
        "north_up": canvas.north_up,
    }


def learnt(sketches: list[Sketch], view: ndarray | None, canvas: Canvas | None = None) -> dict[str, Any]:
    """For the template `learnt.html`. `view` is a picture of all of `canvas`, or else of the sketches' extent."""
    canvas = canvas or Canvas(sketches[0].extent, sketches[0].north_up)
    canvas = canvas.padded() if view is None else canvas
    groups = [(name, [drawn(s, canvas) for s in group]) for name, group in groupby(sketches, lambda s: s.group)]
    picture = None if view is None else data_url("image/jpeg", jpeg(view))
    return {"groups": groups, "picture": picture, "height": canvas.height(WIDTH)}

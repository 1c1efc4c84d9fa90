import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anom
from anom import modelfile

FIXTURES = Path(__file__).with_name("fixtures")
INPUTS = {"crowd": "crowd.mp4", "traffic": "traffic.csv.gz"}


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rezipped(path, content):
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in content.items():
            archive.writestr(name, member)
    return path


@pytest.mark.parametrize("kind", INPUTS)
def test_a_model_of_format_1_still_loads_and_scores_alike(kind):
    result = anom.load(FIXTURES / f"{kind}.anom").detect(FIXTURES / INPUTS[kind])
    scores, expected = result.scores_frame().score, pd.read_csv(FIXTURES / f"{kind}-scores.csv").score
    assert len(result.events) == 1
    assert np.quantile(np.abs(scores - expected), 0.9) < 0.3  # processors and decoders round differently


@pytest.mark.parametrize("kind", INPUTS)
@given(data=st.data())
def test_a_tampered_model_is_refused_or_works(tmp_path_factory, kind, data):
    content = members(FIXTURES / f"{kind}.anom")
    if data.draw(st.booleans()):
        name = data.draw(st.sampled_from(sorted(set(content) - {"header.json"})))
        array, file = np.load(io.BytesIO(content[name])), io.BytesIO()
        changes = [lambda a: a[:-1], lambda a: a[..., None], lambda a: a[:0], lambda a: np.concatenate([a, a], -1)]
        if not array.dtype.names:
            changes += [lambda a: a * np.nan, lambda a: a.astype(int) - 7, lambda a: a.astype(int) + 10**6]
        np.save(file, data.draw(st.sampled_from(changes))(array))
        content[name] = file.getvalue()
    else:
        node = header = json.loads(content["header.json"])
        while isinstance(node, dict | list) and node:
            parent, key = node, data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
            node = node[key]
        parent[key] = data.draw(st.sampled_from([None, -1, 0, 10**9, "x", [], {}]))
        content["header.json"] = json.dumps(header)
    path = rezipped(tmp_path_factory.getbasetemp() / f"tampered-{kind}.anom", content)
    try:
        result = anom.load(path).detect(FIXTURES / INPUTS[kind], duration=3)
    except anom.InputError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(result.scores_frame().score).all()


@given(at=st.floats(0, 1), cut=st.booleans())
def test_damaged_bytes_are_named(tmp_path_factory, at, cut):
    content, path = (FIXTURES / "crowd.anom").read_bytes(), tmp_path_factory.getbasetemp() / "damaged.anom"
    index = int(at * (len(content) - 400))
    path.write_bytes(content[:index] + (b"" if cut else b"\xa5" * 300 + content[index + 300 :]))
    with pytest.raises(anom.InputError, match=r"damaged\.anom: "):
        anom.load(path)


def test_a_newer_or_oversized_model_says_so(tmp_path, monkeypatch):
    with pytest.raises(anom.InputError, match="newer version"):
        anom.load(rezipped(tmp_path / "a.anom", {"header.json": '{"format": 2}'}))
    monkeypatch.setattr(modelfile, "MAX_BYTES", 1000)
    with pytest.raises(anom.InputError, match="limit"):
        anom.load(FIXTURES / "crowd.anom")

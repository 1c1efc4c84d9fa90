import hashlib
import io
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import anom
from anom.alarms.channel import Prior
from anom.crowd import channels
from anom.crowd.channels.base import Finding
from anom.crowd.channels.jam import Jam
from anom.storage import archive, model_file
from anom.synthetic.walkway import walkway

FIXTURES = Path(__file__).with_name("fixtures")
# Each model of format 1: its input, the kinds that may name what was planted there, when that was, and its digest.
FORMAT_1 = {
    "crowd": ("crowd.mp4", {"running", "fast_mover"}, 4, "4ed845031df3"),
    "taught": ("crowd.mp4", {"running", "fast_mover"}, 4, "882344ab35dd"),
    "traffic": ("traffic.csv.gz", {"wrong_way"}, 7.5, "9cc6fd8032ad"),
    "junction": ("junction.mp4", {"wrong_way"}, 6.5, "75bd179530c0"),
}


@pytest.fixture(scope="module")
def migrated(once):
    """A folder of the same models, opened and saved again."""

    def make(folder):
        for name in FORMAT_1:
            anom.load(FIXTURES / f"{name}.anom").save(folder / f"{name}.anom")
        return folder

    return once("migrated", make)


def members(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def rezipped(path, content):
    with zipfile.ZipFile(path, "w") as file:
        for name, member in content.items():
            file.writestr(name, member)
    return path


def edited(source, path, change):
    content = members(source)
    header = json.loads(content["header.json"])
    change(header)
    return rezipped(path, content | {"header.json": json.dumps(header)})


@pytest.mark.parametrize("name", FORMAT_1)
def test_a_model_of_format_1_still_finds_what_was_planted(name, migrated):
    source, kinds, start_s, digest = FORMAT_1[name]
    assert hashlib.sha256((FIXTURES / f"{name}.anom").read_bytes()).hexdigest().startswith(digest)
    events = anom.load(FIXTURES / f"{name}.anom").detect(FIXTURES / source).events
    assert events == anom.load(migrated / f"{name}.anom").detect(FIXTURES / source).events
    assert events[0].start_s == pytest.approx(start_s, abs=1)
    assert {event.kind for event in events} <= kinds


@pytest.mark.parametrize("name", ["crowd", "traffic"])
def test_a_model_of_format_1_scores_much_as_it_did(name, migrated):
    scores = anom.load(migrated / f"{name}.anom").detect(FIXTURES / FORMAT_1[name][0]).scores_frame().score
    expected = pd.read_csv(FIXTURES / f"{name}-scores.csv").score
    assert np.corrcoef(scores, expected)[0, 1] > 0.9  # the calibration has changed, most of all after short training
    assert ((scores >= 0) == (expected >= 0)).mean() > 0.9


def test_format_1_keeps_its_parameters_mask_view_lessons_and_sample(migrated):
    old = np.load(FIXTURES / "taught.anom")
    detector = anom.load(migrated / "taught.anom")
    assert detector.get_params() == json.loads(old["header.json"])["params"]
    np.testing.assert_array_equal(detector.ignored_, old["ignored"])
    np.testing.assert_array_equal(detector.view_.picture, old["view/picture"])
    assert [lesson["length_s"] for lesson in detector.lessons_] == [8]
    assert not detector.detect(FIXTURES / "taught.mp4").events
    assert anom.load(migrated / "crowd.anom").detect(FIXTURES / "taught.mp4").events
    with np.load(migrated / "taught.anom") as new, old:
        for name in ("windows", "cuboids", "values"):
            assert new[f"sample/arrays/{name}"].tobytes() == old[f"memory/arrays/{name}"].tobytes()


def test_a_format_1_model_of_slow_footage_goes_on_measuring_as_it_learnt_to():
    detector = anom.load(FIXTURES / "slow.anom")
    assert detector.rate == 2
    assert not detector.detect(np.array(list(walkway(40, fps=2, seed=2))), fps=2).events


def test_a_format_1_model_that_scan_made_is_learnt_again_as_scan_would():
    assert anom.load(FIXTURES / "scanned.anom").fitted_.basis.vetted is False


def test_a_new_channel_is_one_class_and_one_line_and_older_models_gain_it(migrated, tmp_path, monkeypatch):
    @dataclass(frozen=True)
    class Deserted(Jam):
        kind, prior = "deserted", Prior(share=1, scale=0.01, floor=0.5)
        usual_movers: float

        @classmethod
        def learn(cls, model, seen):
            return cls(model.maps.usual_movers)

        def measure(self, crowd):
            return Finding(1 - crowd.movers / self.usual_movers, crowd.pace)

    empty = np.array(list(walkway(0.1)) * 80)
    assert not anom.load(migrated / "crowd.anom").detect(empty, fps=10).events
    monkeypatch.setitem(channels.BY_SCORING, "surprise", (*channels.BY_SCORING["surprise"], Deserted))
    anom.load(migrated / "crowd.anom").save(tmp_path / "m.anom")
    monkeypatch.setattr(model_file, "train", None)  # what is up to date is not learnt again
    assert [event.kind for event in anom.load(tmp_path / "m.anom").detect(empty, fps=10).events] == ["deserted"]


def test_channels_are_stored_by_name(migrated, tmp_path):
    def reverse(header):
        for part, key in (("model", "channels"), ("calibration", "tails")):
            header["learnt"][part][key] = dict(reversed(header["learnt"][part][key].items()))

    paths = migrated / "crowd.anom", edited(migrated / "crowd.anom", tmp_path / "m.anom", reverse)
    pd.testing.assert_frame_equal(*(anom.load(path).detect(FIXTURES / "crowd.mp4").scores_frame() for path in paths))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header: header.update(format=3), "format 3 needs a newer version"),
        (lambda header: header["features"].update(version=99), "need a newer version"),
        (lambda header: header["features"]["constants"].update(cell=8), "other constants"),
    ],
)
def test_a_model_from_another_version_is_not_called_damaged(migrated, tmp_path, change, cause):
    with pytest.raises(anom.InputError, match=cause):
        anom.load(edited(migrated / "crowd.anom", tmp_path / "m.anom", change))


@pytest.mark.parametrize("kind", ["crowd", "traffic"])
@given(data=st.data())
def test_a_tampered_model_is_refused_or_works(tmp_path_factory, migrated, kind, data):
    tamper(migrated, kind, data, tmp_path_factory.getbasetemp())


@settings(max_examples=20)
@given(data=st.data())
def test_a_tampered_model_of_format_1_is_refused_or_works(tmp_path_factory, data):
    tamper(FIXTURES, "crowd", data, tmp_path_factory.getbasetemp())


def tamper(folder, kind, data, work):
    content = members(folder / f"{kind}.anom")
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
    path = rezipped(work / f"tampered-{kind}.anom", content)
    try:
        result = anom.load(path).detect(FIXTURES / FORMAT_1[kind][0], duration=3)
    except anom.InputError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(result.scores_frame().score).all()


@given(at=st.floats(0, 1), cut=st.booleans())
def test_damaged_bytes_are_named(tmp_path_factory, migrated, at, cut):
    content, path = (migrated / "crowd.anom").read_bytes(), tmp_path_factory.getbasetemp() / "damaged.anom"
    index = int(at * (len(content) - 400))
    path.write_bytes(content[:index] + (b"" if cut else b"\xa5" * 300 + content[index + 300 :]))
    with pytest.raises(anom.InputError, match=r"damaged\.anom: "):
        anom.load(path)


def test_an_oversized_model_says_so(monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(anom.InputError, match="limit"):
        anom.load(FIXTURES / "crowd.anom")

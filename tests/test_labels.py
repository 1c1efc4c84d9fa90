"""A label's kind is understood however it is typed, or refused."""

import pytest

from anom import InputError
from anom.evaluation import evaluate


def figures(folder, kind, column="kind", span="6,7"):
    """For one incident, and one more interval of `kind` in which an event was raised."""
    rows = "".join(f"a.mp4,{second},{second + 1},{second in (2, 6):d}\n" for second in range(9))
    (folder / "scores.csv").write_text("source,start_s,end_s,score\n" + rows)
    (folder / "events.csv").write_text("source,start_s,end_s,raised_s\na.mp4,2,3,3\na.mp4,6,7,7\n")
    labels = f"file,start_s,end_s,{column}\na.mp4,2,3,panic\na.mp4,{span},{kind}\n"
    (folder / "labels.csv").write_text(labels, encoding="utf-8")
    found = evaluate(folder, folder / "labels.csv").figures
    return found["incidents"], found["false_alarms"], list(found["auroc_by_kind"])


@pytest.mark.parametrize(
    "kind", ["unsure.", "(Unsure)", "not sure", "un-sure", "?", "panic?", "fight (unsure)", "ignore"]
)
def test_doubt_counts_neither_for_nor_against(tmp_path, kind):
    assert figures(tmp_path, kind) == (1, 0, ["panic"])


def test_other_spellings_of_kinds_and_their_column(tmp_path):
    assert figures(tmp_path, "Normal.") == (1, 1, ["panic"])
    assert figures(tmp_path, "Panic!") == (2, 0, ["panic"])
    assert figures(tmp_path, "abnormal") == (2, 0, ["abnormal", "panic"])
    assert figures(tmp_path, "unsure", column="Label") == (1, 0, ["panic"])


@pytest.mark.parametrize("kind", ["unsrue", "unknown"])
def test_a_kind_that_could_mean_either_is_refused(tmp_path, kind):
    with pytest.raises(InputError, match=f"'{kind}' is unclear"):
        figures(tmp_path, kind)


def test_a_label_may_be_an_instant_but_not_run_backwards(tmp_path):
    assert figures(tmp_path, "fall", span="6,6") == (2, 0, ["fall", "panic"])
    with pytest.raises(InputError, match="label 2 needs"):
        figures(tmp_path, "fall", span="7,6")

"""Turning counts, against what the generated junction's vehicles really did."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from anom import IncompleteError, TrafficCascade, load
from anom.synthetic.common import Incident
from anom.synthetic.junction import junction_tracks, traffic

TURNS = {"straight": 2, "right": 3, "left": 1, "u_turn": 0}  # arms clockwise
ARMS = "DABC"  # the generator's, from the left


def truth(seconds, incidents, seed):
    """Those that were seen to pass the middle of the junction."""
    seen = {}
    for _, vehicles in traffic(seconds, incidents, seed):
        for vehicle in vehicles:
            seen.setdefault(vehicle.id, [vehicle, vehicle.along])
    passed = (own for own, first in seen.values() if first < 52 and own.along > 60)
    return Counter((ARMS[own.arm], ARMS[(own.arm + TURNS[own.route]) % 4]) for own in passed)


def counted(result):
    return Counter(result.movements_frame().groupby(["from", "to"])["count"].sum().to_dict())


@pytest.mark.parametrize("break_s", [np.inf, 4], ids=["whole", "broken"])
def test_each_vehicle_counts_once_even_on_a_turn_that_training_never_saw(traffic_model, break_s):
    def incidents():
        return [Incident("u_turn", 100), Incident("left", 300)]

    true = truth(1300, incidents(), 3)
    found = counted(load(traffic_model).detect(pd.DataFrame(junction_tracks(1300, incidents(), 3, break_s=break_s))))
    assert ((found - true) + (true - found)).total() <= 0.015 * true.total()
    if break_s == np.inf:  # nothing joins a track that breaks within a U-turn
        assert [found[pair] for pair, count in true.items() if count == 1] == [1, 1]


def test_bins_keep_to_the_wall_clocks_quarters_and_tell_what_was_not_seen(traffic_model):
    table = pd.DataFrame(junction_tracks(1200, seed=3)).query("not 400 < time_s < 700")
    table["time_s"] = pd.Timestamp("2026-03-01 08:10") + pd.to_timedelta(table.time_s, "s")
    with pytest.raises(IncompleteError) as hole:
        load(traffic_model).detect(table.rename(columns={"time_s": "time"}))
    bins = hole.value.result.movements_frame().groupby("start_time").agg({"count": "sum", "analysed_s": "max"})
    assert [time[11:16] for time in bins.index] == ["08:10", "08:15"]
    assert bins.analysed_s.tolist() == pytest.approx([300, 600], abs=2)
    assert (bins["count"] / bins.analysed_s).between(0.4, 0.7).all()


def test_walkers_are_counted_apart_and_a_crowds_result_has_no_movements(crowd, clean_video, tmp_path):
    steps = np.arange(150)
    walkers = [
        pd.DataFrame({"time_s": at + steps / 10, "track_id": -2 - at, "x": 20 + steps, "y": 20.0, "label": "person"})
        for at in range(0, 280, 14)
    ]
    table = pd.concat([pd.DataFrame(junction_tracks(300)).assign(label="car"), *walkers])
    TrafficCascade().fit(table).detect(table).save(tmp_path, report=False)
    assert pd.read_csv(tmp_path / "movements.csv").groupby("class")["count"].sum()["pedestrian"] == len(walkers)
    crowd.detect(clean_video).save(tmp_path, report=False)
    assert not (tmp_path / "movements.csv").exists()

"""Generated footage and the models learnt from it, made once however many workers run the tests."""

import os

# The workers already use every core. This must come before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pickle
import signal
import time

import pandas as pd
import pytest
from hypothesis import settings

import anom
from anom.synthetic.common import Incident, film
from anom.synthetic.junction import junction_pictures, junction_tracks
from anom.synthetic.walkway import walkway

pytest.register_assert_rewrite("support", "servers")
pytest_plugins = ["browsers"]
# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"no test may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def made(name, make):
        folder = root / name
        try:
            folder.mkdir()
        except FileExistsError:
            deadline = time.monotonic() + 300
            while not (folder / "ready").exists():
                assert time.monotonic() < deadline, f"another worker never finished {name}"
                time.sleep(0.1)
        else:
            try:
                (folder / "value").write_bytes(pickle.dumps(make(folder)))
            finally:
                (folder / "ready").touch()
        return pickle.loads((folder / "value").read_bytes())

    return made


@pytest.fixture(scope="session")
def crowd_model(once):
    def make(folder):
        normal = film(folder / "normal.mp4", walkway(180, seed=1), 10)
        anom.CrowdDetector().fit(normal).save(folder / "crowd.anom")
        return folder / "crowd.anom"

    return once("crowd-model", make)


@pytest.fixture
def crowd(crowd_model):
    return anom.load(crowd_model)


@pytest.fixture(scope="session")
def clean_video(once):
    """14 s at 30 fps. People run from second 9."""
    pictures = walkway(14, [Incident("running", 9)], fps=30, seed=3)
    return once("clean-video", lambda folder: film(folder / "clean.mp4", pictures, 30, g=30))


@pytest.fixture(scope="session")
def traffic_model(once):
    def make(folder):
        pd.DataFrame(junction_tracks(900, seed=1)).to_csv(folder / "normal.csv", index=False)
        anom.TrafficCascade().fit(folder / "normal.csv").save(folder / "traffic.anom")
        return folder / "traffic.anom"

    return once("traffic-model", make)


@pytest.fixture
def traffic(traffic_model):
    return anom.load(traffic_model)


@pytest.fixture(scope="session")
def clean_table():
    """Two minutes of tracks with a wrong-way driver and a red-light run."""
    return pd.DataFrame(junction_tracks(120, [Incident("wrong_way", 25), Incident("red_light", 80)], seed=2))


@pytest.fixture(scope="session")
def junction_model(once):
    def make(folder):
        normal = film(folder / "normal.mp4", junction_pictures(360, seed=1), 10)
        anom.TrafficCascade().fit(normal).save(folder / "junction.anom")
        return folder / "junction.anom"

    return once("junction-model", make)


@pytest.fixture(scope="session")
def junction_video(once):
    """20 s with a wrong-way driver."""
    pictures = junction_pictures(20, [Incident("wrong_way", 6)], seed=2)
    return once("junction-video", lambda folder: film(folder / "junction.mp4", pictures, 10, g=10))

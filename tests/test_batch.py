import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

import pytest
from servers import Process
from support import ANOM, free_port, run, wait_until

from anom import InputError
from anom.site import batch
from anom.site.cameras import read_site

N_FILES = 8


@pytest.fixture
def site(crowd_model, clean_video, traffic_model, clean_table, tmp_path):
    (tmp_path / "gate").mkdir()
    for number in range(N_FILES - 1):
        shutil.copy(clean_video, tmp_path / f"gate/{number}.mp4")
    clean_table.to_csv(tmp_path / "tracks.csv")
    (tmp_path / "site.toml").write_text(
        f"[cameras.gate]\nmodel = '{crowd_model}'\nrecordings = 'gate'\n"
        f"[cameras.junction]\ndetector = 'traffic'\ntrain = '{traffic_model.with_name('normal.csv')}'\n"
        "recordings = ['*.csv']\n"
    )
    return tmp_path / "site.toml"


def finished(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("*/*/done.json")}


def test_a_killed_run_resumes_and_a_bad_file_is_survived(site):
    out = site.with_name("out")
    with subprocess.Popen([*ANOM, "batch", site, "-o", out, "--jobs", "1"]) as process:
        wait_until(lambda: finished(out), 120)
        process.kill()
    before, trained = finished(out), (out / "junction/model.anom").stat().st_mtime_ns
    assert len(before) < N_FILES
    site.with_name("gate").joinpath("bad.mp4").write_text("junk")
    done = run("batch", site, "-o", out)
    assert done.returncode == 1
    assert "gate: bad.mp4: not a video" in done.stderr
    assert len(finished(out)) == N_FILES + 1
    assert before.items() <= finished(out).items()
    assert (out / "junction/model.anom").stat().st_mtime_ns == trained
    assert "9 events on 2 cameras" in (out / "index.html").read_text()


def test_a_job_that_kills_its_worker_fails_alone():
    jobs = [partial(dict, error=None), partial(os._exit, 1), partial(dict, error=None)]
    outcomes = batch.run_jobs(jobs, partial(batch._local, 2), lambda done: None)
    assert [outcome["error"] for outcome in outcomes] == [None, "its worker failed (BrokenProcessPool)", None]


def test_a_dask_cluster_survives_a_dead_worker(site):
    pytest.importorskip("distributed")
    port, out, dask = free_port(), site.with_name("out"), [sys.executable, "-m", "dask"]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with ExitStack() as stack:
        stack.enter_context(Process([*dask, "scheduler", "--port", port, *local], port))
        workers = [
            stack.enter_context(Process([*dask, "worker", address, "--nthreads=1", "--no-nanny", *local])) for _ in "ab"
        ]
        with subprocess.Popen([*ANOM, "batch", site, "-o", out, "--scheduler", address]) as process:
            wait_until(lambda: finished(out), 120)
            workers[0].kill()
            assert process.wait(120) == 0
    assert len(finished(out)) == N_FILES
    assert "9 events on 2 cameras" in (out / "index.html").read_text()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[cameras.a]\nmodle = 'x'", "no setting modle"),
        ("[cameras.a]\ntrain = 'x'", "needs detector"),
        ("[cameras.'../a']\nmodel = 'x'", "named with letters"),
        ("[cameras.a]\nmodel = 3", "wrong type"),
        ("[cameras.a\n", "line 1"),
    ],
)
def test_mistakes_in_a_site_file_are_named(tmp_path, content, cause):
    (tmp_path / "site.toml").write_text(content)
    with pytest.raises(InputError, match=f"site.toml: .*{cause}"):
        read_site(tmp_path / "site.toml")

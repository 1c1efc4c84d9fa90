import hashlib
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from functools import partial
from types import SimpleNamespace

import cv2
import pandas as pd
import pytest
from servers import PASSWORD, Process, web_server
from support import ANOM, ffmpeg, free_port, run, wait_until

from anom import InputError
from anom.outputs.result import Result
from anom.site import batch, cluster, workers
from anom.site.cameras import SETTINGS, read_site
from anom.sources.options import ReadOptions
from anom.synthetic.common import Incident, film
from anom.synthetic.junction import junction_tracks
from anom.synthetic.walkway import walkway

N_FILES = 3


@pytest.fixture(scope="module")
def clip(once):
    """One event in 7 s."""
    pictures = walkway(7, [Incident("running", 4)], seed=3)
    return once("batch-clip", lambda folder: film(folder / "clip.mp4", pictures, 10))


class Site:
    """A site of one camera, `gate`, whose jobs run in this process."""

    def __init__(self, folder):
        self.folder, self.file, self.out = folder, folder / "site.toml", folder / "out"
        (folder / "gate").mkdir()

    def describe(self, **settings):
        lines = [f"{key} = {json.dumps(value, default=str)}\n" for key, value in settings.items()]
        self.file.write_text("[cameras.gate]\n" + "".join(lines))

    def add(self, source, *names):
        for name in names:
            shutil.copy(source, self.folder / "gate" / name)

    def run(self):
        return "\n".join(batch.run_site(self.file, self.out))

    @property
    def index(self):
        return (self.out / "index.html").read_text()

    def written(self, pattern="*/*/*"):
        return {path: path.stat().st_mtime_ns for path in self.out.glob(pattern)}

    def finished(self):
        return self.written("*/*/done.json")


@pytest.fixture
def site(tmp_path, monkeypatch):
    @contextmanager
    def threads(n_jobs):
        with ThreadPoolExecutor(1) as pool:
            yield workers.Workers(pool)

    monkeypatch.setattr(batch, "local_workers", threads)
    # Drawing a report takes longer than all the rest.
    monkeypatch.setattr(Result, "report", lambda *arguments: '<!doctype html><p class="brand">anom </p>')
    return Site(tmp_path)


@pytest.fixture
def busy_site(site, crowd_model, clip):
    site.add(clip, *(f"{number}.mp4" for number in range(N_FILES)))
    site.describe(model=crowd_model, recordings="gate")
    return site


def test_a_killed_run_resumes_and_a_bad_file_is_survived(busy_site):
    site = busy_site
    with subprocess.Popen([*ANOM, "batch", site.file, "-o", site.out, "--jobs", "1"]) as process:
        wait_until(site.finished, 120)
        process.kill()
    before = site.finished()
    assert len(before) < N_FILES
    (site.folder / "gate/bad.mp4").write_text("junk")
    done = run("batch", site.file, "-o", site.out)
    assert done.returncode == 1
    assert "gate: bad.mp4: not a video" in done.stderr
    assert len(site.finished()) == N_FILES + 1
    assert before.items() <= site.finished().items()
    assert f"{N_FILES} events on 1 camera" in site.index


def test_a_job_that_kills_its_worker_fails_alone():
    jobs = [partial(str, ""), partial(os._exit, 1), partial(str, "")]
    errors = dict(workers.run_jobs(jobs, partial(workers.local_workers, 1)))
    assert errors == {0: "", 1: "its worker failed (BrokenProcessPool)", 2: ""}


def test_good_results_outlive_their_recordings(site, crowd_model, clip):
    gate, model = site.folder / "gate", site.folder / "gate.anom"
    site.add(clip, "purged.mp4")
    ffmpeg("-i", clip, "-c", "copy", "-movflags", "faststart", gate / "spoilt.mp4")
    site.describe(model=shutil.copy(crowd_model, model), recordings="gate")
    assert not site.run()
    before = site.written()

    def run_again():
        said = site.run()
        assert before.items() <= site.written().items()
        assert "2 events on 1 camera" in site.index
        return said

    (gate / "purged.mp4").unlink()
    assert not run_again()
    os.truncate(gate / "spoilt.mp4", clip.stat().st_size // 2)
    assert "its earlier results are kept" in run_again()
    (gate / "spoilt.mp4").write_text("junk")
    assert "spoilt.mp4: not a video" in run_again()
    site.describe(model=model, recordings=["gate/purged.mp4", "gate/spoilt.mp4"])
    assert "purged.mp4: it is missing" in run_again()
    model.unlink()
    assert "gate.anom" in run_again()
    site.describe(model=crowd_model, recordings="gate")
    shutil.rmtree(gate)
    assert "No such file" in run_again()


def test_a_deleted_report_is_rebuilt_and_an_unlisted_recording_leaves_the_index(site, crowd_model, clip):
    site.add(clip, "a.mp4")
    site.describe(model=crowd_model, recordings="gate")
    site.run()
    (report,) = site.out.glob("gate/a-*/report.html")
    report.unlink()
    assert not site.run()
    assert report.exists()
    site.describe(model=crowd_model, recordings="elsewhere")
    site.run()
    assert "0 events on 1 camera" in site.index


def test_results_of_the_first_version_are_found(site, crowd_model, clip):
    site.add(clip, "a.mp4")
    site.describe(model=crowd_model, recordings="gate")
    site.run()
    source = str(site.folder.resolve() / "gate/a.mp4")
    record = site.out / f"gate/a-{hashlib.sha256(repr((source,)).encode()).hexdigest()[:8]}/done.json"
    content = json.loads(record.read_text())
    then = {key: content[key] for key in ("events", "analysed_s", "blind_s", "error", "inputs")}
    record.write_text(json.dumps(then, indent=2) + "\n")
    (site.folder / "gate/a.mp4").unlink()
    site.run()
    assert "1 event on 1 camera" in site.index


def test_a_model_outlives_its_training_footage(site, clean_table):
    for seed in (1, 2):
        pd.DataFrame(junction_tracks(60, seed=seed)).to_csv(site.folder / f"gate/{seed}.csv")
    clean_table.to_csv(site.folder / "tracks.csv")
    site.describe(detector="traffic", train="gate/*.csv", recordings="tracks.csv")
    assert not site.run()
    before, headline = site.written() | site.written("gate/model.anom"), site.index.split("h1>")[1]
    for seed in (1, 2):
        (site.folder / f"gate/{seed}.csv").unlink()
        assert not site.run()
    (site.folder / "gate/3.csv").write_text("junk")
    assert "the earlier model is kept" in site.run()
    assert before == site.written() | site.written("gate/model.anom")
    assert headline in site.index
    assert "report.html" in site.index


def test_addresses_that_differ_only_in_their_query_get_a_folder_each(site, crowd_model, clip):
    streamable = site.folder / "streamable.mp4"
    ffmpeg("-i", clip, "-c", "copy", "-movflags", "faststart", streamable)

    def answer(request):
        return (200, streamable.read_bytes()) if request.path.endswith(f"&key={PASSWORD}") else (403, b"")

    with web_server(answer) as host:
        addresses = [f"http://{host}/get?clip={number}&key={PASSWORD}" for number in (1, 2)]
        site.describe(model=crowd_model, recordings=addresses)
        assert not site.run()
    before = site.finished()
    assert not site.run()
    assert len(before) == 2
    assert before == site.finished()
    assert "2 events on 1 camera" in site.index
    everything = "".join(f"{path}{path.read_text()}" for path in site.written()) + site.index
    quick_hashes = [hashlib.sha256(repr((address,)).encode()).hexdigest()[:8] for address in addresses]
    assert not any(secret in everything for secret in (PASSWORD, *quick_hashes))


def test_joined_files_are_one_recording_through_additions_and_purges(site, crowd_model, clip):
    names = [f"2026-03-01_08-{minute:02d}-00.mp4" for minute in range(3)]
    site.describe(model=crowd_model, recordings="gate", join=True)
    for count, name in enumerate(names[:2], 1):
        site.add(clip, name)
        assert not site.run()
        assert len(site.finished()) == 1
        assert f": {count} event" in site.index
    before = site.written()
    (site.folder / "gate" / names[0]).unlink()
    assert not site.run()
    assert site.written() == before
    site.add(clip, names[2])
    assert not site.run()
    assert before.items() <= site.written().items()
    assert ": 3 events" in site.index


def test_a_folder_of_pictures_is_one_recording_that_is_run_again_when_one_changes(site, crowd_model, clip):
    ffmpeg("-i", clip, "-q:v", 2, site.folder / "gate/%03d.jpg")
    site.describe(model=crowd_model, recordings="gate/*.jpg", fps=10)
    assert not site.run()
    assert ": 1 event" in site.index
    before, picture = site.finished(), str(site.folder / "gate/010.jpg")
    cv2.imwrite(picture, cv2.imread(picture))
    assert not site.run()
    assert site.finished().keys() == before.keys()
    assert site.finished() != before


def test_a_folder_of_per_frame_tables_is_one_recording(site, clean_table):
    rows = clean_table[clean_table["time_s"] < 60]
    for frame, (_, seen) in enumerate(rows.groupby("time_s"), 1):
        lines = (f"2 {row.x / 1000:.5f} {row.y / 1000:.5f} 0.02 0.02 {row.track_id}\n" for row in seen.itertuples())
        (site.folder / f"gate/video_{frame}.txt").write_text("".join(lines))
    site.describe(detector="traffic", train="gate", recordings="gate", fps=rows["time_s"].nunique() / 60)
    assert not site.run()
    (record,) = site.finished()
    assert json.loads(record.read_text())["analysed_s"] == pytest.approx(60, abs=2)


def test_a_dask_cluster_without_workers_then_with_a_dead_one_then_without_its_scheduler(busy_site, clip):
    pytest.importorskip("distributed")
    site, port, dask = busy_site, free_port(), [sys.executable, "-m", "dask"]
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start():
        command = [*ANOM, "batch", site.file, "-o", site.out, "--scheduler", address]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        return process

    def ending(process):
        said = process.communicate(timeout=60)[1]
        assert "Traceback" not in said
        return process.returncode, said

    with ExitStack() as stack:
        scheduler = stack.enter_context(Process([*dask, "scheduler", "--port", port, *local], port))
        process = start()
        assert any("has no workers" in line for line in process.stderr)
        worker = [*dask, "worker", address, "--nthreads=1", "--no-nanny", *local]
        pair = [stack.enter_context(Process(worker)) for _ in "ab"]
        wait_until(site.finished, 120)
        pair[0].kill()
        assert ending(process)[0] == 0
        assert f"{N_FILES} events on 1 camera" in site.index

        site.add(clip, *(f"later-{number}.mp4" for number in range(50)))
        process = start()
        wait_until(lambda: len(site.finished()) > N_FILES, 120)
        scheduler.kill()
        status, said = ending(process)
    assert (status, "scheduler was lost" in said) == (1, True)
    assert site.index.count('report.html">') > N_FILES


def test_a_cluster_that_gets_no_worker_is_given_up(monkeypatch):
    monkeypatch.setattr(cluster, "WORKERS_S", 0.01)
    empty = SimpleNamespace(status="running", nthreads=lambda **settings: {})
    health = cluster._Health(empty, "tcp://scheduler", lambda text: None)
    with pytest.raises(workers.NoWorkersError, match="has no workers"):
        wait_until(health.check, 2)


def test_a_site_file_takes_every_way_of_reading(site):
    assert {field.name for field in fields(ReadOptions)} <= SETTINGS.keys()
    reading = {"fps": 10, "start": 1.5, "duration": 60, "join": True, "columns": "id=car"}
    site.describe(model="m.anom", source_certificate="gate.pem", **reading)
    assert read_site(site.file)[0].reading == reading | {"source_certificate": str(site.folder.resolve() / "gate.pem")}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[cameras.a]\nmodle = 'x'", "no setting modle"),
        ("[cameras.a]\ntrain = 'x'", "needs detector"),
        ("[cameras.'../a']\nmodel = 'x'", "named with letters"),
        ("[cameras.a]\nmodel = 3", "wrong type"),
        ("[cameras.a]\nmodel = 'x'\njoin = 'no'", "wrong type"),
        ("[cameras.a]\nmodel = 'x'\nfps = true", "wrong type"),
        ("[cameras.a\n", "line 1"),
    ],
)
def test_mistakes_in_a_site_file_are_named(tmp_path, content, cause):
    (tmp_path / "site.toml").write_text(content)
    with pytest.raises(InputError, match=f"site.toml: .*{cause}"):
        read_site(tmp_path / "site.toml")

"""The examples in the docs run."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from support import run

from anom.synthetic.common import Incident, film
from anom.synthetic.walkway import walkway

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture
def folder(once, traffic_model, clean_table, tmp_path):
    def make(shared):
        film(shared / "normal.mp4", walkway(40, seed=1), 10)
        film(shared / "eventful.mp4", walkway(30, [Incident("fast_mover", 10)], seed=2), 10)
        (shared / "labels.csv").write_text("file,start_s,end_s\neventful.mp4,10,14\n")
        lines = traffic_model.with_name("normal.csv").read_text().splitlines(keepends=True)
        (shared / "normal.csv").write_text("".join(lines[:25_000]))
        clean_table.to_csv(shared / "tracks.csv", index=False)
        return shared

    return shutil.copytree(once("doc-inputs", make), tmp_path / "work")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh") or blocks(p, "python")], ids=lambda p: p.name)
def test_examples_run(page, folder):
    (folder / "site.toml").write_text("".join(blocks(page, "toml")))
    for line in "".join(blocks(page, "sh")).splitlines():
        done = run(*shlex.split(line)[1:], cwd=folder)
        assert done.returncode == 0, done.stderr
    with chdir(folder):
        exec("".join(blocks(page, "python")), {})


def test_links_and_the_files_named_in_the_methods_exist():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    for name in re.findall(r"`([\w/]+\.pyx?)`", (ROOT / "docs/methods.md").read_text(encoding="utf-8")):
        assert any(ROOT.glob(f"src/**/{name}")), name


def test_the_tracker_example_announces_the_offenders(traffic_model, folder):
    command = [sys.executable, ROOT / "examples/push_tracks.py", traffic_model, folder / "tracks.csv"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line.split(": ")[1] for line in lines if line.startswith("start")] == ["wrong_way", "wrong_phase"]

"""The runner behind `make models` and `make results`, on tiny recipes."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from bench.results.shipping import SHIPPED  # noqa: E402

TINY_DGLIGHT = {"warm_rounds": 1, "warm_prompts": 4, "grpo_rounds": 0, "episodes": 1, "held_out_prompts": 2}
RECIPES = {
    "critic-field": {
        "method": "critic",
        "scenarios": ["grid:1x1"],
        "options": {"duration": 120},
        "config": {"critic": {"rounds": 2, "episodes": 1}},
    },
    "critic-llmlight": {"extends": "critic-field", "options": {"protocol": "llmlight"}},
    "colight": {"extends": "critic-field", "method": "colight", "config": {"colight": {"rounds": 1}}},
    "dglight-field": {
        "extends": "critic-field",
        "method": "dglight",
        "critic": "colight",
        "config": {"critic": None, "dglight": TINY_DGLIGHT, "learner": {"layers": 1}},
    },
    "dglight-llmlight": {"extends": "dglight-field"},  # the same command under another name
}
RECIPES |= {name: {"extends": "critic-field"} for name in SHIPPED if name not in RECIPES}


class Project:
    def __init__(self, folder):
        self.models, self.cache = folder / "models", folder / "cache"
        (self.models / "recipes").mkdir(parents=True)
        shutil.copy(ROOT / "models/README.md", self.models)
        for name in RECIPES:
            self.change(name)

    def change(self, name, **changes):
        (self.models / f"recipes/{name}.json").write_text(json.dumps({**RECIPES[name], **changes}))

    def start(self, *args):
        program = Path(os.environ["GREENWISE"]).resolve()
        paths = ("--program", program, "--cache", self.cache, "--models", self.models)
        command = [sys.executable, "-m", "bench.results", "models", "--jobs=1", *paths, *args]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=ROOT, start_new_session=True, **pipes)

    def __call__(self, *args, status=0):
        with self.start(*args) as process:
            said = process.communicate(timeout=300)[0]
        assert process.returncode == status, said
        return said

    def result(self):
        (path,) = self.cache.glob("*/result.json")
        return json.loads(path.read_text())


def started(said):
    return re.findall(r"^started +train/(.*)/seed0", said, re.MULTILINE)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_only_what_a_change_affects_is_run_again(project):
    assert started(project()) == ["critic-llmlight", "critic-field", "colight", "dglight-llmlight"]
    assert started(project()) == []
    project.change("colight", config={"colight": {"rounds": 2}})
    assert started(project()) == ["colight", "dglight-llmlight"]
    project("--clear", "*/colight/*")
    assert started(project()) == ["colight"]  # it comes out the same, so what depends on it stands


def test_a_shipped_model_runs_and_its_plain_command_repeats_it(project, greenwise, tmp_path):
    project()
    shipped = project.models / "dglight-field"
    assert all(path.is_file() and path.suffix not in (".jsonl", ".html") for path in shipped.iterdir())
    greenwise("run", "grid:1x1", "--duration", 30, "--threads", 1, "--controller", f"dglight:{shipped}")

    block = re.search(
        r"## Commands\n.*?```sh\n(.*?)```", (project.models / "README.md").read_text(), re.DOTALL
    )
    commands = block[1].split("\n\n")
    assert len(commands) == len(SHIPPED)
    environment = {"PATH": str(greenwise.program.parent), "OMP_NUM_THREADS": "1"}
    subprocess.run(commands[0], shell=True, cwd=tmp_path, env=environment, check=True, capture_output=True)
    for path in (project.models / "critic-llmlight").iterdir():
        assert path.read_bytes() == (tmp_path / "critic-llmlight" / path.name).read_bytes()


def test_a_failed_cell_stops_only_those_that_need_it_and_is_tried_again(project):
    project.change("colight", config={"colight": {"rounds": -1}})
    said = project(status=1)
    assert started(said) == ["critic-llmlight", "critic-field", "colight"]
    assert re.search(r"FAILED +train/colight/seed0: status 1: .*colight.rounds", said)
    assert (project.models / "critic-field").is_dir()
    assert not (project.models / "dglight-field").exists()
    assert started(project(status=1)) == ["colight"]


LONGER = {"critic": {"rounds": 150, "episodes": 4, "checkpoint_rounds": 10}}
ONE = ("--only", "train/critic-field/*")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_training_resumes(project, how):
    project.change("critic-field", config=LONGER)
    with project.start(*ONE) as process:
        while not list(project.cache.glob("*/model/checkpoint.json")):
            assert process.poll() is None
            time.sleep(0.002)
        (os.killpg if how == signal.SIGKILL else os.kill)(process.pid, how)
    assert not list(project.cache.glob("*/result.json"))
    assert started(project(*ONE)) == ["critic-field"]
    (attempts,) = (json.loads(path.read_text()) for path in project.cache.glob("*/attempts.json"))
    assert len(attempts) == 2
    assert project.result()["cpu_complete"] == (how == signal.SIGTERM)
    assert project.result()["cpu_s"] == pytest.approx((attempts[0] or 0) + attempts[1])
    assert project.result()["output"]["results"]["rounds"] == 150


def test_two_runners_share_a_cell(project):
    project.change("critic-field", config=LONGER)
    with project.start(*ONE) as first, project.start(*ONE) as second:
        said = first.communicate()[0] + second.communicate()[0]
    assert (first.returncode, second.returncode) == (0, 0), said
    assert started(said) == ["critic-field"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"critic": "dglight-field"}, "needs itself"),
        ({"scenario": []}, 'unknown key "scenario"'),
        ({"options": {"seed": 3}}, 'leave "seed" out'),
        ({"extends": "absent"}, "absent.json"),
    ],
)
def test_a_bad_recipe_is_one_line(project, changes, message):
    project.change("colight", **changes)
    (line,) = project(status=1).splitlines()
    assert message in line

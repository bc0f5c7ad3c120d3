"""train under mpirun."""

import json
import signal

import numpy as np
import pytest
from mpirun import Job, needs_mpi
from training import contents

pytestmark = needs_mpi

# With bf16, a last bit that differs becomes a thousandth.
TINY_MODEL = {
    "learner": {"layers": 2, "width": 32, "heads": 2, "mlp_width": 32},
    "lm": {"max_answer_tokens": 12, "precision": "f32"},
}
WARM = {"warm_rounds": 3, "warm_prompts": 16, "warm_batch": 4, "warm_learning_rate": 0.01, "episodes": 1}
SETTINGS = {
    "colight": {"rounds": 3, "memory": 100, "samples": 31, "max_epochs": 2},
    "critic": {"rounds": 2, "episodes": 2, "epochs": 1},
    "ddr": {"episodes": 4, "updates": 3, "test_episodes": 1, "batch": 2},
    "dglight": WARM
    | {
        "grpo_rounds": 1,
        "grpo_prompts": 9,
        "grpo_batch": 4,
        "grpo_learning_rate": 3e-3,
        "held_out_prompts": 5,
        "demand_faithful": False,
    },
    "oracletsc": WARM
    | {
        "ppo_rounds": 1,
        "streams": 3,
        "stream_decisions": 3,
        "ppo_batch": 4,
        "ppo_learning_rate": 3e-3,
        "test_decisions": 1,
    },
    "ranker": {"rounds": 2, "cases": 9, "batch": 4, "held_out_cases": 3},
}


def command(tmp_path, method, *more, **settings):
    config = tmp_path / f"{method}.json"
    config.write_text(json.dumps(TINY_MODEL | {method: SETTINGS[method] | settings}))
    return ["train", method, "grid:1x2", "--duration=200", "--threads=1", f"--config={config}", *more]


def numbers(value):
    if isinstance(value, dict | list):
        return [n for item in (value.values() if isinstance(value, dict) else value) for n in numbers(item)]
    return [value]


def weights(file):
    return np.frombuffer(file, np.float32, offset=8 + int.from_bytes(file[:8], "little"))


def assert_same_to_rounding(folder, other):
    """Adam turns a gradient that is 0 but for rounding into a whole step, so single weights may stray."""
    ours, theirs = contents(folder), contents(other)
    assert ours.keys() == theirs.keys()
    for name, file in ours.items():
        if name.endswith(".safetensors"):
            gaps = abs(weights(file) - weights(theirs[name]))
            assert np.quantile(gaps, 0.99) < 1e-5, name
        elif name.endswith(".jsonl"):
            own, expected = (
                numbers(list(map(json.loads, text.splitlines()))) for text in (file, theirs[name])
            )
            assert own == pytest.approx(expected, rel=1e-3, abs=1e-5), name


@pytest.mark.parametrize(
    ("method", "ranks"),
    [("colight", 2), ("critic", 3), ("ddr", 3), ("dglight", 2), ("oracletsc", 2), ("ranker", 3)],
)
def test_ranks_train_the_model_of_one_process(greenwise, tmp_path, method, ranks):
    alone = greenwise.json(*command(tmp_path, method, "--out=alone"))
    job = Job(greenwise, ranks, *command(tmp_path, method, "--out=spread", "--json")).finish()
    assert json.loads(job.stdout)["settings"] == alone["settings"]
    assert_same_to_rounding(tmp_path / "spread", tmp_path / "alone")
    assert job.others_wrote_nothing()


def test_an_adapter_gets_the_dropout_of_one_process(greenwise, tmp_path):
    greenwise(*command(tmp_path, "ranker", "--out=base"))
    args = command(tmp_path, "ranker", f"--base={tmp_path / 'base'}")
    greenwise(*args, "--out=alone")
    Job(greenwise, 2, *args, "--out=spread").finish()
    assert_same_to_rounding(tmp_path / "spread", tmp_path / "alone")


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("critic", {"rounds": 40, "checkpoint_rounds": 1, "learning_rate": 1e-4}),
        ("dglight", {"warm_rounds": 8, "warm_prompts": 8, "warm_learning_rate": 1e-3}),
    ],
    ids=["critic", "dglight"],
)
def test_a_killed_rank_ends_the_job_and_other_ranks_resume_it(greenwise, tmp_path, method, settings):
    args = command(tmp_path, method, "--resume", **settings)
    greenwise(*args, "--out=alone")
    job = Job(greenwise, 2, *args, "--out=spread")
    job.signal(1, signal.SIGKILL, when=(tmp_path / "spread/checkpoint.json").exists)
    assert "--resume" in job.error(status=128 + signal.SIGKILL)
    assert not (tmp_path / "spread/greenwise.json").exists()

    log = tmp_path / "spread/metrics.jsonl"  # a run that started afresh would lose the mark
    log.write_text(log.read_text().replace('"round"', '"ROUND"', 1))
    assert Job(greenwise, 3, *args, "--out=spread").finish().others_wrote_nothing()
    assert '"ROUND"' in log.read_text()
    assert_same_to_rounding(tmp_path / "spread", tmp_path / "alone")

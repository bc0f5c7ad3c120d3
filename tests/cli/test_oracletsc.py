"""`train oracletsc` and the `oracletsc` controller, as a user runs them."""

import json
import re
import shutil
from pathlib import Path

import pytest
from training import contents, resume_until_killed

TALKER = Path(__file__).resolve().parents[2] / "models/dglight-field"
WHERE = ["grid:1x2", "--duration", "300"]
SMALL = {
    "learner": {"layers": 1, "width": 32, "heads": 2, "mlp_width": 32},
    "lm": {"max_answer_tokens": 40},
    "voting": {},
    "oracletsc": {
        "warm_rounds": 2,
        "warm_prompts": 256,
        "warm_batch": 4,
        "warm_explanations": 1,
        "warm_learning_rate": 0.01,
        "episodes": 1,
        "ppo_rounds": 3,
        "streams": 3,
        "stream_decisions": 8,
        "ppo_batch": 8,
        "test_decisions": 240,
    },
}
BRIEF = {"warm_rounds": 0, "ppo_rounds": 1, "test_decisions": 0, "hurdle_quantile": 0.95}


def command(tmp_path, out, *more, **sections):
    config = tmp_path / "config.json"
    config.write_text(json.dumps({name: values | sections.get(name, {}) for name, values in SMALL.items()}))
    return ["train", "oracletsc", *WHERE, "--config", "config.json", "--out", out, *more]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def run(greenwise, tmp_path, *more, **config):
    shutil.rmtree(tmp_path / "run", ignore_errors=True)
    (tmp_path / "run.json").write_text(json.dumps(config))
    summary = greenwise.json(
        "run", *WHERE, "--controller=oracletsc:model", "--config=run.json", "--out=run", *more
    )
    return summary, lines(tmp_path / "run/decisions.jsonl")


@pytest.fixture(scope="module")
def trained_once(greenwise_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    greenwise_in(folder)(*command(folder, "model", "--threads", "1"))
    return folder / "model"


@pytest.fixture
def model(trained_once, tmp_path):
    return shutil.copytree(trained_once, tmp_path / "model")


def test_training_logs_each_round_and_tests_both_models_on_the_same_episodes(greenwise, model):
    metrics = lines(model / "metrics.jsonl")
    stages = " ".join(f"{line['stage']}:{line['round']}" for line in metrics)
    assert stages == "warm_start:1 warm_start:2 test:0 ppo:1 ppo:2 ppo:3 test:3"
    assert all(16 < line["decisions"] <= 24 for line in metrics if line["stage"] == "ppo")
    before, after = (line["likeliest"]["trip_times_s"] for line in metrics if line["stage"] == "test")
    change = json.loads((model / "greenwise.json").read_text())["results"]["trip_time_change"]
    assert change["episodes"] == len(before) == 2
    assert change["mean_s"] == pytest.approx((sum(after) - sum(before)) / 2)
    assert (model / "model.safetensors").read_bytes() != (model / "warm-start/model.safetensors").read_bytes()
    greenwise("run", *WHERE, "--controller", "oracletsc:model/warm-start")
    assert "this is a oracletsc model" in greenwise.error("run", *WHERE, "--controller", "dglight:model")


def test_a_killed_run_resumes_to_the_same_bytes_on_other_threads(greenwise, tmp_path, model):
    args = command(tmp_path, "killed", "--threads", "1")
    for logged in (1, 3, 5):  # in the warm start, at its end, and in PPO
        resume_until_killed(greenwise, args, tmp_path / "killed/metrics.jsonl", logged)
    greenwise(*args, "--resume", "--threads", "2")
    assert contents(tmp_path / "killed") == contents(model)


def test_the_hurdle_is_calibrated_or_set_and_each_mechanism_can_be_turned_off(greenwise, tmp_path):
    def first_round(out, **settings):
        summary = greenwise.json(
            *command(tmp_path, out, "--base", TALKER, "--threads=1", oracletsc=BRIEF | settings)
        )
        return summary["results"]["hurdle"], lines(tmp_path / out / "metrics.jsonl")[0]

    hurdle, both = first_round("both")
    assert first_round("by-hand", hurdle=hurdle) == (hurdle, both)
    _, plain = first_round("plain", hurdle=0, bonus_weight=0, unfaithful_penalty=0, invalid_penalty=0)
    _, hurdled = first_round("hurdled", bonus_weight=0, unfaithful_penalty=0, invalid_penalty=0)
    assert hurdle > 0
    assert plain["reward"] == pytest.approx(plain["queue_fall"]) == both["queue_fall"]
    assert hurdled["reward"] <= plain["reward"] - hurdle
    assert hurdled["cleared_hurdle"] < plain["cleared_hurdle"]
    assert plain["agreement"] is None
    assert (tmp_path / "both/adapter_model.safetensors").exists()
    assert greenwise.json("run", *WHERE, "--controller", "oracletsc:both")["language"]["valid"] > 0


@pytest.mark.usefixtures("model")
def test_confidence_is_the_share_of_answers_that_agree(greenwise, tmp_path):
    summary, decisions = run(greenwise, tmp_path, "--threads=1")
    shares = [line["confidence"] for line in decisions]
    assert len(set(shares)) > 1
    assert set(shares) <= {votes / 8 for votes in range(9)}
    assert summary["language"]["confidence"] == pytest.approx(sum(shares) / len(shares))
    assert run(greenwise, tmp_path, "--threads=2")[1] == decisions

    # The votes change no phase.
    summary, unvoted = run(greenwise, tmp_path, voting={"answers": 0})
    assert "confidence" not in summary["language"] | unvoted[0]
    assert [line["phase"] for line in unvoted] == [line["phase"] for line in decisions]


@pytest.mark.parametrize("execute", ["first", "majority"])
@pytest.mark.usefixtures("model")
def test_a_sampled_answer_can_be_carried_out_instead(greenwise, tmp_path, execute):
    _, decisions = run(greenwise, tmp_path, voting={"answers": 3, "execute": execute})
    # It is one of the three, and so agrees with itself.
    assert min(round(3 * line["confidence"]) for line in decisions if line["valid"]) == 1
    assert all(re.search("<signal>.*</signal>", line["answer"]) for line in decisions if line["valid"])
    (tmp_path / "none.json").write_text(json.dumps({"voting": {"answers": 0, "execute": execute}}))
    assert "voting.answers is 0" in greenwise.error(
        "run", *WHERE, "--controller=oracletsc:model", "--config=none.json"
    )


def test_invalid_answers_fall_back_and_are_penalised(greenwise, tmp_path):
    settings = BRIEF | {"hurdle": 0, "invalid_penalty": 7}
    greenwise(*command(tmp_path, "model", oracletsc=settings, lm={"max_answer_tokens": 2}))
    (round_one,) = lines(tmp_path / "model/metrics.jsonl")
    assert round_one["valid"] == round_one["agreement"] == 0
    assert round_one["reward"] == pytest.approx(round_one["queue_fall"] - 7)
    summary, _ = run(greenwise, tmp_path, lm={"max_answer_tokens": 2})
    assert summary["safety"]["fallbacks"] == summary["decisions"]
    assert summary["language"]["confidence"] == 0

"""`train dglight` and the `dglight` controller, as a user runs them."""

import json
import os
import re
import shutil

import pytest
from training import contents, resume_until_killed, train_on_a_full_disk

WHERE = ["grid:2x2", "--protocol", "llmlight", "--duration", "600"]
SMALL = {
    "colight": {"rounds": 2, "samples": 40, "max_epochs": 1},
    "learner": {"layers": 1, "width": 32, "heads": 2, "mlp_width": 32},
    "protocol": {},
    "lm": {"max_answer_tokens": 40},
    "dglight": {
        "warm_rounds": 3,
        "warm_prompts": 256,
        "warm_batch": 4,
        "warm_learning_rate": 0.01,
        "grpo_rounds": 3,
        "grpo_prompts": 16,
        "grpo_batch": 4,
        "episodes": 1,
        "demand_faithful": False,
        "held_out_prompts": 16,
        "held_out_every": 2,
    },
}
LETTERS = dict(zip(["ETWT", "NTST", "ELWL", "NLSL"], "ABCD", strict=True))
QUICK = {"dglight": {"warm_rounds": 1, "warm_prompts": 16, "grpo_rounds": 1}}


def command(tmp_path, out, *more, **sections):
    config = tmp_path / "config.json"
    config.write_text(json.dumps({name: values | sections.get(name, {}) for name, values in SMALL.items()}))
    return ["train", "dglight", *WHERE, "--config", "config.json", "--out", out, *more]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture(scope="module")
def trained_once(greenwise_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    greenwise_in(folder)(*command(folder, "model", "--threads", "1"))
    return folder / "model"


@pytest.fixture
def model(trained_once, tmp_path):
    """A copy of a model that the shipped critic taught, as `model` in the test's folder."""
    return shutil.copytree(trained_once, tmp_path / "model")


def test_training_logs_each_round_and_decision(model):
    metrics = lines(model / "metrics.jsonl")
    stages = " ".join(f"{line['stage']}:{line['round']}" for line in metrics)
    assert stages == (
        "warm_start:1 warm_start:2 warm_start:3 held_out:0 grpo:1 grpo:2 held_out:2 grpo:3 held_out:3"
    )
    assert metrics[2]["explanation_loss"] < metrics[0]["explanation_loss"] / 2
    assert sum(line.get("taught_groups", 0) for line in metrics) > 0
    assert (model / "model.safetensors").read_bytes() != (model / "warm-start/model.safetensors").read_bytes()

    decisions = lines(model / "decisions.jsonl")
    assert len(decisions) == sum(line.get("groups", 0) for line in metrics)
    for decision in decisions:
        assert "\nD queued=" in decision["prompt"]
        assert max(decision["scores"].values()) == 1
        assert (
            decision["phase"] is None
            or f"<signal>{LETTERS[decision['phase']]}</signal>" in decision["answer"]
        )


@pytest.mark.parametrize("name", ["model", "model/warm-start"])
@pytest.mark.usefixtures("model")
def test_the_models_own_tokens_decide_and_false_reasons_are_withheld(greenwise, tmp_path, name):
    run = greenwise.json("run", *WHERE, "--controller", f"dglight:{name}", "--out", "run")
    decisions = lines(tmp_path / "run/decisions.jsonl")
    tags = [re.findall(r"<signal>\s*([A-D])\s*</signal>", line["answer"]) for line in decisions]
    assert run["language"]["decisions"] == len(decisions) == 80
    assert run["language"]["valid"] == sum(map(bool, tags)) > 40
    assert run["safety"]["fallbacks"] == 80 - run["language"]["valid"]
    for line, tag in zip(decisions, tags, strict=True):
        assert not tag or LETTERS[line["phase"]] == tag[-1]
    # So short a training leaves the model guessing at most numbers.
    assert run["language"]["faithful"] == sum(" loses " in line["reason"] for line in decisions) < 80


def test_a_model_that_cannot_finish_an_answer_falls_back_and_is_counted(greenwise, tmp_path, model):
    (tmp_path / "short.json").write_text('{"lm": {"max_answer_tokens": 3}}')
    run = greenwise.json("run", *WHERE, "--controller", f"dglight:{model}", "--config", "short.json")
    assert run["language"] == {"decisions": 80, "valid": 0, "faithful": 0}
    assert run["safety"]["fallbacks"] == 80
    assert run["att_s"] == greenwise.json("run", *WHERE, "--controller", "advanced-maxpressure")["att_s"]


def test_a_killed_run_resumes_to_the_same_bytes_on_other_threads(greenwise, tmp_path, model):
    args = command(tmp_path, "killed", "--threads", "1")
    log = tmp_path / "killed/metrics.jsonl"
    for logged in (1, 4, 6):  # in the warm start, at its end, and in GRPO
        resume_until_killed(greenwise, args, log, logged)
    assert "--resume" in greenwise.error("run", *WHERE, "--controller", "dglight:killed")
    greenwise(*args, "--resume", "--threads", "2")
    assert contents(tmp_path / "killed") == contents(model)


def test_a_full_disk_keeps_the_last_checkpoint(greenwise, tmp_path, model):
    args = command(tmp_path, "full")
    # A checkpoint holds three copies of the weights in the warm start, and four in GRPO.
    limit_bytes = int(3.5 * (model / "model.safetensors").stat().st_size)
    assert "learner.safetensors: cannot write" in train_on_a_full_disk(greenwise, args, limit_bytes)
    assert [path.name for path in (tmp_path / "full").glob("checkpoint-*")] == ["checkpoint-3"]
    greenwise(*args, "--resume")
    for name in ("model.safetensors", "metrics.jsonl", "decisions.jsonl"):
        assert (tmp_path / "full" / name).read_bytes() == (model / name).read_bytes()


def test_divergence_keeps_the_last_checkpoint(greenwise, tmp_path):
    wild = {
        "dglight": {"warm_learning_rate": 1e6, "warm_rounds": 40, "warm_prompts": 4},
        "learner": {"weight_decay": 1},
    }
    args = command(tmp_path, "wild", **wild)
    assert "diverged" in greenwise(*args, status=1).stderr
    before = contents(tmp_path / "wild")
    assert any(name.endswith("learner.safetensors") for name in before)
    assert "diverged" in greenwise(*args, "--resume", status=1).stderr
    assert contents(tmp_path / "wild") == before


def test_a_base_gets_an_adapter_that_needs_that_very_base(greenwise, tmp_path, model):
    args = command(tmp_path, "tuned", "--base", "model", **QUICK)
    summary = greenwise.json(*args)
    assert summary["model"]["trained_weights"] == 7 * 8 * (32 + 32)
    assert not (tmp_path / "tuned/model.safetensors").exists()
    run = ["run", *WHERE, "--controller", "dglight:tuned"]
    assert greenwise.json(*run)["language"]["valid"] > 0

    greenwise("train", "colight", *WHERE, "--config", "config.json", "--seed", "1", "--out", "other")
    assert "inputs.critic changed" in greenwise.error(*args, "--resume", "--critic", "other")
    edit(model / "tokenizer_config.json", eos_token="<|im_start|>")
    assert "inputs.base changed" in greenwise.error(*args, "--resume")
    shutil.copy(model / "warm-start/tokenizer_config.json", model)
    greenwise(*args, "--resume")
    shutil.copy(model / "warm-start/model.safetensors", model)
    assert "inputs.base changed" in greenwise.error(*args, "--resume")
    assert "has changed since it was trained" in greenwise.error(*run)


@pytest.mark.usefixtures("model")
def test_an_adapter_without_a_tokenizer_uses_that_of_its_base(greenwise, tmp_path):
    greenwise(*command(tmp_path, "tuned", "--base", "model", **QUICK))
    again = ["--base", "tuned"]
    greenwise(*command(tmp_path, "own", *again, **QUICK))
    (tmp_path / "tuned/tokenizer.json").unlink()
    assert "tuned/tokenizer.json" in greenwise.error(*command(tmp_path, "borrowed", *again, **QUICK))
    (tmp_path / "tuned/tokenizer_config.json").unlink()
    greenwise(*command(tmp_path, "borrowed", *again, **QUICK))
    for name in ("adapter_model.safetensors", "tokenizer.json"):
        assert (tmp_path / "borrowed" / name).read_bytes() == (tmp_path / "own" / name).read_bytes()


def test_simulation_scores_without_a_critic(greenwise, tmp_path):
    greenwise(*command(tmp_path, "model", dglight={"scorer": "simulation"}))
    assert json.loads((tmp_path / "model/greenwise.json").read_text())["inputs"]["critic"] is None
    assert any(min(line["scores"].values()) == 0 for line in lines(tmp_path / "model/decisions.jsonl"))
    assert sum(line.get("taught_groups", 0) for line in lines(tmp_path / "model/metrics.jsonl")) > 0


def test_a_large_wait_weight_scores_the_longest_wait_best(greenwise, tmp_path):
    greenwise(*command(tmp_path, "model", dglight={"wait_weight": 1e6, "warm_rounds": 0}))
    for line in lines(tmp_path / "model/decisions.jsonl"):
        waits = [int(wait) for wait in re.findall(r" wait=(\d+)", line["prompt"])]
        assert waits[list(line["scores"].values()).index(1)] == max(waits)


def test_only_the_critic_as_teacher_lets_the_critic_into_the_warm_start(greenwise, tmp_path, model):
    greenwise("train", "colight", *WHERE, "--config", command(tmp_path, "")[-3], "--out", "other")
    weights = "warm-start/model.safetensors"
    for teacher, same in (("longest-queue", True), ("critic", False)):
        args = command(tmp_path, teacher, "--critic", "other", dglight={"teacher": teacher})
        assert greenwise.json(*args)["model"]["teacher"] == teacher
        assert ((tmp_path / teacher / weights).read_bytes() == (model / weights).read_bytes()) == same


def test_a_path_that_is_not_utf8_is_logged(greenwise, tmp_path, data):
    config = tmp_path / os.fsdecode(b"caf\xe9.json")
    files = {"roadnetFile": "roadnet.json", "flowFile": "flow.json"}
    config.write_text(json.dumps({"dir": f"{data}/cityflow/hangzhou_1x1/", "interval": 1, "seed": 0} | files))
    args = command(tmp_path, "model", **QUICK)
    args[args.index(WHERE[0])] = config
    greenwise(*args)
    assert lines(tmp_path / "model/decisions.jsonl")


def test_a_prompt_too_long_is_an_error(greenwise, tmp_path, model):
    edit(model / "config.json", max_position_embeddings=64)
    assert "too long for the model" in greenwise.error("run", *WHERE, "--controller", "dglight:model")
    assert "too long for the model" in greenwise.error(*command(tmp_path, "tuned", "--base", "model"))
    assert not (tmp_path / "tuned").exists()


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json", "greenwise.json"])
def test_a_cut_or_missing_file_is_named(greenwise, model, name):
    (model / name).write_bytes((model / name).read_bytes()[:-30])
    assert name in greenwise.error("run", *WHERE, "--controller", "dglight:model")
    (model / name).unlink()
    assert "model" in greenwise.error("run", *WHERE, "--controller", "dglight:model")


@pytest.mark.parametrize(
    ("more", "sections", "words"),
    [
        (["--critic", "nowhere"], {}, "nowhere"),
        (["--critic", "model"], {}, "colight"),
        (["--base", "./nowhere"], {}, "nowhere"),
        ([], {"protocol": {"decision_s": 20}}, "then use --critic DIR"),
        (["--critic", "model"], {"dglight": {"scorer": "simulation"}}, "leave out --critic"),
        ([], {"dglight": {"scorer": "simulation", "teacher": "critic"}}, "only if dglight.scorer"),
        ([], {"learner": {"heads": 5}}, "learner"),
        ([], {"dglight": {"min_demand_scale": 9}}, "must not be over"),
    ],
)
@pytest.mark.usefixtures("model")
def test_bad_requests_write_nothing(greenwise, tmp_path, more, sections, words):
    assert words in greenwise.error(*command(tmp_path, "new", *more, **sections))
    assert not (tmp_path / "new").exists()


@pytest.mark.usefixtures("model")
def test_a_result_names_its_model_and_holds_a_config_that_repeats_it(greenwise, tmp_path):
    (tmp_path / "warm.json").write_text('{"lm": {"temperature": 1, "max_answer_tokens": 40}}')
    first = greenwise.json("run", *WHERE, "--controller", "dglight:model", "--config", "warm.json")
    (tmp_path / "again.json").write_text(json.dumps(first["settings"]))
    again = greenwise.json("run", "grid:2x2", "--controller", "dglight:model", "--config", "again.json")
    assert again | {"timing": None} == first | {"timing": None}
    other = greenwise.json("run", *WHERE, "--controller", "dglight:model/warm-start")
    assert other["model_fingerprint"] != first["model_fingerprint"]


def test_compare_tries_every_model_before_any_run(greenwise, tmp_path):
    args = ["--controller", "fixed", "--controller", "dglight:nowhere", "--out", "results"]
    assert "nowhere" in greenwise.error("compare", *WHERE, *args)
    assert not (tmp_path / "results").exists()

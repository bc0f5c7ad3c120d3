"""`diagnose`, as a user runs it."""

import json
import math
import shutil
from statistics import correlation, fmean, linear_regression, pvariance

import pytest

CONFIG = {
    "critic": {"rounds": 20, "episodes": 8},
    "colight": {"rounds": 2, "samples": 40, "max_epochs": 1},
    "diagnose": {"trials": 60},
}
PROTOCOLS = {"critic": "field", "colight": "llmlight"}


@pytest.fixture(scope="module")
def models(greenwise_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    for method, protocol in PROTOCOLS.items():
        options = ["--protocol", protocol, "--duration", 600, "--config", "config.json", "--threads", 1]
        greenwise_in(folder)("train", method, "grid:1x2", *options, "--out", method)
    return folder


def command(models, method, *more):
    options = ["--protocol", PROTOCOLS[method], "--config", models / "config.json", "--threads", 1]
    return ["diagnose", "grid:1x2", "--controller", f"{method}:{models / method}", *options, *more]


def samples(folder):
    return [json.loads(line) for line in (folder / "samples.jsonl").read_text().splitlines()]


def check_fit(fit, pairs):
    predicted, realised = zip(*pairs, strict=True)
    errors = [p - r for p, r in pairs]
    line = linear_regression(predicted, realised)
    expected = {
        "bias": fmean(errors),
        "mae": fmean(map(abs, errors)),
        "rmse": math.sqrt(fmean(e * e for e in errors)),
        "r_squared": 1 - fmean(e * e for e in errors) / pvariance(realised),
        "rank_correlation": correlation(predicted, realised, method="ranked"),
        "slope": line.slope,
        "intercept": line.intercept,
    }
    for key, value in expected.items():
        assert fit[key]["value"] == pytest.approx(value, rel=1e-4), key
        assert fit[key]["low"] < value < fit[key]["high"], key
    rising = sorted(pairs)
    assert len(fit["bins"]) == 5
    for row in fit["bins"]:
        inside, rising = rising[: row["pairs"]], rising[row["pairs"] :]
        assert row["predicted"] == pytest.approx(fmean(p for p, _ in inside))
        assert row["realised"] == pytest.approx(fmean(r for _, r in inside))
        assert row["bias"]["value"] == pytest.approx(row["predicted"] - row["realised"])
    assert not rising


def top(trial):
    return max(trial, key=lambda pair: pair[0])


def check_choices(choices, trials):
    rows = []
    for trial in trials:
        predicted, realised = zip(*trial, strict=True)
        best = max(realised)
        if min(realised) < best:
            ranked = correlation(predicted, realised, method="ranked")
            own = (top(trial)[1] == best, best - top(trial)[1])
            rows.append((ranked, *own, realised.count(best) / len(trial), best - fmean(realised)))
    assert choices["trials"] == len(rows)
    keys = ["rank_correlation", "best_share", "regret", "random_best_share", "random_regret"]
    for key, column in zip(keys, zip(*rows, strict=True), strict=True):
        assert choices[key]["value"] == pytest.approx(fmean(column)), key


@pytest.mark.parametrize("method", PROTOCOLS)
def test_every_figure_follows_from_the_samples(greenwise, models, tmp_path, method):
    summary = greenwise.json(*command(models, method, "--out", "out"))
    assert summary == json.loads((tmp_path / "out/summary.json").read_text())
    found = summary["results"][0]["returns"]
    lines = samples(tmp_path / "out")
    assert len(lines) == found["trials"] == 60
    assert 2400 < lines[-1]["time_s"] <= 3600 - found["horizon_s"]
    trials = [[(phase["predicted"], phase["realised"]) for phase in line["phases"]] for line in lines]
    check_fit(found["values"], [pair for trial in trials for pair in trial])
    others = [(pair, top(trial)) for trial in trials for pair in trial if pair is not top(trial)]
    check_fit(found["differences"], [(p - top_p, r - top_r) for (p, r), (top_p, top_r) in others])
    check_choices(found["choices"], trials)


def test_each_critic_is_held_to_its_own_return(greenwise, models):
    for method, cost, discount_s, steady_cost in [
        ("critic", "delay", 45, 45),
        ("colight", "queue", -30 / math.log(0.8), 0.25 / 20 / (1 - 0.8)),
    ]:
        found = greenwise.json(*command(models, method, "--duration", 700))["results"][0]["returns"]
        assert found["cost"] == cost
        assert (found["discount_s"], found["steady_cost"]) == pytest.approx((discount_s, steady_cost))
        assert found["horizon_s"] == math.ceil(discount_s * math.log(100))
        assert found["blocks"] == 1
        assert found["values"]["mae"]["low"] is None


def test_a_trained_critic_is_far_better_than_chance(greenwise, models):
    found = greenwise.json(*command(models, "critic", "--seed", 7, "--jitter", 20))["results"][0]["returns"]
    assert found["choices"]["rank_correlation"]["low"] > 0.4
    assert found["choices"]["regret"]["high"] < found["choices"]["random_regret"]["low"] / 2
    assert found["values"]["rank_correlation"]["low"] > 0.5


def test_threads_change_nothing(greenwise, models, tmp_path):
    both = command(models, "critic", "grid:1x1", "--duration", 900)
    texts = [greenwise(*both, "--threads", threads, "--out", threads).stdout for threads in "13"]
    assert texts[0] == texts[1]
    assert texts[0].count("Top choice proved best") == 2
    assert samples(tmp_path / "1") == samples(tmp_path / "3")


def test_a_scenario_without_decisions_has_no_figures(greenwise, models, tmp_path):
    (tmp_path / "empty.json").write_text(json.dumps({"run": {"demand_scale": 0}}))
    empty = ["diagnose", "grid:1x1", "--controller", f"critic:{models / 'critic'}", "--config", "empty.json"]
    found = greenwise.json(*empty)["results"][0]["returns"]
    assert found["trials"] == 0
    assert found["values"]["bias"] == {"value": None, "low": None, "high": None}
    assert "made no decision" in greenwise(*empty).stdout


def test_a_language_model_is_asked_again_without_its_cause(greenwise, tmp_path):
    """On empty roads nearly all answers are alike, so most seeds soon learn a faithful one."""
    warm = {"warm_rounds": 1, "warm_prompts": 200, "warm_batch": 1, "warm_learning_rate": 0.01}
    rest = {"teacher": "longest-queue", "grpo_rounds": 0, "episodes": 1, "held_out_prompts": 2}
    config = {
        "run": {"demand_scale": 0, "duration_s": 600},
        "learner": {"layers": 1, "width": 32, "heads": 2, "mlp_width": 32},
        "dglight": warm | rest,
        "diagnose": {"removals": 30},
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    where = ["grid:1x2", "--protocol", "llmlight", "--config", "config.json", "--threads", 1]
    greenwise("train", "dglight", *where, "--out", "model")
    diagnose = ["diagnose", *where, "--controller", "dglight:model"]
    result = greenwise.json(*diagnose, "--out", "out")["results"][0]
    found, lines = result["cause_removal"], samples(tmp_path / "out")
    assert found["eligible"] == result["language"]["faithful"]
    assert found["overall"] == found["causes"]["green"]
    assert found["overall"]["removals"] == len(lines) == min(30, found["eligible"])
    assert found["overall"]["changed"] == sum(
        line["named"]["phase"] not in (line["phase"], None) for line in lines
    )
    assert found["control"]["unnamed"]["share"]["value"] is None
    assert f"valid and {found['eligible']} faithful. At {len(lines)} of those" in greenwise(*diagnose).stdout


def test_what_cannot_be_diagnosed_is_refused(greenwise, models, tmp_path):
    assert "--controller is missing" in greenwise.error("diagnose", "grid:1x1", status=2)
    assert "cannot be diagnosed" in greenwise.error("diagnose", "grid:1x1", "--controller", "sotl", status=2)
    short = command(models, "critic", "--duration", 200, "--out", "out")
    assert "takes 208 s to realise; give a longer --duration" in greenwise.error(*short, status=2)
    assert not (tmp_path / "out").exists()

    damaged = shutil.copytree(models, tmp_path / "damaged")
    manifest = json.loads((damaged / "colight/greenwise.json").read_text())
    manifest["settings"]["colight"]["discount"] = 1
    (damaged / "colight/greenwise.json").write_text(json.dumps(manifest))
    assert "lacks a valid reward or discount" in greenwise.error(*command(damaged, "colight"))

"""compare over several seeds: intervals, paired tests, and what the output says that the seeds varied."""

import json
import math
import statistics
from pathlib import Path

import pytest

WEAVE = Path(__file__).parents[1] / "fixtures/weave"
CONTROLLERS = ["--controller=random", "--controller=fixed", "--controller=advanced-maxpressure"]
GRIDS = ["compare", "grid:1x1", "grid:1x2", "--duration=600", *CONTROLLERS, "--baseline=fixed"]
T_FOR_THREE_SEEDS = 4.302652729749462


def p_for_three_seeds(t):
    """Student's t has a closed form at two degrees of freedom."""
    return 1 - abs(t) / math.sqrt(2 + t * t)


def figures(run):
    """The path of each figure in a run."""
    for key, value in run.items():
        if isinstance(value, dict):
            yield from ((key, inner) for inner in value)
        elif key not in ("seed", "traffic_fingerprint"):
            yield (key,)


def at(tree, path):
    return at(tree[path[0]], path[1:]) if path else tree


def samples(result, path):
    return [at(run, path) for run in result["runs"]]


def expected_interval(values):
    mean, sd = statistics.fmean(values), statistics.stdev(values)
    if sd == 0:
        return {"mean": mean, "varies": False, "sd": None, "low": None, "high": None}
    margin = T_FOR_THREE_SEEDS * sd / math.sqrt(3)
    return {"mean": mean, "varies": True, "sd": sd, "low": mean - margin, "high": mean + margin}


def expected_tests(results, path):
    """Of each result but the baseline's, in order."""
    baselines = {r["scenario"]: samples(r, path) for r in results if r["controller"] == "fixed"}
    tests = [
        expected_interval([a - b for a, b in zip(samples(r, path), baselines[r["scenario"]], strict=True)])
        for r in results
        if r["controller"] != "fixed"
    ]
    for test in tests:
        t = test["mean"] / test["sd"] * math.sqrt(3) if test["varies"] else None
        test.update(t=t, p=p_for_three_seeds(t) if test["varies"] else None)
    rising = sorted(test["p"] for test in tests if test["varies"])
    for test in tests:
        steps = (p * (len(tests) - rank) for rank, p in enumerate(rising) if p <= test["p"])
        test["holm_p"] = min(1, max(steps)) if test["varies"] else None
    return tests


@pytest.fixture
def recorded(tmp_path):
    """A comparison on two streams of cars that have no choice of lane and nobody to yield to."""
    flow = json.loads((WEAVE / "flow.json").read_text())[0]
    flows = [
        {**flow, "route": ["main", road], "interval": gap} for road, gap in [("north", 11), ("east", 17)]
    ]
    (tmp_path / "flow.json").write_text(json.dumps(flows))
    network = json.loads((WEAVE / "roadnet.json").read_text())
    network["intersections"][2]["trafficLight"]["lightphases"] = [
        {"time": 20, "availableRoadLinks": [movement]} for movement in (0, 1)
    ]
    (tmp_path / "roadnet.json").write_text(json.dumps(network))
    scenario = ["--roadnet=roadnet.json", "--flow=flow.json", "--duration=600"]
    return [
        "compare",
        *scenario,
        "--seeds=3",
        "--controller=plan",
        "--controller=maxpressure",
        "--baseline=plan",
    ]


def words(text):
    return " ".join(text.split())


def test_every_figure_has_its_interval_and_paired_test(greenwise):
    summary = greenwise.json(*GRIDS, "--seeds=3")
    results = summary["results"]
    assert (summary["statistics"]["comparisons"], summary["statistics"]["degrees_of_freedom"]) == (4, 2)
    paths = list(figures(results[0]["runs"][0]))
    assert ("vehicles", "finished") in paths
    for path in paths:
        for result in results:
            assert at(result["intervals"], path) == pytest.approx(expected_interval(samples(result, path)))
        found = [at(result["differences"], path) for result in results if "differences" in result]
        assert found == [pytest.approx(test) for test in expected_tests(results, path)]


def test_the_table_shows_trip_time_as_the_json_has_it(greenwise, tmp_path):
    table = greenwise(*GRIDS, "--seeds=3", "--out=out").stdout
    assert max(map(len, table.splitlines())) <= 110
    assert "Each seed generates its own network and demand." in table
    assert "Holm p corrects it for the 4 comparisons" in words(table)
    for result in json.loads((tmp_path / "out/summary.json").read_text())["results"]:
        own = result["intervals"]["trip_time_s"]
        assert f"{result['controller']} {own['mean']:.2f} {own['high'] - own['mean']:.2f} " in words(table)
        if result["controller"] != "fixed":
            row = "{mean:+.2f} {low:+.2f} to {high:+.2f} {0:+.1%} {p:.4f} {holm_p:.4f}"
            test = result["differences"]["trip_time_s"]
            assert row.format(result["change"]["trip_time_s"], **test) in words(table)


def test_controllers_share_a_seeds_traffic_and_seeds_do_not(greenwise, recorded):
    for command in ([*GRIDS, "--seeds=3", "--controller=plan"], [*recorded, "--jitter=20"]):
        met = {}
        for result in greenwise.json(*command)["results"]:
            for run in result["runs"]:
                met.setdefault((result["scenario"], run["seed"]), set()).add(run["traffic_fingerprint"])
        assert all(len(fingerprints) == 1 for fingerprints in met.values())
        assert len(set.union(*met.values())) == len(met)


def test_one_seed_gives_no_intervals(greenwise):
    summary = greenwise.json(*GRIDS)
    assert summary["statistics"] is None
    assert not any("intervals" in result or "differences" in result for result in summary["results"])
    table = greenwise(*GRIDS).stdout
    assert "+/-" not in table
    assert "One seed gives no interval" in table


def test_without_a_baseline_there_are_intervals_and_no_tests(greenwise):
    command = [*GRIDS[:-1], "--seeds=2"]
    assert all("intervals" in r and "differences" not in r for r in greenwise.json(*command)["results"])
    table = greenwise(*command).stdout
    assert "+/-" in table
    assert "Holm" not in table


@pytest.mark.parametrize(("jitter", "advice"), [(0, "add --jitter"), (0.2, "raise --jitter")])
def test_identical_runs_are_not_passed_off_as_evidence(greenwise, recorded, jitter, advice):
    summary = greenwise.json(*recorded, "--jitter", jitter)
    test = summary["results"][1]["differences"]["trip_time_s"]
    assert test.pop("mean") != 0
    assert test == {"varies": False} | dict.fromkeys(["sd", "low", "high", "t", "p", "holm_p"])
    table = words(greenwise(*recorded, "--jitter", jitter).stdout)
    assert "% n/a n/a" in table
    for said in (table, summary["statistics"]["notes"][0]):
        assert "The seeds changed nothing" in said
        assert advice in said


def test_the_output_says_what_the_seeds_varied(greenwise, recorded, tmp_path):
    (tmp_path / "thin.json").write_text('{"run": {"demand_scale": 0.7}}')
    for option, expected in [
        ("--jitter=20", "jitters departures by up to 20 s"),
        ("--config=thin.json", "which recorded trips are thinned"),
        ("--controller=random", "Every seed had the same trips"),
    ]:
        summary = greenwise.json(*recorded, option)
        assert summary["results"][-1]["differences"]["trip_time_s"]["p"] > 0
        assert expected in summary["statistics"]["notes"][0]
        assert expected in words(greenwise(*recorded, option).stdout)

"""`webster`, `actuated` and `sotl`, through the program."""

import json

import pytest

BASELINES = ["webster", "actuated", "sotl"]


def delays(greenwise, scenario, controllers, *options):
    named = [f"--controller={name}" for name in controllers]
    results = greenwise.json("compare", scenario, *named, *options)["results"]
    for result in results:
        assert result["safety"]["violations"] == result["safety"]["fallbacks"] == 0
    return {result["controller"]: result["delay_s"] for result in results}


@pytest.mark.parametrize(("protocol", "share"), [("field", 0.5), ("llmlight", 0.8)])
def test_each_clearly_beats_fixed_time(greenwise, protocol, share):
    found = delays(greenwise, "grid:3x3", ["fixed", *BASELINES], f"--protocol={protocol}", "--seed=100")
    assert all(found[name] < share * found["fixed"] for name in BASELINES), found


@pytest.mark.parametrize("controller", BASELINES)
def test_each_has_its_own_tuning_for_llmlight(greenwise, tmp_path, controller):
    field = greenwise.json("run", "grid:1x1", "--duration=1", "--controller", controller)["settings"]
    (tmp_path / "field.json").write_text(json.dumps({controller: field[controller]}))
    run = [greenwise, "grid:3x3", [controller], "--protocol=llmlight", "--seed=100", "--seeds=3"]
    assert delays(*run)[controller] < delays(*run, "--config=field.json")[controller]


@pytest.mark.parametrize(("controller", "feature"), [("webster", "coordinate"), ("actuated", "overlaps")])
def test_a_feature_earns_its_place(greenwise, tmp_path, controller, feature):
    (tmp_path / "off.json").write_text(json.dumps({controller: {feature: False}}))
    run = [greenwise, "grid:3x3", [controller], "--seed=100", "--seeds=3"]
    assert delays(*run)[controller] < delays(*run, "--config=off.json")[controller]


@pytest.mark.parametrize("controller", BASELINES)
def test_recorded_settings_and_logging_leave_the_run_as_it_was(greenwise, tmp_path, controller):
    run = ["run", "grid:2x2", "--duration=900", "--controller", controller]
    first = greenwise.json(*run)
    assert first["settings"][controller]
    (tmp_path / "again.json").write_text(json.dumps(first["settings"]))
    assert greenwise.json(*run, "--config=again.json", "--out=out")["delay_s"] == first["delay_s"]


@pytest.mark.parametrize("scenario", ["hangzhou2", "atlanta", "cologne3-cityflow", "cityflow1x1"])
def test_each_is_safe_in_real_cities(greenwise, data, scenario):
    assert list(delays(greenwise, scenario, BASELINES)) == BASELINES

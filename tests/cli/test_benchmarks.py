"""The program against figures measured on CityFlow."""

import csv
import re

import pytest

BENCHMARKS = ["jinan1", "jinan2", "jinan3", "hangzhou1", "hangzhou2"]


def read_reference(data, name):
    with (data / ".." / "reference" / name).open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("scenario", BENCHMARKS)
def test_rules_give_every_digit_under_llmlight(greenwise, data, scenario):
    rows = [row for row in read_reference(data, "llmlight.csv") if row["scenario"] == scenario]
    controllers = [f"--controller={row['controller']}" for row in rows]
    results = greenwise.json("compare", scenario, "--protocol=llmlight", *controllers)["results"]
    assert len(results) == 3
    for row, result in zip(rows, results, strict=True):
        for key in ["att_s", "queue", "awt_s", "trip_time_s", "max_wait_s"]:
            assert round(result[key], 2) == float(row[key]), (row["controller"], key)
        assert result["safety"] == {"violations": 0, "overrides": 0, "fallbacks": 0}


@pytest.mark.parametrize(
    "scenario", [*BENCHMARKS, "cityflow1x1", "manhattan", "atlanta", "cologne3-cityflow"]
)
def test_plan_is_untouched_by_the_protocol(greenwise, data, scenario):
    last = read_reference(data, f"plan/{scenario}.csv")[-1]
    result = greenwise.json("run", scenario, "--controller=plan")
    vehicles = result["vehicles"]
    assert result["trip_time_s"] == pytest.approx(float(last["trip_time_s"]), abs=1e-4)
    assert vehicles["entered"] - vehicles["finished"] == int(last["running"])
    assert vehicles["due"] - vehicles["entered"] == int(last["waiting_to_enter"])


def test_check_lists_signals_of_a_real_street(greenwise, data):
    found = greenwise.json("check", "atlanta")
    assert [len(signal["phases"]) for signal in found["signals"]] == [2, 2, 4, 4]
    assert found["held"] == ["69249210"]
    assert found["counts"]["trips"] == 2171


def test_llmlight_refuses_a_plan_that_does_not_fit(greenwise, data):
    message = greenwise.error("run", "atlanta", "--controller=fixed", "--protocol=llmlight")
    assert 'roadnet_atlanta.json: junction "69227168"' in message
    assert "--protocol field" in message


@pytest.mark.parametrize("controller", ["maxpressure", "advanced-maxpressure"])
def test_the_figures_in_a_reason_add_up_on_shared_lanes(greenwise, data, tmp_path, controller):
    greenwise("run", "atlanta", "--duration=900", "--controller", controller, "--out=out")
    log = (tmp_path / "out/decisions.jsonl").read_text()
    sums = re.findall(r"pressure, (\S+): (\d+) queued, less ([\d.]+)", log)
    assert any(float(exits) % 1 for _, _, exits in sums)
    assert all(float(total) + float(exits) == pytest.approx(int(queue)) for total, queue, exits in sums)

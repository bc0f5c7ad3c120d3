"""trips.csv, and the report of a standstill."""

import csv
import json
from pathlib import Path
from statistics import mean

import pytest
from tee import MAIN, SIDE, TURNS, write_tee

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
CROWDED = {
    "grid": {"load_vph": 1500, "min_block_m": 80, "max_block_m": 80, "left_share": 0.4, "right_share": 0.1}
}


def run_with_trips(greenwise, *words):
    summary = greenwise.json("run", *words, "--out=out")
    return summary, list(csv.DictReader((greenwise.folder / "out/trips.csv").read_text().splitlines()))


@pytest.mark.parametrize(
    "scenario", ["grid:1x2", FIXTURES / "weave/config.json", FIXTURES / "sumo/town.sumocfg"]
)
def test_the_trips_add_up_to_the_summary(greenwise, tmp_path, scenario):
    (tmp_path / "c.json").write_text('{"run": {"demand_scale": 6}}')
    summary, trips = run_with_trips(
        greenwise, scenario, "--controller=fixed", "--duration=300", "--config=c.json"
    )
    counts = [len(trips), *(sum(trip[key] != "" for trip in trips) for key in ("entered_s", "finished_s"))]
    assert counts == [summary["vehicles"][key] for key in ("due", "entered", "finished")]
    assert counts[0] > counts[1] > counts[2] > 0
    assert len({trip["vehicle"] for trip in trips}) == len(trips)
    assert mean(float(trip["trip_time_s"]) for trip in trips) == pytest.approx(summary["trip_time_s"])
    for trip in trips:
        assert float(trip["finished_s"] or 300) - float(trip["due_s"]) == pytest.approx(
            float(trip["trip_time_s"])
        )
        assert int(trip["stops"]) <= float(trip["waiting_s"]) <= float(trip["travel_time_s"])


def test_a_vehicle_at_a_red_waits_until_the_green(greenwise, tmp_path):
    files = write_tee(tmp_path, [(100, MAIN), (100, SIDE)], [TURNS[0], TURNS[5]])
    summary, trips = run_with_trips(greenwise, *files, "--controller=plan", "--duration=150")
    free, held = trips[:2]
    assert (free["vehicle"], free["waiting_s"], free["stops"]) == ("flow_0_0", "0", "0")
    assert (held["vehicle"], float(held["waiting_s"]), held["stops"]) == (
        "flow_1_0",
        summary["max_wait_s"],
        "1",
    )
    assert 70 < float(held["waiting_s"]) < 100 - 190 / 11


@pytest.mark.parametrize("protocol", ["field", "llmlight"])
def test_a_gridlock_is_reported_with_its_place_and_time(greenwise, tmp_path, protocol):
    (tmp_path / "c.json").write_text(json.dumps(CROWDED))
    run = ["run", "grid:2x2", "--controller=fixed", "--config=c.json", f"--protocol={protocol}", "--json"]
    result = greenwise(*run)
    summary = json.loads(result.stdout)
    found = summary["standstill"]
    assert f'junction "{found["junction"]}" has been blocked since {found["since_s"]:.0f} s' in result.stderr
    assert summary["max_wait_s"] >= 3600 - found["since_s"] >= 600
    assert 50 < found["vehicles"] <= summary["vehicles"]["entered"] - summary["vehicles"]["finished"]


def test_a_long_queue_is_no_gridlock(greenwise, tmp_path):
    (tmp_path / "c.json").write_text(json.dumps(CROWDED))
    result = greenwise.json("run", "grid:1x1", "--controller=fixed", "--config=c.json")
    assert result["vehicles"]["entered"] < result["vehicles"]["due"] / 2
    assert "standstill" not in result


def test_a_long_red_is_no_standstill(greenwise, tmp_path):
    result = greenwise.json("run", *write_tee(tmp_path, [(30, MAIN), (4000, SIDE)]), "--controller=plan")
    assert result["max_wait_s"] > 3000
    assert "standstill" not in result

"""The libsignal and resco protocols, and signals on SUMO networks."""

import json
from pathlib import Path

import pytest

TOWN = Path(__file__).parents[1] / "fixtures/sumo/town.sumocfg"
RULES = ["--controller=fixed", "--controller=maxpressure", "--controller=sotl"]


def test_libsignal_gives_its_own_figures(greenwise, data):
    """Measured with LibSignal on CityFlow."""
    expected = [(552.72, 100.34, 1455), (303.81, 100.94, 1717), (218.06, 68.92, 1854)]
    results = greenwise.json("compare", "cityflow1x1", "--protocol=libsignal", *RULES)["results"]
    figures = [result["libsignal"] for result in results]
    assert [
        (round(f["travel_time_s"], 2), round(f["queue"], 2), f["throughput"]) for f in figures
    ] == expected
    assert all(0 < f["delay"] < 1 for f in figures)


@pytest.mark.parametrize("protocol", ["field", "libsignal", "resco"])
def test_a_benchmark_reports_only_its_own_figures(greenwise, protocol):
    args = ["grid:1x2", f"--protocol={protocol}", "--duration=300", *RULES, "--baseline=fixed", "--seeds=2"]
    result = greenwise.json("compare", *args)["results"][1]
    for part in [result, result["change"], result["intervals"], result["differences"], *result["runs"]]:
        assert part.keys() & {"libsignal", "resco"} == {protocol} - {"field"}
    assert (f"as {protocol} measures it" in greenwise("compare", *args).stdout.lower()) == (
        protocol != "field"
    )


def test_fixed_time_under_resco_is_the_plan(greenwise):
    args = ["grid:1x2", "--protocol=resco", "--duration=600", "--controller=plan", "--controller=fixed"]
    plan, fixed = greenwise.json("compare", *args)["results"]
    assert fixed["decisions"] == 0
    assert fixed["resco"] == plan["resco"]
    assert plan["resco"]["delay_s"] > 0


@pytest.mark.parametrize("protocol", ["libsignal", "resco"])
def test_irregular_junctions_are_asked_on_the_clock(greenwise, tmp_path, protocol):
    (tmp_path / "c.json").write_text(json.dumps({"grid": {"irregular_share": 1}}))
    args = ["grid:3x3", f"--protocol={protocol}", "--config=c.json"]
    result = greenwise.json("run", *args, "--duration=300", "--controller=random")
    assert result["decisions"] == 30 * greenwise.json("check", *args)["counts"]["signals"]
    assert result["safety"] == {"violations": 0, "overrides": 0, "fallbacks": 0}


def test_llmlight_refuses_a_sumo_program(greenwise):
    message = greenwise.error("check", TOWN, "--protocol=llmlight")
    assert "SUMO program" in message
    assert "--protocol field" in message

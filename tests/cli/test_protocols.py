"""The libsignal and resco protocols, and signals on SUMO networks."""

import json
import re
from itertools import groupby, pairwise
from pathlib import Path

import pytest

TOWN = Path(__file__).parents[1] / "fixtures/sumo/town.sumocfg"
SUMO_HOME = Path(__file__).parents[2] / ".deps/eclipse-sumo/sumo"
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


@pytest.mark.parametrize(
    ("scenario", "protocol", "controller", "ending"),
    [
        ("grid:1x1", "field", "fixed", "seed 0"),
        ("grid:1x1", "resco", "maxpressure", "seed 0"),
        ("grid:1x1", "llmlight", "fixed", "no yellow"),
        ("grid:1x1", "libsignal", "fixed", "no yellow"),
        ("grid:1x1", "field", "plan", "no yellow in the network's own plan"),
        (TOWN, "libsignal", "plan", "seed 23423"),
    ],
)
def test_a_run_without_yellows_is_labelled(greenwise, scenario, protocol, controller, ending):
    run = greenwise("run", scenario, "--duration=30", "--protocol", protocol, "--controller", controller)
    assert run.stdout.splitlines()[0].endswith(f", {ending}")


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


def shown_by_sumo(greenwise, tmp_path, protocol):
    """SUMO's own record of the market signal under random choices, as (state, seconds)."""
    (tmp_path / "log.add.xml").write_text(
        '<additional><timedEvent type="SaveTLSStates" source="market" dest="stdout"/></additional>'
    )
    (tmp_path / "logged.sumocfg").write_text(
        f'<configuration><net-file value="{TOWN.with_suffix(".net.xml")}"/>'
        f'<route-files value="{TOWN.with_suffix(".rou.xml")}"/>'
        '<additional-files value="log.add.xml"/></configuration>'
    )
    sumo = tmp_path / "bin/sumo"  # keeps the standard output of the real one
    sumo.parent.mkdir()
    sumo.write_text(
        f'#!/bin/sh\nexport SUMO_HOME="{SUMO_HOME}"\n'
        f'exec "$SUMO_HOME/bin/sumo" "$@" >"{tmp_path}/states.txt"\n'
    )
    sumo.chmod(0o755)
    args = ["logged.sumocfg", f"--protocol={protocol}", "--controller=random", "--duration=400"]
    assert greenwise.json("run", *args, env={"SUMO_HOME": str(tmp_path)})["safety"]["violations"] == 0
    states = re.findall(r' state="(\w+)"', (tmp_path / "states.txt").read_text())
    return [(state, len(list(run))) for state, run in groupby(states)]


@pytest.mark.parametrize(("protocol", "letter"), [("resco", "y"), ("libsignal", "r")])
def test_sumo_shows_a_benchmarks_changes(greenwise, tmp_path, protocol, letter):
    """The program's shortest entry lasts 3 s, as RESCO's amber does."""
    seconds = [state for state, length in shown_by_sumo(greenwise, tmp_path, protocol) for _ in range(length)]
    assert len(set(seconds[9::10])) > 2
    for start in range(10, 400, 10):
        old, new = seconds[start - 1], seconds[start + 9]
        change = "".join(letter if a in "Gg" and b == "r" else a for a, b in zip(old, new, strict=True))
        assert seconds[start : start + 10] == [change] * 3 + [new] * 7


def test_sumo_shows_walks_their_clearance_under_field(greenwise, tmp_path):
    """The last four letters are walks, which the program clears for 8 s."""
    shown = shown_by_sumo(greenwise, tmp_path, "field")
    time_s, clear_s, walks_ended = 0, 0, 0
    for (old, length_s), (new, _) in pairwise(shown):
        time_s += length_s
        assert "y" not in new[-4:]
        if any(a == "G" and b == "r" for a, b in zip(old[-4:], new[-4:], strict=True)):
            assert length_s >= 7
            clear_s, walks_ended = time_s + 8, walks_ended + 1
        if any(a + b in ["rG", "rg", "gG"] for a, b in zip(old, new, strict=True)):
            assert time_s >= clear_s
    assert walks_ended > 5

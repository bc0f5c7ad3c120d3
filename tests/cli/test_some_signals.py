"""`--signals`: a controller for some signals, and their own plans for the rest."""

import csv
import json

import pytest

GRID = ["grid:1x3", "--duration=300"]
MIDDLE = "intersection_2_1"


@pytest.mark.parametrize("controller", ["random", "actuated", "webster", "sotl", "critic", "ddr"])
def test_only_the_named_signals_are_asked(greenwise, tmp_path, controller):
    result = greenwise.json("run", *GRID, f"--controller={controller}", f"--signals={MIDDLE}", "--out=out")
    log = [json.loads(line) for line in (tmp_path / "out/decisions.jsonl").read_text().splitlines()]
    assert {line["junction"] for line in log} == {MIDDLE}
    assert result["safety"]["violations"] == 0
    assert result["settings"]["control"] == {"signals": MIDDLE}


def test_the_rest_show_their_own_plans(greenwise, tmp_path):
    def greens(*words):
        greenwise("run", *GRID, *words, f"--out={len(words)}")
        by_signal = {}
        for time, signal, event, phase in csv.reader((tmp_path / f"{len(words)}/events.csv").open()):
            if event == "1":
                by_signal.setdefault(signal, []).append((time, phase))
        return [by_signal[signal] for signal in sorted(by_signal)]

    plan, mixed = greens("--controller=plan"), greens("--controller=random", f"--signals={MIDDLE}")
    assert [own == other for own, other in zip(plan, mixed, strict=True)] == [True, False, True]


def test_naming_them_all_changes_nothing(greenwise):
    run = ["run", *GRID, "--controller=maxpressure"]
    every = "--signals=intersection_3_1, intersection_2_1 ,intersection_1_1"
    assert greenwise.json(*run, every)["delay_s"] == greenwise.json(*run)["delay_s"]
    assert f"controlling only {MIDDLE}" in greenwise(*run, f"--signals={MIDDLE}").stdout


@pytest.mark.parametrize("ids", ["intersection_2_7", f"{MIDDLE},"])
def test_an_unknown_signal_lists_the_valid_ones(greenwise, ids):
    message = greenwise.error("compare", *GRID, "--controller=fixed", f"--signals={ids}", status=2)
    assert "intersection_1_1, intersection_2_1, intersection_3_1" in message

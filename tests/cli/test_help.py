"""Every command's help has an example, and a mistyped name gets the nearest."""

import json
import re
import shlex

import pytest


def test_each_command_has_an_example_that_it_accepts(greenwise):
    commands = re.findall(r"^  (\w+)  +\w", greenwise("--help").stdout, re.MULTILINE)
    assert commands == greenwise.error(status=2).split("choose from ")[1].strip().split(", ")
    for command in commands:
        helped = greenwise(command, "--help").stdout
        assert greenwise("help", command).stdout == helped
        example = shlex.split(helped.split("\nExample:\n")[1])
        assert example[:2] == ["greenwise", command]
        # With --help last, the options are read and nothing is run.
        assert greenwise(*example[1:], "--help").stdout == helped


@pytest.mark.parametrize(
    ("words", "status", "meant"),
    [
        ("comapre", 2, "compare"),
        ("help trian", 2, "train"),
        ("version", 2, "--version"),
        ("run grid:1x1 --contoller=fixed", 2, "--controller"),
        ("run grid:1x1 --json -controller fixed", 2, "--controller"),
        ("run grid:1x1 --seeds 2", 2, "--seed"),
        ("run grid:1x1 --controller max_pressure", 2, "maxpressure"),
        ("run grid:1x1 --controller DGLight:model", 2, "dglight"),
        ("run grid:1x1 --controller fixed --protocol feild", 2, "field"),
        ("run grid:1x1 --controller fixed --device cdua", 2, "cuda"),
        ("selftest --device GPU", 2, "cuda"),
        ("diagnose grid:1x1 --controller critc", 2, "critic"),
        ("check --roadnet roadnet.json --flow radnom", 1, "random"),
        ("run grid:1x1 --controller ddr --ranker treshold", 2, "thresholds"),
        ("compare grid:1x1 --controller fixed --controller plan --baseline fxied", 2, "fixed"),
        ("run grid:1x1 --controller fixed --sensing presense", 2, "presence"),
        ("check hangzou2", 1, "hangzhou2"),
        ("check gird:2x2", 1, "grid"),
        ("train crtic grid:1x1 --out model", 2, "critic"),
        ("walk", 2, None),
        ("run grid:1x1 --colour", 2, None),
        ("run grid:1x1 --controller best", 2, None),
        ("check absent.json", 1, None),
    ],
)
def test_a_mistyped_word_gets_the_nearest(greenwise, words, status, meant):
    message = greenwise.error(*words.split(), status=status)
    assert re.findall(r"did you mean (.*?)\?", message) == ([meant] if meant else [])


@pytest.mark.parametrize(
    ("config", "meant"),
    [
        ({"actauted": {}}, "actuated"),
        ({"run": {"duration": 60}}, "duration_s"),
        ({"protocol": {"minGreen": 7}}, "min_green_s"),
        ({"protocol": {"name": "LLMLight"}}, "llmlight"),
        ({"protocol": {"junctions": {"intersection_11_": {}}}}, "intersection_1_1"),
        ({"protocol": {"junctions": {"*": {"phases": {"ETWTT": {}}}}}}, "ETWT"),
        ({"protocol": {"junctions": {"*": {"yelow_s": 4}}}}, "yellow_s"),
        ({"lm": {"precision": "bf-16"}}, "bf16"),
    ],
)
def test_a_mistyped_setting_gets_the_nearest(greenwise, tmp_path, config, meant):
    (tmp_path / "c.json").write_text(json.dumps(config))
    assert f"(did you mean {meant}?)" in greenwise.error("check", "grid:1x1", "--config=c.json")

"""Files that are given as a scenario by mistake."""

import gzip

import pytest
from tee import TWO_PHASES, write_tee

CAR = "-283.5 -2 0 flow_0_0 0 5 2,"
LIGHTS = ";road_0_1_0 g r g,road_1_0_1 r r g,\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CAR + LIGHTS, "a CityFlow replay"),
        (LIGHTS + CAR + LIGHTS, "a CityFlow replay"),
        ('{"static": {"nodes": [], "edges": []}}', "the map of a replay"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "a Git LFS pointer"),
        ("\n\n<!DOCTYPE html>\n<html>", "a web page"),
        ('<?xml version="1.0"?>\n<osm version="0.6">', "an OpenStreetMap extract"),
        ('<?xml version="1.0"?>\n<net version="1.9">', "one of SUMO's files"),
        ("\ufeffCounts\r\nTIME;NBL;NBT;SBL;SBT\r\n07:00;1;2;3;4\r\n", "a table"),
        ("PK\3\4\0\0", "a workbook"),
        ('{"format": 1, "signals": [{"junction": "a", "cycle_s": 9}]}', "a timing plan"),
    ],
)
def test_another_kind_of_file_is_named_wherever_it_is_given(greenwise, tmp_path, text, expected):
    roadnet, flow = write_tee(tmp_path, TWO_PHASES)
    (tmp_path / "wrong.txt").write_text(text)
    for words in (["wrong.txt"], ["--roadnet=wrong.txt", flow], [roadnet, "--flow=wrong.txt"]):
        assert f"wrong.txt: this is {expected}" in greenwise.error("check", *words)


def test_a_runs_own_files_are_recognised(greenwise):
    greenwise("run", "grid:1x1", "--controller=fixed", "--duration=60", "--out=out")
    assert "replay:LOG" in greenwise.error("check", "out/decisions.jsonl")
    assert "the summary of a run" in greenwise.error("check", "out/summary.json")
    assert "a web page" in greenwise.error("check", "out/report.html")


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        ("True", "write true, false or null"),
        ("None", "write true, false or null"),
        ("NaN", "no NaN or infinity"),
        ("\u201cred\u201d", "not curly ones"),
        ("\u00a01", "invisible character"),
        ("\u22121", "plain comma, colon or minus"),
        ("1,5", "a number with no comma"),
    ],
)
def test_both_json_parsers_say_how_to_mend_a_slip(greenwise, tmp_path, value, advice):
    (tmp_path / "f.json").write_text(f'{{"a": {value}}}')
    assert advice in greenwise.error("check", "f.json")
    assert advice in greenwise.error("check", "grid:1x1", "--config=f.json")


@pytest.mark.parametrize(
    ("saved", "advice"),
    [
        (gzip.compress(b"{}"), "gunzip"),
        *(("{}".encode(encoding), "save it as UTF-8") for encoding in ("utf-16", "utf-16-le", "utf-16-be")),
    ],
)
def test_json_that_is_packed_or_in_another_encoding_is_named(greenwise, tmp_path, saved, advice):
    (tmp_path / "f.json").write_bytes(saved)
    for words in ("check f.json", "check grid:1x1 --config=f.json", "export f.json --out=data"):
        assert advice in greenwise.error(*words.split())


def test_a_fault_in_the_right_kind_of_file_keeps_its_place(greenwise, tmp_path):
    files = write_tee(tmp_path, TWO_PHASES)
    flows = tmp_path / "flows.json"
    whole = flows.read_text()
    for before in ("\n", "\ufeff", "// my flows\n"):
        flows.write_text(before + whole[:-9] + "\n")
        assert "flows.json: line " in greenwise.error("check", *files)

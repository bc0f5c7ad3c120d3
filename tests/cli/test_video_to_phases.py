"""The path in docs/drone-to-signal.md, by that page's own commands, on generated clips."""

import json
import re
import shlex
from pathlib import Path

import pytest
from footage import HEADINGS, LANE, SIDE, STOP_LINE, Canvas, make_clip
from tiny_detector import make_detector

PAGE = Path(__file__).resolve().parents[2] / "docs/drone-to-signal.md"

# Vehicles a minute. Nothing is let through in a clip's last seconds, so it ends on a queue.
FLOWS = {
    "market": {"EBT": 19, "EBL": 5, "NBT": 9, "NBL": 1},
    "bridge": {"NBT": 12, "NBL": 3, "EBT": 3},
    "school": {"SBT": 2, "WBT": 2},
}


@pytest.fixture(scope="module")
def path(greenwise_in, tmp_path_factory):
    """The program, in a folder where the page's commands have run; what they printed; the true flows."""
    greenwise = greenwise_in(tmp_path_factory.mktemp("path"))
    make_detector(greenwise.folder / "detector.onnx")
    clips = {name: make_clip(greenwise.folder / f"{name}.mp4", flows) for name, flows in FLOWS.items()}
    commands = [shlex.split(line) for line in re.findall(r"^greenwise (.*)$", PAGE.read_text(), re.MULTILINE)]
    assert [words[0] for words in commands] == ["count", "count", "count", "rank", "import", "compare"]
    threads = {"import": []}
    printed = {
        words[0]: greenwise(*words, *threads.get(words[0], ["--threads=1"])).stdout for words in commands
    }
    return greenwise, printed, {name: clip.movements.total() for name, clip in clips.items()}


def test_each_area_gets_its_label_and_the_busy_lane_its_green(path):
    greenwise, printed, crossed = path
    ranked = greenwise.json("rank", *FLOWS)
    assert [(area["priority"], area["ranked_by"], area["controller"]) for area in ranked["areas"]] == [
        ("high", "model", "ddr"),
        ("medium", "model", "ddr"),
        ("low", "model", "actuated"),
    ]
    assert (ranked["counts"]["agreeing"], ranked["counts"]["misquoting"]) == (3, 0)
    for area, busy, crossing in zip(ranked["areas"], ("EB 2", "NB 2"), ("NB 2", "EB 2"), strict=False):
        assert busy in area["phase"]["green_lanes"]
        assert crossing not in area["phase"]["green_lanes"]
    for area in ranked["areas"]:
        assert area["per_minute"] == pytest.approx(crossed[area["area"]], abs=1)
        assert re.search(
            rf"{area['area']} .* {area['priority']} +model .* {area['phase']['name']}\n", printed["rank"]
        )


def test_the_busiest_area_goes_on_to_a_comparison(path):
    greenwise, printed, _ = path
    assert all(re.search(rf"^ *{name} ", printed["compare"], re.MULTILINE) for name in ("actuated", "ddr"))
    filmed, imported = greenwise.json("rank", "market", "market-junction")["areas"]
    assert (imported["source"], imported["priority"], imported["phase"]) == ("counts", "high", None)
    assert imported["volume_over_capacity"] == pytest.approx(filmed["volume_over_capacity"], rel=0.1)


def count_still(greenwise, name, vehicles):
    canvas = Canvas(SIDE, SIDE)
    for bound, count in vehicles.items():
        for i in range(count):
            place = complex(-STOP_LINE - 10 - 24 * i, 1.5 * LANE) * HEADINGS[bound]
            canvas.vehicle(place + complex(SIDE, SIDE) / 2, HEADINGS[bound])
    canvas.save(greenwise.folder / f"{name}.png")
    return ("count", f"{name}.png", "--detector=detector.onnx", "--threads=1", f"--out={name}")


def test_a_still_is_ranked_by_the_vehicles_present(path):
    greenwise, *_ = path
    greenwise(*count_still(greenwise, "still", {"NB": 3, "WB": 1}), "--lanes=market.json")
    (greenwise.folder / "eager.json").write_text(json.dumps({"ranking": {"medium_from": 0.01}}))
    (area,) = greenwise.json("rank", "still", "--ranker=thresholds", "--config=eager.json")["areas"]
    assert (area["source"], area["per_minute"], area["controller"]) == ("still", 2, "ddr")
    assert "NB 2" in area["phase"]["green_lanes"]
    assert "A still shows no flow" in " ".join(greenwise("rank", "still").stdout.split())


def test_a_count_without_lanes_is_refused(path):
    greenwise, *_ = path
    greenwise(*count_still(greenwise, "bare", {"NB": 1}))
    assert "count again with --lanes" in greenwise.error("rank", "market", "bare")

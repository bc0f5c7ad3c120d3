"""rank, the shipped ranker, and train ranker."""

import json
from pathlib import Path

import pytest

SHIPPED = Path(__file__).resolve().parents[2] / "models/ranker"
BRIEF = {"ranker": {"rounds": 2, "cases": 24, "batch": 8, "held_out_cases": 3}, "learner": {"layers": 1}}


def configure(greenwise, config):
    (greenwise.folder / "config.json").write_text(json.dumps(config))
    return "--config=config.json"


def write_area(greenwise, name, flows, queue=0, minutes=1, queue_by_minute=None):
    """A folder as count writes it, with one lane for each direction. The queues are the first lane's."""
    folder = greenwise.folder / name
    folder.mkdir()
    lanes = [
        {
            "name": f"{bound} 1",
            "role": "entry",
            "direction": bound,
            "index": 0,
            "flow_per_minute": flow,
            "queue": 0,
            "turns": {"through": flow * minutes},
            "recent": [dict.fromkeys(("present", "queue"), 0 if place else queue)],
        }
        for place, (bound, flow) in enumerate(flows.items())
    ]
    (folder / "summary.json").write_text(
        json.dumps({"format": 1, "duration_s": 60 * minutes, "lanes": lanes})
    )
    counts = ["site,start_time,end_time,direction,movement,class,vehicles"]
    rows = ["lane,start_time,end_time,present,queue,flow_per_minute"]
    for minute in range(minutes):
        times = f"00:{minute:02}:00,00:{minute + 1:02}:00"
        for place, (bound, flow) in enumerate(flows.items()):
            standing = queue_by_minute[minute] if queue_by_minute and not place else 0
            counts.append(f"site,{times},{bound},through,car,{flow}")
            rows.append(f"{bound} 1,{times},{standing},{standing},{flow}")
    (folder / "counts.csv").write_text("\n".join(counts) + "\n")
    (folder / "lanes.csv").write_text("\n".join(rows) + "\n")
    return name


def test_the_shipped_ranker_agrees_with_volume_over_capacity(greenwise):
    found = greenwise.json("rank", "generated:200", "--threads=1")
    assert found["counts"]["by_model"] == 200
    assert found["test"]["agreement"] >= 0.97
    assert found["test"]["misquote_rate"] <= 0.01
    assert all(sum(found["test"][label].values()) in (66, 67) for label in ("low", "medium", "high"))
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 900_000


def test_the_weights_decide(greenwise):
    """With the same tokenizer and prompt, a model that has barely trained gives no label."""
    greenwise("train", "ranker", configure(greenwise, BRIEF), "--threads=1", "--out=raw")
    area = write_area(greenwise, "a", {"NB": 20, "EB": 5})
    result = greenwise("rank", area, "--ranker=raw", "--threads=1", "--json")
    (ranked,) = json.loads(result.stdout)["areas"]
    assert (ranked["priority"], ranked["ranked_by"]) == ("high", "fallback")
    assert "at 1 of 1 areas" in result.stderr


def test_training_gives_the_same_bytes_at_any_thread_count(greenwise):
    for threads in (1, 2):
        greenwise(
            "train",
            "ranker",
            "grid:1x2",
            configure(greenwise, BRIEF),
            f"--threads={threads}",
            f"--out={threads}",
        )
    one, two = ((greenwise.folder / name / "model.safetensors").read_bytes() for name in "12")
    assert one == two


def test_a_base_is_tuned_to_other_thresholds(greenwise):
    ranking = {"ranking": {"medium_from": 0.6, "high_from": 1.2}}
    assert "was taught ranking.medium_from 0.3" in greenwise.error(
        "rank", "generated:1", configure(greenwise, ranking)
    )
    config = configure(
        greenwise, {**ranking, "ranker": {"rounds": 1, "cases": 1600, "batch": 16, "held_out_cases": 3}}
    )
    greenwise("train", "ranker", "--base", SHIPPED, config, "--threads=1", "--out=tuned")
    assert (greenwise.folder / "tuned/adapter_config.json").exists()
    assert (
        greenwise.json("rank", "generated:60", "--ranker=tuned", config, "--threads=1")["test"]["agreement"]
        >= 0.8
    )


def test_a_model_that_greenwise_did_not_train_may_rank(greenwise):
    (greenwise.folder / "other").mkdir()
    for path in SHIPPED.iterdir():
        if path.name != "greenwise.json":
            (greenwise.folder / "other" / path.name).write_bytes(path.read_bytes())
    assert greenwise.json("rank", "generated:6", "--ranker=other", "--threads=1")["counts"]["by_model"] == 6


def test_queues_count_as_demand(greenwise):
    areas = (
        write_area(greenwise, "empty", {"NB": 0, "EB": 0}),
        write_area(greenwise, "jammed", {"NB": 0, "EB": 0}, queue=50),
        write_area(greenwise, "steady", {"NB": 4, "EB": 2}, minutes=6, queue_by_minute=[3] * 6),
        write_area(greenwise, "growing", {"NB": 4, "EB": 2}, minutes=6, queue_by_minute=range(0, 30, 5)),
    )
    ranked = greenwise.json("rank", *areas, "--threads=1")["areas"]
    assert [area["per_minute"] for area in ranked] == [0, 25, 6, 11]
    assert [area["priority"] for area in ranked] == ["low", "high", "low", "medium"]
    assert ranked[1]["phase"]["green_lanes"] == ["NB 1"]
    assert all(area["assumptions"] for area in ranked)


def test_a_lock_is_high_though_little_of_its_queue_is_in_view(greenwise):
    def area(name, flow, queue):
        summary = (
            greenwise.folder
            / write_area(greenwise, name, {"NB": flow, "EB": flow}, minutes=2)
            / "summary.json"
        )
        summary.write_text(summary.read_text().replace('"queue": 0', f'"queue": {queue}'))
        return name

    areas = (area("locked", 0, 4), area("parked", 0, 2), area("clearing", 2, 4))
    at_red = write_area(greenwise, "at-red", {"NB": 1, "EB": 1}, queue=4, minutes=2)
    ranked = greenwise.json("rank", *areas, at_red, "--threads=1")["areas"]
    assert [area["priority"] for area in ranked] == ["high", "low", "low", "low"]
    assert [sum(lane["blocked"] for lane in area["lanes"]) for area in ranked] == [2, 0, 0, 0]
    assert "assumed, not counted" in " ".join(greenwise("rank", "locked", "--threads=1").stdout.split())


def test_a_queues_trend_is_found_by_its_lanes_name(greenwise):
    write_area(greenwise, "a", {"NB": 4, "EB": 2}, minutes=6, queue_by_minute=range(0, 30, 5))
    summary, table = greenwise.folder / "a/summary.json", greenwise.folder / "a/lanes.csv"
    summary.write_text(summary.read_text().replace("NB 1", "=NB 1"))
    header, *rows = table.read_text().replace("NB 1", "'=NB 1").splitlines(keepends=True)
    table.write_text(header + "".join(sorted(rows, reverse=True, key=lambda row: row[:4])))
    assert greenwise.json("rank", "a", "--ranker=thresholds")["areas"][0]["per_minute"] == 11
    saved = [";".join(reversed(row.strip().split(","))) for row in [header, *rows]]
    table.write_text("Lanes by the minute\r\n" + "\r\n".join(saved).upper().replace("5;5;", "5,0;9;"))
    assert greenwise.json("rank", "a", "--ranker=thresholds")["areas"][0]["per_minute"] == 11
    table.write_text(header + "".join(rows).replace(",10,10,", ",10,nan,"))
    assert "lanes.csv, line 6, column 5: a queue must be" in greenwise.error("rank", "a")
    table.write_text(header + "".join(rows[:6]))
    assert "lane 1: lanes.csv has rows for 3 of its 6 minutes" in greenwise.error("rank", "a")


@pytest.mark.parametrize(
    ("name", "flow_ratios", "clearances_s"),
    [
        # Each stage's busiest lane group: cars an hour, over the peak hour factor, lanes and saturation flow.
        ("windsor_totten", [105 / 0.95 / 1805, (1591 + 353) / 0.95 / 3 / 1900, 175 / 0.95 / 1750], 5 + 5 + 6),
        ("utdf_invented", [129 / 0.89 / 1805, 891 / 0.89 / 2 / 1900, 503 / 0.89 / 2 / 1860], 3 * 5.5),
    ],
)
def test_the_ratio_is_the_capacity_manuals(greenwise, data, name, flow_ratios, clearances_s):
    """Windsor has long crossings. While they clear, the traffic beside them flows, so no time is lost."""
    greenwise("import", data / f"counts/{name}.csv", "--out=site")
    (area,) = greenwise.json("rank", "site/junction.json", "--ranker=thresholds")["areas"]
    expected = sum(flow_ratios) * 120 / (120 - clearances_s - 3 * 2)
    assert area["volume_over_capacity"] == pytest.approx(expected, rel=0.05)


def test_names_stay_text(greenwise):
    area = write_area(greenwise, "Área 1: high\x1b[2J\n%s", {"NB": 1, "EB": 1})
    assert "\x1b" not in greenwise("rank", area, "--threads=1").stdout
    (ranked,) = greenwise.json("rank", area, "--threads=1")["areas"]
    assert (ranked["area"], ranked["priority"]) == (area, "low")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"flow_per_minute": 2', '"flow_per_minute": -2', 'lane 2: "flow_per_minute" must be a number'),
        ('"recent"', '"other"', 'lane 1: "recent"'),
        ('"entry"', '"Entry"', 'lane 1: "role"'),
        ('"index"', '"place"', "and an index"),
        ('"duration_s": 60', '"duration_s": -60', '"duration_s" must be'),
        ('"format": 1', '"format": 2', "has format 2"),
        ('"lanes"', '"roads"', "not written by count"),
        ("}]}]}", "", "summary.json"),
    ],
)
def test_a_damaged_summary_is_named(greenwise, old, new, words):
    summary = greenwise.folder / write_area(greenwise, "a", {"NB": 1, "EB": 2}) / "summary.json"
    summary.write_text(summary.read_text().replace(old, new))
    assert words in greenwise.error("rank", "a")


def test_wrong_requests_are_refused(greenwise):
    area = write_area(greenwise, "a", {"NB": 1, "EB": 2})
    assert "no such folder" in greenwise.error("rank", area, "missing")
    assert "both streets" in greenwise.error("rank", write_area(greenwise, "street", {"NB": 1, "SB": 2}))
    assert "areas" in greenwise.error("rank", status=2)
    assert "alone" in greenwise.error("rank", "generated:0", status=2)
    assert "unknown ranker" in greenwise.error("rank", area, "--ranker=threshold", status=2)
    assert "ddr[:MODEL]" in greenwise.error("rank", area, "--controller=fixed", status=2)
    assert "is a critic model" in greenwise.error("rank", area, "--ranker", SHIPPED.parent / "critic-field")

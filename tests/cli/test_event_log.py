"""events.csv, detectors.csv and phases.csv, read as an analysis would read them."""

import csv
import itertools
import json
import os
import shutil
import subprocess
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest

SUMO = Path(__file__).parents[1] / "fixtures/sumo"
GREEN, GAP_OUT, MAX_OUT, FORCE_OFF, GREEN_END, OFF, ON = 1, 4, 5, 6, 7, 81, 82
CYCLE = [1, 7, 8, 9, 10, 11]

TEE = {
    "format": 1,
    "site": '=Ash, "St"',
    "date": "2020-12-31",
    "start": "23:55",
    "period_s": 900,
    "bin_s": 900,
    "legs": {
        "south": {"lanes": ["L", "R"], "pedestrians": 30, "crossing_m": 11},
        "west": {"lanes": ["T", "TR"]},
        "east": {"lanes": ["L", "T", "T"], "left_bay_m": 45},
    },
    "timing": [
        {"green_s": 8, "yellow_s": 4, "all_red_s": 1, "protected": ["WBL", "WBT"]},
        {
            "green_s": 30,
            "yellow_s": 4,
            "all_red_s": 2,
            "protected": ["EBT", "EBR", "WBT"],
            "permitted": ["WBL"],
        },
        {"green_s": 16, "yellow_s": 3, "all_red_s": 2, "protected": ["NBL", "NBR"]},
    ],
    "volumes": {"NBL": [40], "NBR": [30], "EBT": [160], "EBR": [25], "WBL": [30], "WBT": [140]},
}


class Log:
    def __init__(self, folder):
        self.summary = json.loads((folder / "summary.json").read_text())
        self.rows, self.detectors, self.phases = (
            list(csv.DictReader((folder / f"{name}.csv").read_text().splitlines()))
            for name in ("events", "detectors", "phases")
        )
        start = datetime.fromisoformat(self.summary["settings"]["events"]["start"])
        self.events = [
            (
                (datetime.fromisoformat(row["TimeStamp"]) - start).total_seconds(),
                *(int(row[key]) for key in ("DeviceId", "EventId", "Parameter")),
            )
            for row in self.rows
        ]
        self.by_parameter = defaultdict(list)
        for time_s, device, code, parameter in self.events:
            self.by_parameter[device, parameter].append((time_s, code))

    def of(self, device, parameter, *codes):
        return [(time_s, code) for time_s, code in self.by_parameter[device, parameter] if code in codes]

    def spans_s(self, device, parameter, begin, end):
        times = [time_s for time_s, _ in self.of(device, parameter, begin, end)]
        return [round(last - first, 1) for first, last in zip(times[::2], times[1::2], strict=False)]

    def numbers(self, device=1):
        rows = (row for row in self.phases if int(row["DeviceId"]) == device)
        return {row["Movement"]: row["Kind"] + row["Number"] for row in rows}

    def channel(self, lane, function):
        return next(
            int(row["Parameter"])
            for row in self.detectors
            if (row["Lane"], row["Function"]) == (lane, function)
        )

    def count(self, code):
        return sum(event[2] == code for event in self.events)


@pytest.fixture
def run(greenwise):
    (greenwise.folder / "tee.json").write_text(json.dumps(TEE))

    def logged(scenario, controller, *words, **config):
        shutil.rmtree(greenwise.folder / "out", ignore_errors=True)
        (greenwise.folder / "config.json").write_text(json.dumps(config))
        greenwise("run", scenario, f"--controller={controller}", "--out=out", "--config=config.json", *words)
        return Log(greenwise.folder / "out")

    return logged


def repeats(codes, pattern):
    return codes == list(itertools.islice(itertools.cycle(pattern), len(codes)))


@pytest.mark.parametrize(
    ("scenario", "controller", "words"),
    [
        ("grid:2x2", "actuated", []),
        ("grid:2x2", "plan", []),
        ("grid:2x2", "random", ["--protocol=llmlight"]),
        ("grid:3x3", "random", ["--seed=1"]),
        ("grid:3x3", "plan", ["--seed=2"]),
        ("tee.json", "random", []),
        (SUMO / "town.sumocfg", "actuated", []),
        (SUMO / "town.sumocfg", "plan", []),
    ],
)
def test_the_log_is_well_formed_and_adds_up_to_the_summary(run, scenario, controller, words):
    log = run(
        scenario, controller, "--duration=600", *words, grid={"irregular_share": int(scenario == "grid:3x3")}
    )
    assert log.events == sorted(log.events, key=lambda event: event[0])
    assert len(set(log.events)) == log.summary["events"]["rows"]
    assert log.count(GREEN) > 10
    assert log.count(ON) > 500
    for device in log.summary["events"]["devices"]:
        number = device["device"]
        for phase in (phase for phase in device["phases"] if phase["kind"] == "Phase"):
            codes = [code for _, code in log.of(number, phase["number"], *CYCLE)]
            assert repeats(codes, CYCLE)
            assert codes.count(GREEN) == phase["greens"]
            finished_s = sum(log.spans_s(number, phase["number"], GREEN, GREEN_END))
            assert finished_s == pytest.approx(phase["green_s"] - phase["unfinished_green_s"])
        for detector in device["detectors"]:
            events = log.of(number, detector["channel"], ON, OFF)
            assert repeats([code for _, code in events], [ON, OFF])
            assert len({time_s for time_s, _ in events}) == len(events)
            assert len(events[::2]) == detector["actuations"] == detector.get("departures", len(events[::2]))


def test_a_crossroads_has_the_standard_eight_phases_and_only_legal_pairs(run):
    log = run("grid:1x1", "random", "--duration=900")
    lefts_and_throughs = ["EL", "WT", "SL", "NT", "WL", "ET", "NL", "ST"]
    assert [log.numbers()[name] for name in lefts_and_throughs] == [f"Phase{n}" for n in range(1, 9)]
    assert log.numbers()["ER"] == "Free"
    timing, pairs = set(), set()
    for _, events in itertools.groupby(log.events, key=lambda event: event[0]):
        timing ^= {phase for _, _, code, phase in events if code in (GREEN, 11)}
        pairs |= set(itertools.combinations(sorted(timing), 2))
    assert pairs == {*itertools.product((1, 2), (5, 6)), *itertools.product((3, 4), (7, 8))}


def test_a_plans_own_times_are_in_the_log(run):
    log = run("tee.json", "plan")
    assert log.numbers() == {
        **{"WT": "Phase2", "WR": "Phase2", "ET": "Phase6", "EL": "Phase1", "SL": "Phase8", "SR": "Phase8"},
        "WALK_S": "Pedestrian2",
    }
    for phase, times_s in {1: (8, 4, 1), 2: (30, 4, 2), 6: (43, 4, 2), 8: (16, 3, 2)}.items():
        spans = [set(log.spans_s(1, phase, begin, end)) for begin, end in ((1, 7), (8, 9), (10, 11))]
        assert spans == [{time_s} for time_s in times_s]
    assert log.count(FORCE_OFF) == log.count(GREEN_END)
    assert log.rows[0]["TimeStamp"] == "2020-12-31 23:55:00.0"
    assert log.rows[-1]["TimeStamp"].startswith("2021-01-01 00:")
    assert not any(row["Junction"].startswith("=") for row in log.phases)
    # A bay has no advance detector, and a turn that may go on its arrow's red has none for red entries.
    assert [row["Function"] for row in log.detectors if row["Lane"] == "EL"] == ["Presence"]


def test_the_main_street_is_the_wider_one(run, greenwise):
    legs = {leg: {"lanes": ["L", "T", "TR"] if leg in ("north", "south") else ["LTR"]} for leg in TEE["legs"]}
    legs["north"] = legs["south"]
    volumes = {f"{way}B{turn}": [20] for way in "NSEW" for turn in "LTR"}
    site = {"format": 1, "period_s": 900, "bin_s": 900, "legs": legs, "volumes": volumes}
    (greenwise.folder / "cross.json").write_text(json.dumps(site))
    numbers = run("cross.json", "plan", "--duration=10").numbers()
    assert [numbers[name] for name in ("ST", "WT", "NT", "ET")] == ["Phase2", "Phase4", "Phase6", "Phase8"]


@pytest.mark.parametrize("controller", ["actuated", "plan"])
def test_a_crossing_walks_flashes_and_stops(run, controller):
    log = run("tee.json", controller)
    assert repeats([code for _, code in log.of(1, 2, 21, 22, 23)], [21, 22, 23])
    assert min(log.spans_s(1, 2, 21, 22)) >= 7
    assert min(log.spans_s(1, 2, 22, 23)) >= 11 / 1.07 - 3 - 1


def test_terminations_are_logged_where_they_are_known(run, greenwise):
    log = run("grid:1x1", "actuated", "--duration=900", actuated={"max_green_s": 5}, run={"demand_scale": 2})
    lines = [json.loads(line) for line in (greenwise.folder / "out/decisions.jsonl").read_text().splitlines()]
    for code, words in ((MAX_OUT, "maxed out"), (GAP_OUT, "")):
        logged = {time_s for time_s, _, event, _ in log.events if event == code}
        assert logged
        assert logged <= {line["time_s"] for line in lines if words in line["reason"]}
    assert sum(map(log.count, (GAP_OUT, MAX_OUT, FORCE_OFF))) == log.count(GREEN_END)

    log = run("grid:1x1", "maxpressure", "--duration=900", protocol={"service_limit_s": 90})
    assert log.count(GAP_OUT) == log.count(MAX_OUT) == 0
    assert log.count(FORCE_OFF) <= 2 * log.summary["safety"]["overrides"] < log.count(GREEN_END)


def test_a_junctions_own_limits_show_in_the_log(run):
    limits = {
        "service_limit_s": 180,
        "max_green_s": 25,
        "walks": {"WALK_N": {"length_m": 12, "push_button": True}},
    }
    log = run(
        "grid:1x1", "fixed", "--duration=1800", fixed={"green_s": 60}, protocol={"junctions": {"*": limits}}
    )
    assert log.numbers()["WALK_N"] == "Pedestrian6"
    assert log.count(MAX_OUT) == log.count(GREEN_END) > 0
    assert log.count(21) > 5
    assert repeats([code for _, code in log.of(1, 6, 90, 21)], [90, 21])


def test_a_free_vehicle_takes_the_time_that_its_speed_gives(run, greenwise):
    site = {**TEE, "legs": {**TEE["legs"], "west": {"lanes": ["TR"], "speed_kmh": 54}}}
    site["volumes"] = {**TEE["volumes"], "EBT": [15], "EBR": [0]}
    (greenwise.folder / "quiet.json").write_text(json.dumps(site))
    log = run("quiet.json", "plan", events={"advance_m": 100})
    advance, line = (log.of(1, log.channel("WTR", kind), ON) for kind in ("Advance", "Yellow_Red"))
    travel_s = [last - first for (first, _), (last, _) in zip(advance, line, strict=False)]
    assert min(travel_s) == pytest.approx(101.8 / 15, abs=0.11)
    assert len({round(time_s % 1, 1) for time_s, _ in line}) > 1


def test_advance_detectors_agree_with_sumos_own(run, greenwise):
    folder = greenwise.folder
    for name in ("town.sumocfg", "town.net.xml", "town.rou.xml"):
        (folder / name).write_text((SUMO / name).read_text().replace('id="left"', 'id="left" type="bus"'))
    ends = "".join(
        f'<instantInductionLoop id="{state}" lane="north_in_1" pos="{place_m}" file="loop.xml"/>'
        for state, place_m in (("enter", -51.8), ("leave", -50))
    )
    (folder / "loop.add.xml").write_text(f"<additional>{ends}</additional>")
    sumo = Path(os.environ.get("SUMO_HOME") or greenwise.program.parent / "sumo") / "bin/sumo"
    command = [sumo, "-c", "town.sumocfg", "--additional-files=loop.add.xml", "--seed=5"]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    heard = ElementTree.parse(folder / "loop.xml").getroot()
    log = run("town.sumocfg", "plan", "--seed=5", events={"advance_m": 50})
    for code, state in ((ON, "enter"), (OFF, "leave")):
        # SUMO's clock is a step behind: its step 0 ends when a second has been simulated.
        sumos = [float(out.get("time")) + 1 for out in heard if out.get("state") == out.get("id") == state]
        ours = [time_s + 0.05 for time_s, _ in log.of(1, log.channel("NLTR", "Advance"), code)]
        assert len(ours) > 20
        assert ours == pytest.approx(sumos, abs=0.06)


@pytest.mark.parametrize("controller", ["actuated", "maxpressure", "plan"])
def test_the_log_changes_no_result_on_sumo(greenwise, controller):
    words = ("run", SUMO / "town.sumocfg", f"--controller={controller}", "--duration=900")
    plain, logged = greenwise.json(*words), greenwise.json(*words, "--out=out")
    del plain["timing"], plain["settings"]
    assert plain == {key: logged[key] for key in plain}


def test_when_the_log_is_written(greenwise):
    def files(name, *words):
        greenwise(*words, "--controller=actuated", "--duration=60", f"--out={name}")
        return {path.name for path in (greenwise.folder / name).glob("*.csv")} - {"trips.csv"}

    (greenwise.folder / "never.json").write_text('{"events": {"write": false}}')
    assert files("a", "run", "grid:1x1") == {"events.csv", "detectors.csv", "phases.csv"}
    assert not files("b", "run", "grid:1x1", "--config=never.json")
    assert "events.csv" in files("c", "run", SUMO / "town.sumocfg")
    assert not files("d", "compare", "grid:1x1")


@pytest.mark.parametrize("start", ["2026-03-03 16:30", "2026-03-03T16:30:00", "3 March 2026 4:30 PM"])
def test_the_start_is_a_setting(run, start):
    assert run("grid:1x1", "fixed", "--duration=9", events={"start": start}).rows[0]["TimeStamp"] == (
        "2026-03-03 16:30:00.0"
    )


@pytest.mark.parametrize("start", ["3/4/2026 7:00", "2026-02-30", "soon"])
def test_an_unclear_start_is_refused(greenwise, start):
    (greenwise.folder / "config.json").write_text(json.dumps({"events": {"start": start}}))
    words = ("run", "grid:1x1", "--controller=fixed", "--out=out", "--config=config.json")
    assert "events.start" in greenwise.error(*words)
    assert not list(greenwise.folder.glob("out/*"))

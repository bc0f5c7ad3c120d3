"""`retime`: its plans, its sheets, and what SUMO alone makes of its programs."""

import csv
import itertools
import json
import shutil
import subprocess
from statistics import fmean
from xml.etree import ElementTree

import corridor
import pytest
from test_event_log import TEE, Log
from test_sumo_runs import SUMO_HOME, TOWN, add_options, check_same_trips, trips_of_sumo_alone
from training import contents

GRID = ["grid:1x2", "--duration", 600, "--seed", 3]


def retime(greenwise, *args, budget=30, seeds=3, out="plan", config=None):
    settings = {"retime": {"moves": 600}}
    for section, values in (config or {}).items():
        settings[section] = settings.get(section, {}) | values
    (greenwise.folder / "config.json").write_text(json.dumps(settings))
    options = ["--budget", budget, "--seeds", seeds, "--out", out, "--config", "config.json"]
    return greenwise.json("retime", "--threads", 1, *args, *options)


def by_role(summary):
    return {result["role"]: result for result in summary["results"]}


def edit(path, change):
    plan = json.loads(path.read_text())
    change(plan)
    path.write_text(json.dumps(plan))


# ---- The search ----


def test_compare_gives_the_same_figures_on_seeds_that_the_search_never_used(greenwise):
    summary = retime(greenwise, *GRID, budget=200, seeds=6)
    results = by_role(summary)
    assert list(results) == ["tuned", "webster", "existing", "adaptive"]
    assert results["adaptive"]["controller"] == "critic"
    assert results["tuned"]["safety"] == {"violations": 0, "overrides": 0, "fallbacks": 0}
    assert results["existing"]["differences"]["delay_s"]["low"] > 0
    assert results["tuned"]["delay_s"] < results["webster"]["delay_s"]
    assert 190 <= summary["search"]["runs"] <= 200
    assert summary["search"]["first_seed"] > max(run["seed"] for run in results["tuned"]["runs"])
    assert len({run["traffic_fingerprint"] for run in results["tuned"]["runs"]}) == 6
    assert results["tuned"]["scenario"] == "grid:1x2@3"
    again = greenwise.json(
        "compare", "grid:1x2@3", *GRID[1:], "--controller", "fixed:plan", "--seeds", 6, "--jitter", 60
    )
    assert again["results"][0]["runs"] == results["tuned"]["runs"]


def test_the_sheet_opens_by_saying_whether_the_plan_is_any_better(greenwise, tmp_path):
    street = [*corridor.write(tmp_path, [200]), "--duration", 900]

    def judged(scenario, out, seeds=4, **settings):
        summary = retime(greenwise, *scenario, seeds=seeds, out=out, config=settings)
        line = (tmp_path / out / "timing.txt").read_text().splitlines()[2]
        saved = by_role(summary)["existing"].get("differences", {}).get("delay_s")
        return summary["verdict"]["existing"], saved, line

    verdict, saved, line = judged(GRID, "free")
    assert (verdict, saved["low"] > 0) == ("better", True)
    assert (
        line
        == f"The tuned plan is better than the existing plan: {saved['mean']:.1f} s less delay a vehicle."
    )
    verdict, saved, line = judged(street, "slow", retime={"min_cycle_s": 150})
    assert (verdict, saved["high"] < 0) == ("worse", True)
    assert "is WORSE than the existing plan" in line
    verdict, _, line = judged(GRID, "once", seeds=1)
    assert verdict == "unclear"
    assert "is NOT shown to be better" in line
    assert line.endswith("less delay a vehicle, with no interval.")
    verdict, saved, line = judged(street, "alike", seeds=2)
    assert (verdict, saved["low"] < 0 < saved["high"]) == ("unclear", True)
    assert line.endswith("which may be chance.")


def test_a_pinned_grid_is_the_one_that_its_seed_generates(greenwise):
    def fingerprint(name, seed):
        run = greenwise.json("run", name, "--seed", seed, "--controller", "plan", "--duration", 10)
        return run["scenario_fingerprint"]

    assert fingerprint("grid:1x2@3", 9) == fingerprint("grid:1x2", 3) != fingerprint("grid:1x2", 9)
    assert "grid:ROWSxCOLUMNS" in greenwise.error("check", "grid:1x2@")


def test_the_files_do_not_depend_on_the_threads(greenwise, tmp_path):
    found = []
    for threads in (1, 3):
        summary = retime(greenwise, *GRID, "--threads", threads, budget=120)
        del summary["timing"]
        (tmp_path / "plan/summary.json").unlink()
        found.append((summary, contents(tmp_path / "plan")))
        shutil.rmtree(tmp_path / "plan")
    assert found[0] == found[1]


def test_the_offsets_make_a_green_wave(greenwise, tmp_path):
    blocks_m = [200, 430, 310]
    scenario = [*corridor.write(tmp_path, blocks_m), "--duration", 1200]
    signals = retime(greenwise, *scenario, budget=300)["sheet"]["signals"]
    (cycle_s,) = {signal["cycle_s"] for signal in signals}
    for block_m, (here, there) in zip(blocks_m, itertools.pairwise(signals), strict=True):
        assert here["stages"][0]["phase"] == there["stages"][0]["phase"] == "WT"
        late_s = there["offset_s"] - here["offset_s"] - block_m / corridor.SPEED_MPS
        assert abs((late_s + cycle_s / 2) % cycle_s - cycle_s / 2) <= 5

    def delay_s():
        return greenwise.json("run", *scenario, "--controller", "fixed:plan", "--jitter", 60)["delay_s"]

    coordinated_s = delay_s()
    edit(tmp_path / "plan/timing.json", lambda plan: [s.update(offset_s=0) for s in plan["signals"]])
    assert delay_s() > 1.3 * coordinated_s

    # In SUMO too, hardly anyone on the main street stops after the first signal.
    trips = run_export(tmp_path / "plan/sumo")
    stops = [int(trip.get("waitingCount")) for trip in trips if trip.get("id").startswith("flow_0_")]
    assert len(stops) > 150
    assert fmean(stops) < 1.1


LIMITS = {
    "*": {"yellow_s": 4, "max_green_s": 25},
    "intersection_1_1": {
        "order": ["ELWL", "ETWT", "NLSL", "NTST"],
        "phases": {"NTST": {"min_green_s": 19, "recall": True}},
        "walks": {"WALK_N": {"length_m": 18, "push_button": True}},
    },
}


def test_the_plan_keeps_each_junctions_own_limits(greenwise):
    summary = retime(greenwise, *GRID, budget=100, config={"protocol": {"junctions": LIMITS}})
    assert by_role(summary)["tuned"]["safety"]["violations"] == 0
    first, second = (signal["stages"] for signal in summary["sheet"]["signals"])
    assert "ELWL ETWT NLSL NTST" in " ".join(stage["phase"] for stage in first * 2)
    stages = {stage["phase"]: stage for stage in first}
    assert stages["NTST"]["green_s"] >= 19
    assert stages["ETWT"]["crossings"] == ["WALK_N"]
    crossing = summary["sheet"]["signals"][0]["nema"][-1]
    assert (
        crossing["past_green_s"]
        == crossing["walk_s"] + crossing["ped_clear_s"] - stages["ETWT"]["green_s"]
        > 0
    )
    assert "Ped clear runs on past the green" in (greenwise.folder / "plan/timing.txt").read_text()
    assert crossing["walk_s"] >= 7
    assert crossing["split_s"] - crossing["walk_s"] >= 18 / 1.07
    assert crossing["split_s"] - crossing["walk_s"] - crossing["ped_clear_s"] == 3
    assert all(stage["yellow_s"] == 4 and stage["green_s"] <= 25 for stage in first + second)
    message = greenwise.error("run", *GRID, "--controller", "fixed:plan")
    assert "yellow_s is 4, but the guard would show 3 s; give the --config" in message


def test_the_settings_bound_the_search(greenwise):
    bounds = {"min_cycle_s": 90, "max_cycle_s": 96, "common_cycle": True, "choose_phases": False}
    signals = retime(greenwise, *GRID, config={"retime": bounds})["sheet"]["signals"]
    assert 90 <= signals[0]["cycle_s"] == signals[1]["cycle_s"] <= 96
    for signal in signals:
        assert "ETWT ELWL NTST NLSL" in " ".join(stage["phase"] for stage in signal["stages"] * 2)


@pytest.mark.parametrize(
    ("args", "config", "status", "words"),
    [
        (["--protocol", "llmlight"], {}, 2, "use --protocol field"),
        (["--budget", 3], {}, 2, "--budget must be a whole number from 10"),
        (["--controller", "critic:nowhere"], {}, 1, "nowhere"),
        (
            [],
            {"max_cycle_s": 35},
            1,
            '"intersection_1_1": its shortest cycle is 40 s; raise retime.max_cycle_s',
        ),
        ([], {"min_cycle_s": 90, "max_cycle_s": 60}, 1, "no whole cycle lies"),
    ],
)
def test_a_search_that_cannot_work_is_refused_at_once(greenwise, tmp_path, args, config, status, words):
    (tmp_path / "config.json").write_text(json.dumps({"retime": config}))
    assert words in greenwise.error(
        "retime", *GRID, *args, "--config", "config.json", "--out", "plan", status=status
    )
    assert not list(tmp_path.glob("plan/*"))


def test_other_work_is_never_overwritten(greenwise, tmp_path):
    assert "--out is missing" in greenwise.error("retime", *GRID, status=2)
    (tmp_path / "plan").mkdir()
    (tmp_path / "plan/timing.json").write_text("mine")
    greenwise.error("retime", *GRID, "--out", "plan")
    assert (tmp_path / "plan/timing.json").read_text() == "mine"


# ---- The plan's file ----


@pytest.fixture
def typed(tmp_path):
    """A plan for grid:1x1, as a person might write it."""
    splits_s = {"etwt": 30, "ELWL": 10, "NTST": 25, "NLSL": 10}
    stages = [{"phase": phase, "split_s": split_s} for phase, split_s in splits_s.items()]
    signal = {"junction": "intersection_1_1", "cycle_s": 75, "offset_s": 20, "stages": stages}
    path = tmp_path / "typed.json"
    path.write_text(json.dumps({"format": 1, "signals": [signal]}))
    return path


def test_a_typed_plan_runs_by_its_clock_and_says_why(greenwise, typed, tmp_path):
    greenwise("run", "grid:1x1", "--controller", f"fixed:{typed}", "--duration", 100, "--out", "run")
    lines = [json.loads(line) for line in (tmp_path / "run/decisions.jsonl").read_text().splitlines()]
    assert [(line["time_s"], line["phase"]) for line in lines if "phase" in line] == [
        (5, "NLSL"),
        (15, "ETWT"),
        (45, "ELWL"),
        (55, "NTST"),
        (80, "NLSL"),
        (90, "ETWT"),
    ]
    assert (
        lines[-1]["reason"]
        == "The plan ends NLSL 70 s into its cycle of 75 s. ETWT is next, with a split of 30 s."
    )


def set_split(signal, stage, split_s):
    signal["stages"][stage]["split_s"] = split_s
    signal["cycle_s"] = sum(stage["split_s"] for stage in signal["stages"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            lambda s: set_split(s, 1, 9),
            "ELWL has a split of 9 s, but its minimum green, walks and clearances need 10",
        ),
        (lambda s: set_split(s, 0, 81), "is red for longer than the service limit of 120 s"),
        (lambda s: set_split(s, 0, 20.5), "stage 1: split_s is 20.5, which is no multiple"),
        (lambda s: set_split(s, 0, 1e300), "stage 1: split_s must be from 0 to 3600"),
        (lambda s: s.update(cycle_s=80), "the splits add up to 75 s, but cycle_s is 80"),
        (lambda s: s.update(stages=[]), "stages must be a list"),
        (lambda s: s.update(ofset_s=3), 'unknown key "ofset_s" (did you mean offset_s?)'),
        (lambda s: s.update(cycle_s="75"), '"cycle_s" must be a number, without quotes'),
        (lambda s: s["stages"][1].pop("split_s"), 'stage 2: "split_s" is missing'),
        (lambda s: s.update(junction="Intersection_1_1"), "(did you mean intersection_1_1?)"),
        (lambda s: s.update(junction="elm"), 'no signal "elm"'),
        (lambda s: s["stages"][3].update(phase="NLNT"), "SL never gets a green; add a stage such as NLSL"),
        (lambda s: s["stages"][3].update(phase="ETWT"), "ETWT follows itself"),
        (lambda s: s["stages"][3].update(phase="NB"), 'stage 4: there is no phase "NB"; choose from ETWT'),
    ],
)
def test_a_faulty_plan_is_refused_with_the_place(greenwise, typed, change, words):
    edit(typed, lambda plan: change(plan["signals"][0]))
    message = greenwise.error("run", "grid:1x1", "--controller", f"fixed:{typed}")
    assert "typed.json: " in message
    assert words in message


def test_a_plan_for_another_network_or_version_is_refused(greenwise, typed):
    run = ["run", "--controller", f"fixed:{typed}"]
    assert '"intersection_2_1" is missing' in greenwise.error(*run, "grid:1x2")
    edit(typed, lambda plan: plan.update(format=2))
    assert "it has format 2" in greenwise.error(*run, "grid:1x1")


def test_a_plan_is_refused_where_only_the_ids_are_the_same(greenwise, tmp_path):
    scenario = [*corridor.write(tmp_path, [200, 300]), "--duration", 200]
    retime(greenwise, *scenario, budget=10, seeds=1)
    run = ["run", *scenario, "--controller", "fixed:plan"]
    flows = json.loads((tmp_path / "flow.json").read_text())
    (tmp_path / "flow.json").write_text(json.dumps(flows[:2]))
    greenwise(*run)
    corridor.write(tmp_path, [200, 500])
    assert 'timing.json: junction "signal2": the plan is for another network' in greenwise.error(*run)
    edit(tmp_path / "plan/timing.json", lambda plan: plan.pop("made_for"))
    greenwise(*run)


def test_a_generated_grids_plan_names_the_seed_that_shaped_it(greenwise):
    retime(greenwise, *GRID, budget=10, seeds=1)
    assert "another network, grid:1x2@3," in greenwise.error("run", "grid:1x2", "--controller", "fixed:plan")


# ---- Sheets and SUMO's files ----


def run_export(folder, *options):
    for command in (["netconvert", "-c", "network.netccfg"], ["sumo", "-c", "run.sumocfg", *options]):
        outputs = ["--tripinfo-output", "trips.xml"] if command[0] == "sumo" else []
        subprocess.run(
            [SUMO_HOME / "bin" / command[0], *command[1:], *outputs],
            cwd=folder,
            capture_output=True,
            check=True,
        )
    return list(ElementTree.parse(folder / "trips.xml").iter("tripinfo"))


def test_names_stay_text_in_the_sheets_and_in_sumo(greenwise, tmp_path):
    names = ['=HYPERLINK("a,b")', "<Elm> & Süd\x1b[2J"]
    retime(greenwise, *corridor.write(tmp_path, [200], names), "--duration", 300, budget=10)
    with (tmp_path / "plan/timing.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["junction"] for row in rows] == ["'" + names[0]] * 2 + ["<Elm> & Süd[2J"] * 2
    for row in rows:
        assert float(row["split_s"]) == sum(float(row[key]) for key in ("green_s", "yellow_s", "all_red_s"))
    assert float(rows[0]["cycle_s"]) == float(rows[1]["start_s"]) + float(rows[1]["split_s"])
    sheet = (tmp_path / "plan/timing.txt").read_text()
    assert f"{names[0]}: cycle {rows[0]['cycle_s']} s, offset {rows[0]['offset_s']} s" in sheet
    assert "\x1b" not in sheet
    assert run_export(tmp_path / "plan/sumo")


# The events that begin each of a row's times, and the one that ends the last.
LOGGED = {
    "Phase": ({"green_s": 1, "yellow_s": 8, "all_red_s": 10}, 11),
    "Overlap": ({"green_s": 61, "yellow_s": 63, "all_red_s": 64}, 65),
    "Pedestrian": ({"walk_s": 21, "ped_clear_s": 22}, 23),
}
OVERLAPPING = {
    "*": {
        "order": ["ELET", "ETWT", "WLWT", "NLSL", "NTST"],
        "walks": {"WALK_N": {"length_m": 18}, "WALK_S": {"length_m": 11}},
    }
}


@pytest.mark.parametrize(
    ("scenario", "config"),
    [
        ("tee.json", {}),
        ("grid:2x2@1", {"grid": {"irregular_share": 1}}),
        ("grid:1x2@0", {"protocol": {"junctions": OVERLAPPING}}),
        (TOWN / "town.sumocfg", {}),
    ],
)
def test_the_nema_times_are_those_that_a_run_logs(greenwise, tmp_path, scenario, config):
    (tmp_path / "tee.json").write_text(json.dumps(TEE))
    summary = retime(
        greenwise, scenario, "--duration=100", "--controller=fixed", budget=10, seeds=1, config=config
    )
    signals = summary["sheet"]["signals"]
    greenwise(
        "run",
        scenario,
        "--controller=fixed:plan",
        "--config=config.json",
        f"--duration={2 * max(signal['cycle_s'] for signal in signals) + 2}",
        "--out=run",
    )
    log = Log(tmp_path / "run")
    for device, signal in enumerate(signals, 1):
        numbers = {
            name: row["kind"] + str(row["number"]) for row in signal["nema"] for name in row["movements"]
        }
        assert numbers == {name: head for name, head in log.numbers(device).items() if head[-1].isdigit()}
        for row in signal["nema"]:
            beginnings, end = LOGGED[row["kind"]]
            start_s = (signal["offset_s"] + row["start_s"]) % signal["cycle_s"]
            times_s = itertools.accumulate((row[key] for key in beginnings), initial=start_s)
            for time_s, code in zip(times_s, [*beginnings.values(), end], strict=True):
                # A yellow that leads straight back to green is logged a tenth short.
                assert {(time_s, code), (round(time_s - 0.1, 1), code)} & {
                    *log.of(device, row["number"], code)
                }, row
    with (tmp_path / "plan/nema.csv").open(newline="") as file:
        written = [
            (row["junction"], int(row["number"]), float(row["split_s"])) for row in csv.DictReader(file)
        ]
    assert written == [
        (signal["junction"], row["number"], row["split_s"]) for signal in signals for row in signal["nema"]
    ]


@pytest.mark.parametrize("variant", ["town", "evening", "short steps"])
def test_sumo_alone_gives_the_delay_that_is_reported(greenwise, tmp_path, variant):
    town = shutil.copytree(TOWN, tmp_path / "town")
    config = town / ("evening.sumocfg" if variant == "evening" else "town.sumocfg")
    if variant == "short steps":
        add_options(town, {"step-length": 0.5})
    jitter_s = 60 if variant == "town" else 0
    summary = retime(greenwise, config, "--jitter", jitter_s, "--controller", "fixed", budget=10, seeds=1)
    assert any(signal["offset_s"] for signal in summary["sheet"]["signals"])
    options = ["+a", "plan/timing.add.xml", "--random-depart-offset", str(2 * jitter_s)]
    check_same_trips(by_role(summary)["tuned"], *trips_of_sumo_alone(config, tmp_path, *options))


def test_exported_greens_never_lead_into_each_other(greenwise, tmp_path):
    def widen(roadnet):
        """Every lane leads to every other, as in CityFlow's cities, and one junction is always green."""
        for road in roadnet["roads"]:
            road["lanes"] *= 2
        signals = [junction for junction in roadnet["intersections"] if not junction["virtual"]]
        for link in (link for signal in signals for link in signal["roadLinks"]):
            link["laneLinks"] = [{"startLaneIndex": a, "endLaneIndex": b} for a in (0, 1) for b in (0, 1)]
        signals[1]["trafficLight"]["lightphases"] = [{"time": 30, "availableRoadLinks": [0, 1]}] * 2

    scenario = corridor.write(tmp_path, [200])
    edit(tmp_path / "roadnet.json", widen)
    retime(greenwise, *scenario, "--duration", 900, budget=10, seeds=1)
    folder = tmp_path / "plan/sumo"
    assert len(run_export(folder, "--collision.check-junctions", "--error-log", "warnings.txt")) > 200
    warnings = (folder / "warnings.txt").read_text()
    assert "Unsafe green" not in warnings
    assert "collision" not in warnings
    held = ElementTree.parse(folder / "network.net.xml").find("tlLogic[@id='signal1']/phase")
    assert held.get("state") == "gg"


@pytest.mark.parametrize("kind", ["irregular grid", "imported"])
def test_an_exported_network_runs_in_sumo_with_each_link_on_its_own_light(greenwise, tmp_path, kind):
    volumes = {"NBT": [90], "SBT": [70], "NBL": [20], "EBT": [40], "WBT": [30], "WBR": [10]}
    legs = {"north": {"pedestrians": 10}}
    junction = {"format": 1, "period_s": 600, "bin_s": 600, "volumes": volumes, "legs": legs}
    (tmp_path / "junction.json").write_text(json.dumps(junction))
    scenario = ["junction.json"] if kind == "imported" else GRID
    summary = retime(greenwise, *scenario, seeds=1, config={"grid": {"irregular_share": 1, "load_vph": 250}})
    trips = run_export(tmp_path / "plan/sumo", "-a", "../timing.add.xml")
    tuned = by_role(summary)["tuned"]
    assert len(trips) == pytest.approx(tuned["vehicles"]["finished"], rel=0.05)
    assert fmean(float(trip.get("timeLoss")) for trip in trips) == pytest.approx(tuned["delay_s"], rel=0.3)

    # By netconvert's own reading of the geometry, each stage lets go just the movements that the sheet lists.
    net = ElementTree.parse(tmp_path / "plan/sumo/network.net.xml")
    for signal in summary["sheet"]["signals"]:
        approaches = {approach["road"]: approach["name"] for approach in signal["approaches"]}
        links = net.findall(f"connection[@tl='{signal['junction']}']")
        for stage in signal["stages"]:
            state = net.find(f"tlLogic[@id='{signal['junction']}']/phase[@name='{stage['phase']}']").get(
                "state"
            )
            going = {
                approaches[link.get("from")] + {"l": "L", "s": "T", "r": "R"}[link.get("dir")]
                for link in links
                if state[int(link.get("linkIndex"))] in "Gg"
            }
            assert going == {*stage["protected"], *stage["permitted"], *signal["always_green"]}

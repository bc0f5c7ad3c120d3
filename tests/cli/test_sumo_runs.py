"""Every command on a SUMO scenario, against SUMO run alone, and SUMO's process when things go wrong."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

import pytest
from training import contents

TOWN = Path(__file__).parent.parent / "fixtures/sumo"
SUMO_HOME = Path(os.environ.get("SUMO_HOME") or Path(os.environ["GREENWISE"]).resolve().parent / "sumo")
RUN = ["run", "town/town.sumocfg", "--controller"]


@pytest.fixture(autouse=True)
def town(tmp_path, monkeypatch):
    """A copy of the fixture. No test may leave a temporary file, or a process that was given one."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    yield shutil.copytree(TOWN, tmp_path / "town")
    wait_until(lambda: not processes_under(tmp_path) and not any(scratch.iterdir()))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def processes_under(tmp_path):
    """The command lines that name this test's temporary folder, by process id."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            line = path.read_text(errors="replace")
        except OSError:
            continue
        if f"{tmp_path}/scratch/" in line:
            found[int(path.parent.name)] = line.split("\0")
    return found


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def add_options(town, options):
    elements = "".join(f'<{name} value="{value}"/>' for name, value in options.items())
    replace(town / "town.sumocfg", "</configuration>", f"<more>{elements}</more></configuration>")


def results(summary):
    return {key: value for key, value in summary.items() if key not in ("timing", "scenario_fingerprint")}


# ---- Against SUMO alone ----


def trips_of_sumo_alone(config, folder, *options):
    outputs = ["--tripinfo-output", "trips.xml", "--tripinfo-output.write-undeparted"]
    command = [
        SUMO_HOME / "bin/sumo",
        "-c",
        config,
        *outputs,
        "--statistic-output",
        "statistics.xml",
        *options,
    ]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    keys = ("depart", "departDelay", "arrival", "duration", "timeLoss")
    trips = [
        {key: float(trip.get(key)) for key in keys}
        for trip in ElementTree.parse(folder / "trips.xml").iter("tripinfo")
    ]
    teleports = int(ElementTree.parse(folder / "statistics.xml").find("teleports").get("total"))
    return [trip for trip in trips if trip["depart"] >= 0 or trip["departDelay"] > 0], teleports


def check_same_trips(run, trips, teleports):
    entered = sum(trip["depart"] >= 0 for trip in trips)
    finished = sum(trip["arrival"] >= 0 for trip in trips)
    assert run["vehicles"] == {
        "due": len(trips),
        "entered": entered,
        "finished": finished,
        "teleports": teleports,
    }
    for figure, part in (("delay_s", "timeLoss"), ("trip_time_s", "duration")):
        assert run[figure] == pytest.approx(
            fmean(trip[part] + trip["departDelay"] for trip in trips), abs=1e-9
        )


@pytest.mark.parametrize("variant", ["plain", "evening", "actuated", "short steps", "jam"])
def test_the_plan_gives_the_trips_of_sumo_alone(greenwise, town, tmp_path, variant):
    config = town / ("evening.sumocfg" if variant in ("evening", "actuated") else "town.sumocfg")
    if variant == "actuated":
        replace(town / "evening.add.xml", 'type="static"', 'type="actuated"')
        replace(town / "evening.add.xml", 'duration="25"', 'duration="25" minDur="5" maxDur="50"')
    if variant == "short steps":
        add_options(town, {"step-length": 0.4})
    if variant == "jam":
        add_options(town, {"scale": 5, "time-to-teleport": 30})
    run = greenwise.json("run", config, "--controller", "plan")
    check_same_trips(run, *trips_of_sumo_alone(config, tmp_path))
    assert run["settings"]["run"]["duration_s"] == 600
    if variant == "jam":
        assert run["vehicles"]["teleports"] > 0
        assert run["vehicles"]["due"] > run["vehicles"]["entered"] + 50


@pytest.mark.parametrize("name", ["cologne1", "cologne3", "ingolstadt1"])
def test_the_plan_gives_the_trips_of_sumo_alone_on_real_maps(greenwise, data, tmp_path, name):
    run = greenwise.json("run", name, "--controller", "plan")
    check_same_trips(run, *trips_of_sumo_alone(data / f"sumo/{name}/{name}.sumocfg", tmp_path))


def end_with_the_last_trip(town, first_s, last_s):
    replace(town / "town.sumocfg", '<end value="600"/>', "")
    replace(town / "town.rou.xml", 'begin="0" end="4000"', f'begin="{first_s}" end="{last_s}"')


def test_a_config_with_no_end_runs_until_its_last_trip_ends(greenwise, town, tmp_path):
    end_with_the_last_trip(town, 4000, 4200)
    run = greenwise.json(*RUN, "plan")
    check_same_trips(run, *trips_of_sumo_alone(town / "town.sumocfg", tmp_path))
    assert "duration_s" not in run["settings"]["run"]
    assert greenwise.json(*RUN, "maxpressure")["vehicles"] == run["vehicles"]
    (tmp_path / "config.json").write_text(json.dumps(TINY))
    greenwise("diagnose", "town/town.sumocfg", "--controller", "critic", "--config", "config.json")


def test_training_on_a_config_with_no_end_leaves_out_the_empty_roads(greenwise, town, tmp_path):
    end_with_the_last_trip(town, 0, 300)
    (tmp_path / "tiny.json").write_text('{"critic": {"rounds": 1, "episodes": 1, "horizon_s": 600}}')
    trained = greenwise.json("train", "critic", "town/town.sumocfg", "--config=tiny.json", "--out=model")
    assert 300 < trained["settings"]["run"]["duration_s"] < 900


def test_gridlock_ends_a_run_that_has_no_end(greenwise, town):
    end_with_the_last_trip(town, 0, 60)
    (town / "red.xml").write_text(
        f'<add><tlLogic id="market" programID="red" type="static"><phase duration="9" state="{"r" * 16}"/>'
        "</tlLogic></add>"
    )
    add_options(town, {"additional-files": "red.xml"})
    assert "SUMO's teleports out of a jam" in greenwise(*RUN, "plan").stderr
    locked = greenwise(*RUN, "plan", "--protocol", "resco", "--json")
    assert "trips that would not finish" in locked.stderr
    assert 3600 <= json.loads(locked.stdout)["max_wait_s"] < 4000


def test_a_config_may_start_from_a_saved_state(greenwise, town, tmp_path):
    config = town / "town.sumocfg"
    trips_of_sumo_alone(config, town, "--save-state.times=300", "--save-state.files=state.xml.gz")
    replace(config, '<begin value="0"/>', '<load-state value="state.xml.gz"/>')
    run = greenwise.json(*RUN, "plan")
    assert run["settings"]["run"]["duration_s"] == 300
    check_same_trips(run, *trips_of_sumo_alone(config, tmp_path))
    controlled = greenwise.json(*RUN, "maxpressure")
    assert controlled["safety"]["violations"] == 0
    assert controlled["queue"] < run["queue"]


def test_options_and_protocols_reach_sumo(greenwise, town, tmp_path):
    add_options(town, {"scale": 2, "time-to-teleport": 10})
    (tmp_path / "config.json").write_text('{"run": {"demand_scale": 2}}')
    options = ["--seed", 5, "--duration", 300, "--jitter", 4, "--config", "config.json"]
    run = greenwise.json(*RUN, "plan", "--protocol", "resco", *options)
    same = ["--seed=5", "--end=300", "--random-depart-offset=8", "--scale=4", "--time-to-teleport=-1"]
    trips, teleports = trips_of_sumo_alone(town / "town.sumocfg", tmp_path, *same)
    check_same_trips(run, trips, teleports)
    recorded = [trip["timeLoss"] + trip["departDelay"] for trip in trips if trip["depart"] >= 0]
    assert len(recorded) < len(trips)
    assert run["resco"]["delay_s"] == pytest.approx(fmean(recorded))


def test_libsignals_travel_time_is_of_finished_trips(greenwise, town, tmp_path):
    run = greenwise.json(*RUN, "plan", "--protocol", "libsignal")
    trips, _ = trips_of_sumo_alone(town / "town.sumocfg", tmp_path)
    finished = [trip["duration"] for trip in trips if trip["arrival"] >= 0]
    assert run["libsignal"]["travel_time_s"] == pytest.approx(fmean(finished))
    assert run["libsignal"]["throughput"] == len(finished)


# ---- The user's own options ----


def test_a_configs_own_outputs_and_options_change_no_figure_and_no_file(greenwise, town):
    plain = greenwise.json(*RUN, "maxpressure")
    lane = 'lane="north_in_1" pos="5" period="60"'
    (town / "loop.xml").write_text(
        f'<additional><inductionLoop id="a" {lane} file="counts.xml"/></additional>'
    )
    outputs = {f"{name}-output": f"{name}.xml" for name in ("tripinfo", "summary", "fcd")}
    for name in (*outputs.values(), "counts.xml", "log.txt"):
        (town / name).write_text("the user's own")
    clashes = {"random": "true", "remote-port": 1, "num-clients": 2, "human-readable-time": "true"}
    clashes |= {"output-prefix": "TIME", "output-suffix": "x", "output.format": "csv", "precision": 0}
    clashes |= {
        "output.compression": "gzip",
        "device.tripinfo.probability": 0.5,
        "log": "log.txt",
        "start": "true",
    }
    add_options(town, outputs | clashes | {"additional-files": "loop.xml", "save-state.period": 10})
    before = contents(town)
    run = greenwise.json(*RUN, "maxpressure", "--seed", plain["settings"]["run"]["seed"])
    assert contents(town) == before
    assert run["vehicles"] == plain["vehicles"]
    assert run["delay_s"] == pytest.approx(plain["delay_s"], abs=0.005)


def test_no_vehicle_is_left_out_of_the_figures(greenwise, town):
    add_options(town, {"device.tripinfo.explicit": "bus.0"})
    assert "recorded the trips of only 1 of" in greenwise.error(*RUN, "plan", "--duration", 60)


def test_the_plans_att_is_near_that_of_a_look_at_every_step(greenwise, town, tmp_path):
    """Many trips begin and end between two samples of the queues."""
    (town / "town.rou.xml").write_text(
        '<routes><flow id="short" from="west_in" to="high_east" arrivalPos="9" period="13"/></routes>'
    )
    (tmp_path / "config.json").write_text('{"protocol": {"sample_s": 1}}')
    exact = greenwise.json(*RUN, "plan", "--config", "config.json")
    assert greenwise.json(*RUN, "plan")["att_s"] == pytest.approx(exact["att_s"], abs=2)


def test_queue_and_att_reach_across_short_edges(greenwise, town):
    replace(town / "town.net.xml", 'length="44.40"', 'length="0.5"')
    (town / "town.rou.xml").write_text(
        '<routes><flow id="ten" from="west_far" to="south_out" begin="0" end="30" number="10"/></routes>'
    )
    replace(
        town / "town.net.xml", 'duration="33" state="rrrgGgrrrgGgGrGr"', f'duration="999" state="{"r" * 16}"'
    )
    run = greenwise.json(*RUN, "plan", "--duration", 240)
    assert 9 < run["queue"] <= 10
    assert 0.7 * run["trip_time_s"] < run["att_s"] < run["trip_time_s"]


def test_the_path_of_a_config_may_hold_any_character(greenwise, town):
    moved = shutil.copytree(town, town.with_name("Köln, 50% & more"))
    config = (moved / "town.sumocfg").rename(moved / "-a b.sumocfg")
    short = ["--controller", "fixed", "--duration", 60]
    assert greenwise.json("run", config, *short)["delay_s"] == greenwise.json(*RUN[:2], *short)["delay_s"]


def test_a_mesoscopic_config_runs_only_its_plan(greenwise, town, tmp_path):
    add_options(town, {"mesosim": "true"})
    assert "remove mesosim" in greenwise.error(*RUN, "maxpressure")
    check_same_trips(greenwise.json(*RUN, "plan"), *trips_of_sumo_alone(town / "town.sumocfg", tmp_path))


def test_a_timetable_does_not_take_a_signal_back(greenwise, town):
    (town / "night.xml").write_text(
        f'<add><tlLogic id="market" programID="red" type="static"><phase duration="9" state="{"r" * 16}"/>'
        '</tlLogic><WAUT id="day" startProg="0"><wautSwitch time="50" to="red"/></WAUT>'
        '<wautJunction wautID="day" junctionID="market"/></add>'
    )
    plain = greenwise.json(*RUN, "fixed", "--duration", 200)
    add_options(town, {"additional-files": "night.xml"})
    assert results(greenwise.json(*RUN, "fixed", "--duration", 200)) == results(plain)


def test_the_critic_refuses_a_jitter_that_it_cannot_apply(greenwise):
    command = ["train", "critic", "town/town.sumocfg", "--jitter", 10, "--out", "model"]
    assert "leave out --jitter" in greenwise.error(*command, status=2)


@pytest.mark.parametrize(("length_m", "vehicle"), [(0.1, "passenger"), (0.9, "bus"), (4, "bicycle")])
def test_the_guard_serves_a_vehicle_behind_a_tiny_lane(greenwise, town, tmp_path, length_m, vehicle):
    """The green that is held stops the one vehicle, which never stands on the signal's own lane."""
    replace(town / "town.net.xml", 'length="44.40"', f'length="{length_m}"')
    (town / "town.rou.xml").write_text(
        f'<routes><vType id="it" vClass="{vehicle}" jmStoplineGap="{length_m + 1}"/>'
        '<trip id="only" type="it" depart="300" from="west_far" to="south_out"/></routes>'
    )
    waits_s = []
    for limit_s in (120, 0):
        stuck = {"fixed": {"green_s": 3600}, "protocol": {"service_limit_s": limit_s}}
        (tmp_path / "config.json").write_text(json.dumps(stuck))
        options = ["--controller", "fixed", "--config", "config.json", "--duration", 260]
        waits_s.append(greenwise.json("run", "town/evening.sumocfg", *options)["max_wait_s"])
    assert 30 < waits_s[0] <= 120 < waits_s[1]


def test_a_controller_gains_nothing_by_blocking_an_entry(greenwise, town):
    add_options(town, {"scale": 5})
    kept = greenwise.json(*RUN, "fixed", "--duration", 300)
    add_options(town, {"max-depart-delay": 5})
    assert results(greenwise.json(*RUN, "fixed", "--duration", 300)) == results(kept)


# ---- The process ----


@pytest.fixture
def moved(greenwise, tmp_path, monkeypatch):
    """The program, away from the pinned SUMO."""
    greenwise.program = shutil.copy(greenwise.program, tmp_path)
    monkeypatch.delenv("SUMO_HOME", raising=False)
    return greenwise


def write_launcher(tmp_path, script):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sumo").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "bin/sumo").chmod(0o755)
    return {"PATH": str(tmp_path / "bin")}


def test_sumo_is_found_under_sumo_home_or_on_the_path(moved, tmp_path):
    assert "pip install eclipse-sumo" in moved.error(*RUN, "plan", env={"PATH": "/nowhere"})
    at_home = moved.json(*RUN, "plan", env={"PATH": "/nowhere", "SUMO_HOME": str(SUMO_HOME)})
    on_path = moved.json(*RUN, "plan", env=write_launcher(tmp_path, f'"{SUMO_HOME}/bin/sumo" "$@"; exit $?'))
    assert results(on_path) == results(at_home)


def test_a_sumo_that_cannot_start_is_quoted(moved, tmp_path):
    env = write_launcher(tmp_path, "echo no such; echo library >&2; exit 127")
    assert "SUMO stopped with status 127: no such library" in moved.error(*RUN, "plan", env=env)


@pytest.mark.parametrize("depart", [0, 500])
def test_a_refused_route_is_told_in_sumos_words(greenwise, town, depart):
    fine = "".join(
        f'<trip id="t{i}" depart="{i * depart / 5}" from="north_in" to="south_out"/>' for i in range(5)
    )
    broken = f'<vehicle id="lost" depart="{depart}"><route edges="nowhere"/></vehicle>'
    replace(town / "town.rou.xml", "</routes>", f"{fine}{broken}</routes>")
    assert "Error: The edge 'nowhere' within the route for vehicle 'lost'" in greenwise.error(*RUN, "fixed")


@pytest.mark.parametrize("name", ["town.net.xml", "town.rou.xml"])
def test_a_file_that_sumo_would_not_find_is_named(greenwise, town, name):
    (town / name).unlink()
    assert f"there is no file town/{name}" in greenwise.error(*RUN, "fixed")


def start_a_long_run(greenwise, tmp_path, env):
    """The run, and the id of its SUMO, which is well under way."""
    command = [greenwise.program, *RUN, "maxpressure", "--duration", "1e7"]
    run = subprocess.Popen(command, cwd=tmp_path, env=os.environ | env, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: any(" depart=" in path.read_text() for path in tmp_path.glob("scratch/*/*trips.xml")))
    (sumo,) = (pid for pid, words in processes_under(tmp_path).items() if words[0].endswith("bin/sumo"))
    return run, sumo


def test_the_death_of_sumo_is_an_error(greenwise, tmp_path):
    run, sumo = start_a_long_run(greenwise, tmp_path, {})
    os.kill(sumo, signal.SIGKILL)
    assert "SUMO was ended by signal 9" in run.communicate(timeout=60)[1]
    assert run.returncode == 1


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_even_a_stuck_sumo_behind_a_launcher_ends_with_greenwise(moved, tmp_path, how):
    env = write_launcher(tmp_path, f'"{SUMO_HOME}/bin/sumo" "$@"; exit $?')
    run, sumo = start_a_long_run(moved, tmp_path, env)
    os.kill(sumo, signal.SIGSTOP)
    run.send_signal(how)
    run.communicate(timeout=60)
    wait_until(lambda: not processes_under(tmp_path))


# ---- Many runs ----

TINY = {
    "critic": {"rounds": 1, "episodes": 2},
    "colight": {"rounds": 2, "samples": 10, "max_epochs": 1},
    "learner": {"layers": 1, "width": 32, "heads": 2, "mlp_width": 32},
    "lm": {"max_answer_tokens": 8},
    "dglight": {
        "scorer": "simulation",
        "warm_rounds": 1,
        "warm_prompts": 8,
        "grpo_rounds": 1,
        "grpo_prompts": 4,
        "grpo_batch": 4,
        "episodes": 1,
        "held_out_prompts": 4,
    },
    "simulation": {"actions": 2, "horizon": 1},
    "diagnose": {"trials": 2, "tail": 0.3},
}


@pytest.mark.parametrize(
    "command",
    [
        ["compare", "--controller", "plan", "--controller", "actuated", "--seeds", 2],
        ["diagnose", "--controller", "critic"],
        ["train", "critic"],
        ["train", "colight"],
    ],
    ids=lambda command: " ".join(command[:2]),
)
def test_threads_change_nothing(greenwise, tmp_path, command):
    (tmp_path / "config.json").write_text(json.dumps(TINY))
    outputs = []
    for threads in "12":
        options = ["--duration", 120, "--config", "config.json", "--threads", threads, "--out", threads]
        greenwise(*command, "town/town.sumocfg", *options)
        files = contents(tmp_path / threads)
        if "summary.json" in files:
            files["summary.json"] = results(json.loads(files["summary.json"]))
        outputs.append(files)
    assert outputs[0]
    assert outputs[0] == outputs[1]


def test_dglight_learns_from_copies_of_sumo(greenwise, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(TINY))
    options = ["--duration", 60, "--config", "config.json", "--threads", 1]
    greenwise("train", "dglight", "town/town.sumocfg", *options, "--out", "model")
    assert greenwise.json(*RUN, "dglight:model", *options)["language"]["decisions"] > 0

"""Faults that CityFlow's users have met, tried on greenwise.cityflow."""

import json
import os
import random
import re
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from crossroads import CAR, advance, crossroads, everything, write_config
from greenwise.cityflow import Engine

WEAVE = Path(__file__).parents[1] / "fixtures/weave"


@pytest.mark.parametrize(
    ("working", "folder"),
    [
        ("town", ""),
        ("town", "./"),
        ("", "town"),
        ("", "town/"),
        ("other", "../town"),
        ("other", "town"),
        ("other", "."),
    ],
)
def test_fault_2_dir_is_found_with_or_without_a_slash_from_any_folder(tmp_path, monkeypatch, working, folder):
    config = crossroads(tmp_path / "town", dir=folder)
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / working)
    assert len(advance(Engine(config), 3).get_vehicles(include_waiting=True)) == 3


def test_fault_2_the_working_folder_comes_first_and_the_path_tried_is_named(tmp_path, monkeypatch):
    config = crossroads(tmp_path / "busy", dir="")
    crossroads(tmp_path / "empty", None)
    monkeypatch.chdir(tmp_path / "empty")
    assert advance(Engine(config), 3).get_vehicle_count() == 0
    with pytest.raises(ValueError, match=re.escape(f"{tmp_path}/empty/lost/roadnet.json")):
        Engine(crossroads(tmp_path / "busy", dir="lost"))


@pytest.mark.parametrize("name", ["config.json", "roadnet.json", "flow.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text(path.read_text()[:-9])])
def test_fault_3_a_file_that_fails_to_load_leaves_no_engine(tmp_path, name, damage):
    config = crossroads(tmp_path)
    damage(tmp_path / name)
    engine = Engine.__new__(Engine)
    with pytest.raises((ValueError, OSError), match=name):
        engine.__init__(config)
    with pytest.raises(RuntimeError, match="__init__"):
        engine.next_step()


def test_fault_9_a_route_with_a_break_is_named_and_no_flow_is_dropped(tmp_path):
    config = crossroads(tmp_path)
    flows = json.loads((tmp_path / "flow.json").read_text())
    flows[7]["route"] = ["w_out", "e_out"]
    (tmp_path / "flow.json").write_text(json.dumps(flows))
    with pytest.raises(ValueError, match='flow 7: the route breaks: .* "w_out" to road "e_out"'):
        Engine(config)


def test_fault_11_a_refused_route_says_why(tmp_path):
    engine, name = Engine(crossroads(tmp_path, None, rlTrafficLight=True)), "manually_pushed_0"
    engine.push_vehicle(CAR, ["w_in", "n_out"])
    assert advance(engine, 2).get_vehicle_info(name)["route"] == "w_in n_out "

    def refuses(vehicle, route, reason):
        with pytest.warns(RuntimeWarning, match=reason):
            assert engine.set_vehicle_route(vehicle, route) is False

    refuses("nobody", ["e_out"], "no such vehicle")
    refuses(name, ["elm"], 'no road "elm"')
    refuses(name, ["w_out"], "no path")
    refuses(name, [], "no road after")
    refuses(name, ["s_out"], 'lane "w_in_0", which has no link to road "s_out"')
    assert engine.set_vehicle_route(name, ["e_out"]) is True
    assert engine.get_vehicle_info(name)["route"] == "w_in e_out "
    while "road" in engine.get_vehicle_info(name):
        engine.next_step()
    refuses(name, ["e_out"], "inside an intersection")
    assert advance(engine, 5).get_vehicle_info(name)["road"] == "e_out"


def test_fault_12_lane_changes_in_a_jam_under_frequent_phases_last_and_keep_vehicles_apart(tmp_path):
    flows = json.loads((WEAVE / "flow.json").read_text())
    (tmp_path / "flow.json").write_text(json.dumps([flow | {"interval": 2, "endTime": -1} for flow in flows]))
    shutil.copy(WEAVE / "roadnet.json", tmp_path)
    files = {"dir": f"{tmp_path}/", "roadnetFile": "roadnet.json", "flowFile": "flow.json"}
    engine = Engine(write_config(tmp_path / "config.json", **files, laneChange=True, rlTrafficLight=True))
    pick, left = random.Random(0), []
    for _ in range(4):
        seen = set()
        for _ in range(1800):
            engine.set_tl_phase("fork", pick.randrange(2))
            places_m = advance(engine, 2).get_vehicle_distance()
            seen |= places_m.keys()
            for lane in engine.get_lane_vehicles().values():
                # As in CityFlow, two that merge in the same moment can overlap at a lane's start.
                assert all(b - a > 5 or a < 30 for a, b in pairwise(sorted(map(places_m.get, lane))))
        left.append(len(seen - places_m.keys()))
    assert min(left) > 0.8 * max(left) > 100
    assert len(engine.get_vehicles(include_waiting=True)) > 10 * engine.get_vehicle_count()


def test_fault_14_an_unknown_intersection_or_phase_lists_the_known(tmp_path):
    engine = Engine(crossroads(tmp_path, rlTrafficLight=True))
    with pytest.raises(ValueError, match=r'no intersection "midle" \(did you mean middle\?\).*are: middle'):
        engine.set_tl_phase("midle", 0)
    for phase in -1, 4:
        with pytest.raises(ValueError, match=f"no phase {phase}; use 0 to 3"):
            engine.set_tl_phase("middle", phase)


def test_fault_19_a_seed_counts_before_or_after_a_reset_at_any_thread_count(tmp_path):
    def episode(*calls, threads=1):
        engine = advance(Engine(crossroads(tmp_path, seed=5), threads), 30)
        for call in calls:
            engine.set_random_seed(call) if type(call) is int else engine.reset(call)
        return everything(advance(engine, 60))

    first = everything(advance(Engine(crossroads(tmp_path, seed=5)), 60))
    assert episode(9, False) == episode(False, 9, threads=4) != episode(8, False)
    assert episode(9, True) == episode(5, False) == first != episode(False)


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


@pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""), reason="the sanitizer holds on to freed memory"
)
@pytest.mark.parametrize(("every_s", "resets"), [(0.2, True), (30, False)])
def test_fault_20_memory_is_flat_over_resets_with_long_lines_and_over_an_endless_run(
    tmp_path, every_s, resets
):
    engine, sizes_mib = Engine(crossroads(tmp_path, every_s)), []
    for _ in range(30):
        advance(engine, 300 if resets else 8000)
        assert len(engine.get_vehicles(include_waiting=True)) > (15000 if resets else 10)
        for vehicle in engine.get_vehicle_speed():
            engine.get_vehicle_info(vehicle)
        if resets:
            engine.reset()
        sizes_mib.append(resident_mib())
    assert sizes_mib[-1] - max(sizes_mib[:8]) < 3


def test_fault_24_each_vehicles_times_and_the_phase_can_be_read(tmp_path):
    engine, name = Engine(crossroads(tmp_path, None)), "manually_pushed_0"
    advance(engine, 3).push_vehicle(CAR, ["n_in", "s_out"])
    speeds = [advance(engine, 1).get_vehicle_speed()[name] for _ in range(50)]
    assert engine.get_vehicle_travel_time() == {name: 50}
    assert engine.get_vehicle_waiting_time() == {name: sum(speed < 0.1 for speed in speeds)} != {name: 0}
    assert (engine.get_tl_phase("middle"), engine.get_tl_phase("w")) == (2, -1)
    while times := engine.get_vehicle_travel_time():
        last_s = times[name]
        engine.next_step()
    assert engine.get_average_travel_time() == last_s

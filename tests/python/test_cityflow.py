"""greenwise.cityflow: CityFlow's own figures, and what each method promises."""

import csv
import json
import math
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from types import MappingProxyType

import numpy as np
import pytest
from crossroads import CAR, advance, benchmark, crossroads, data_folder, everything
from greenwise.cityflow import Archive, Engine


def reference(kind, name):
    with (data_folder().parent / "reference" / kind / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["jinan1", "atlanta", "cologne3-cityflow"])
def test_an_hour_gives_cityflows_figures(tmp_path, name):
    engine = Engine(benchmark(tmp_path, name))
    for row in reference("plan", name):
        advance(engine, 30)
        assert engine.get_current_time() == float(row["time_s"])
        assert engine.get_vehicle_count() == len(engine.get_vehicles()) == int(row["running"])
        assert len(engine.get_vehicles(True)) == int(row["running"]) + int(row["waiting_to_enter"])
        assert sum(engine.get_lane_waiting_vehicle_count().values()) == int(row["stopped_on_lanes"])
        assert sum(engine.get_vehicle_speed().values()) == pytest.approx(
            float(row["speed_sum_mps"]), abs=1e-3
        )
        assert engine.get_average_travel_time() == pytest.approx(float(row["trip_time_s"]), abs=1e-4)


@pytest.mark.parametrize("name", ["cityflow1x1", "atlanta"])
def test_each_vehicle_is_where_cityflow_has_it(tmp_path, name):
    engine = Engine(benchmark(tmp_path, name))
    for time_s, group in groupby(reference("trace", name), lambda row: int(row["time_s"])):
        advance(engine, time_s - int(engine.get_current_time()))
        rows = {row["vehicle"]: row for row in group}
        speeds, distances = engine.get_vehicle_speed(), engine.get_vehicle_distance()
        assert list(speeds) == list(distances) == sorted(rows)
        for vehicle, row in rows.items():
            info = engine.get_vehicle_info(vehicle)
            assert (info["speed"], info["distance"]) == (f"{speeds[vehicle]:f}", f"{distances[vehicle]:f}")
            assert info["drivable"] == row["drivable"]
            assert abs(distances[vehicle] - float(row["position_m"])) < 2e-4
        lanes = engine.get_lane_vehicles()
        assert list(engine.get_lane_vehicle_count().items()) == [
            (lane, len(lanes[lane])) for lane in sorted(lanes)
        ]
        assert all(rows[vehicle]["drivable"] == lane for lane in lanes for vehicle in lanes[lane])


def test_a_pushed_vehicle_is_described_all_along_its_way(tmp_path):
    engine = Engine(config_file=crossroads(tmp_path, None, rlTrafficLight=True), thread_num=4)
    engine.push_vehicle({"speed": 10, "maxSpeed": 10}, ["w_in", "n_out"])
    name = "manually_pushed_0"
    assert (engine.get_vehicles(), engine.get_vehicles(include_waiting=True)) == ([], [name])
    assert (engine.get_vehicle_info(name), engine.get_leader(name)) == ({"running": "0"}, "")
    told = [advance(engine, 1).get_vehicle_info(vehicle_id=name) for _ in range(30)]
    assert json.dumps(told[0]) == json.dumps(
        {"distance": "10.000000", "drivable": "w_in_0", "intersection": "middle", "road": "w_in"}
        | {"route": "w_in n_out ", "running": "1", "speed": "10.000000"}
    )
    crossing = next(info for info in told if "road" not in info)
    assert (crossing["drivable"], crossing["route"]) == ("w_in_0_TO_n_out_0", "w_in n_out ")
    assert (told[-1]["route"], told[-1]["intersection"]) == ("n_out ", "n")
    advance(engine, 30)
    for call in (engine.get_vehicle_info, engine.get_leader, lambda id: engine.set_vehicle_speed(id, 1)):
        with pytest.raises(RuntimeError, match=f"Vehicle '{name}' not found"):
            call(name)


@pytest.mark.parametrize(
    ("info", "roads", "error", "message"),
    [
        ({}, ["w_in", "elm"], ValueError, 'no road "elm"'),
        ({}, [], ValueError, "route is empty"),
        ({}, ["w_out", "n_in"], ValueError, "no path"),
        ({}, "w_in", TypeError, "not a str"),
        (["w_in"], ["w_in"], TypeError, "names to numbers"),
        ({"maxNegAcc": 0}, ["w_in"], ValueError, "maxNegAcc"),
        ({"speed": math.nan}, ["w_in"], ValueError, "speed"),
    ],
)
def test_a_bad_push_changes_nothing(tmp_path, info, roads, error, message):
    engine, twin = Engine(crossroads(tmp_path)), Engine(crossroads(tmp_path))
    with pytest.raises(error, match=message):
        engine.push_vehicle(info, roads)
    engine.push_vehicle(MappingProxyType(CAR), ("e_in", "w_out"))
    twin.push_vehicle(CAR, ["e_in", "w_out"])
    assert everything(advance(engine, 40)) == everything(advance(twin, 40))


def test_a_seed_set_again_repeats_no_priority_of_a_vehicle_still_about(tmp_path):
    """The order is that of the priorities, and CityFlow's own for these calls."""
    engine = Engine(crossroads(tmp_path, None))
    for _ in range(6):
        engine.set_random_seed(1)
        engine.push_vehicle(CAR, ["w_in", "e_out"])
        engine.load(advance(engine, 1).snapshot())
    assert [int(name[-1]) for name in engine.get_vehicles(include_waiting=True)] == [2, 3, 1, 4, 5, 0]


def test_a_set_speed_waits_for_the_road_and_lasts_one_step(tmp_path):
    engine = Engine(crossroads(tmp_path, None))
    engine.push_vehicle(CAR, ["w_in", "e_out"])
    engine.set_vehicle_speed("manually_pushed_0", 0.5)
    assert [advance(engine, 1).get_vehicle_speed()["manually_pushed_0"] for _ in range(2)] == [0.5, 2.5]


def test_what_is_returned_is_the_callers_own(tmp_path):
    engine = advance(Engine(crossroads(tmp_path)), 50)
    before, counts = everything(engine), engine.get_lane_vehicle_count()
    for _ in range(3):
        engine.get_lane_vehicles()["n_in_0"].clear()
        engine.get_vehicle_info(engine.get_vehicles()[0]).clear()
        for getter in engine.get_vehicle_speed, engine.get_lane_vehicle_count, engine.get_vehicles:
            getter().clear()
    assert (everything(engine), engine.get_lane_vehicle_count()) == (before, counts)
    assert engine.get_vehicle_speed() != advance(engine, 1).get_vehicle_speed()


def test_vehicles_may_be_named_in_any_order_and_by_keyword(tmp_path):
    engine, twin = Engine(crossroads(tmp_path)), Engine(crossroads(tmp_path))
    for step in range(90):
        ids = advance(engine, 1).get_vehicles()[:: 1 if step % 5 else -1]
        twin.load(engine.snapshot())  # so that it has kept nothing
        assert [engine.get_vehicle_info(id) for id in ids] == [
            twin.get_vehicle_info(vehicle_id=id) for id in ids
        ]
    for method in engine.get_vehicle_info, engine.get_leader:
        for given, named in ((), {}), (ids[:2], {}), ((), {"id": ids[0]}), (ids[:1], {"vehicle_id": ids[0]}):
            with pytest.raises(TypeError, match="one argument, vehicle_id"):
                method(*given, **named)


def test_threads_may_share_an_engine(tmp_path):
    engine = advance(Engine(crossroads(tmp_path)), 50)
    before = everything(engine)
    engine.snapshot().dump(tmp_path / "now.json")
    with ThreadPoolExecutor(2) as pool:
        loads = pool.submit(lambda: [engine.load_from_file(tmp_path / "now.json") for _ in range(5)])
        assert all(everything(engine) == before for _ in range(5))
        loads.result()


@pytest.mark.parametrize("controlled", [False, True])
def test_an_archive_repeats_the_future_from_memory_and_from_a_file(tmp_path, controlled):
    config = crossroads(tmp_path, 3, rlTrafficLight=controlled, interval=0.5)
    engine = advance(Engine(config), 131)
    if controlled:
        engine.set_tl_phase("middle", np.int64(2))
    for length in 4, 12:
        engine.push_vehicle({"length": length}, ["s_in", "n_out"])
        advance(engine, length % 12)
    engine.set_vehicle_speed(engine.get_vehicles()[0], 0)
    archive, now = Archive(engine), everything(engine)
    archive.dump(tmp_path / "saved.json")
    future = everything(advance(engine, 200))
    engine.load(archive)
    other = Engine(config)
    other.load_from_file(tmp_path / "saved.json")
    for each in engine, other:
        assert everything(each) == now
        assert everything(advance(each, 200)) == future


def test_a_damaged_archive_is_refused_or_runs(tmp_path):
    engine = advance(Engine(crossroads(tmp_path, 30)), 22)
    engine.push_vehicle({}, ["s_in", "n_out"])
    path = tmp_path / "saved.json"
    engine.snapshot().dump(path)
    saved, refused = json.loads(path.read_text()), 0
    first, last = saved["vehicles"][0], saved["vehicles"][-1]
    for part in saved, saved["lights"][-1], first, first["running"], last, last["pushed"]:
        for key, kept in list(part.items()):
            for part[key] in (-2, -1, 0, 3, 20, 2**31, 1e300, None, "x", [0, 0], {}):
                path.write_text(json.dumps(saved))
                before = engine.snapshot(), engine.get_vehicle_distance()
                try:
                    engine.load_from_file(path)
                except ValueError as error:
                    refused += 1
                    assert str(path) in str(error) and engine.get_vehicle_distance() == before[1]
                else:
                    assert all(map(math.isfinite, advance(engine, 30).get_vehicle_distance().values()))
            part[key] = kept
    assert refused > 300


def test_an_archive_of_another_scenario_is_refused(tmp_path):
    engine, other = Engine(crossroads(tmp_path / "a")), Engine(crossroads(tmp_path / "b", interval=0.5))
    with pytest.raises(ValueError, match="another interval"):
        engine.load(other.snapshot())
    with pytest.raises(ValueError, match="this is no archive"):
        engine.load_from_file(tmp_path / "a" / "roadnet.json")
    with pytest.raises(TypeError, match="takes an Engine"):
        Archive("saved.json")


def test_a_replay_has_a_map_and_a_line_for_each_step(tmp_path):
    files = {"roadnetLogFile": "new/map.json", "replayLogFile": "new/log.txt"}
    engine = advance(Engine(crossroads(tmp_path, saveReplay=True, **files)), 2)
    lights = "w_in g g,s_in r r,e_in r r,n_in r r,"
    assert (tmp_path / "new/log.txt").read_text().splitlines()[
        0
    ] == f"-199.00 -5.25 0.000 flow_0_0 0 5.00 1.80,;{lights}"
    drawn = json.loads((tmp_path / "new/map.json").read_text())["static"]
    assert drawn["edges"][0] == {"id": "w_in", "from": "w", "to": "middle", "points": [[-200, 0], [0, 0]]} | {
        "nLane": 2,
        "laneWidths": [3.5, 3.5],
    }
    assert {round(abs(each), 6) for each in drawn["nodes"][-1]["outline"]} == {0, 7, 12}
    engine.set_save_replay(False)
    advance(engine, 50).set_replay_file("later.txt")
    engine.set_save_replay(open=True)
    cars = advance(engine, 1).get_vehicles()
    (line,) = (tmp_path / "later.txt").read_text().splitlines()
    assert sorted(car.split()[3] for car in line.split(";")[0].split(",")[:-1]) == sorted(cars)
    assert len((tmp_path / "new/log.txt").read_text().splitlines()) == 2
    for name in "./roadnet.json", "flow.json", "config.json":
        with pytest.raises(ValueError, match="would overwrite"):
            engine.set_replay_file(name)


def test_what_the_config_turns_off_is_passed_over_with_a_warning(tmp_path):
    engine = Engine(crossroads(tmp_path))
    with pytest.warns(RuntimeWarning, match="rlTrafficLight"):
        engine.set_tl_phase("middle", 2)
    with pytest.warns(RuntimeWarning, match="saveReplay"):
        engine.set_replay_file("log.txt")
    assert engine.get_tl_phase("middle") == 0 and not (tmp_path / "log.txt").exists()

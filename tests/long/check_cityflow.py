"""Random sequences of calls, on greenwise.cityflow and on CityFlow itself, which must give the same answers.

PYTHONPATH=build/python:tests/python pytest tests/long/check_cityflow.py, under a Python that has `cityflow`.
"""

import ctypes
import json
import math
import random
from pathlib import Path

import cityflow
import greenwise.cityflow
import pytest
from crossroads import advance, benchmark, crossroads

pytestmark = pytest.mark.filterwarnings("ignore:the route was refused")
GETTERS = [
    name
    for name in dir(cityflow.Engine)
    if name.startswith("get_") and name[4:] not in ("leader", "vehicle_info")
]


def same(a, b):
    """In type and order too. CityFlow's reader misses the last bit of some coordinates."""
    if type(a) is not type(b):
        return False
    if isinstance(a, dict):
        return list(a) == list(b) and all(same(a[key], b[key]) for key in a)
    if isinstance(a, str) and a != b and a[:1].isdigit():
        return len(a) == len(b) and math.isclose(float(a), float(b), abs_tol=2e-6)
    return math.isclose(a, b, abs_tol=1e-6) if isinstance(a, float) else a == b


def immortal(engine):
    """On a busy machine, CityFlow's destructor can wait for its thread for ever."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(engine))
    return engine


class Pair:
    def __init__(self, config):
        self.engines = immortal(cityflow.Engine(config)), greenwise.cityflow.Engine(config)
        self.loaded = set()

    def load(self, archives):
        for engine, archive in zip(self.engines, archives, strict=True):
            engine.load(archive)
        self.loaded = set(self.get_vehicles())

    def get_vehicle_info(self, vehicle):
        """After a load, CityFlow takes a vehicle to be at the start of its route until it reaches a lane."""
        theirs, ours = (engine.get_vehicle_info(vehicle) for engine in self.engines)
        if vehicle in self.loaded and "route" in ours and theirs["route"].endswith(ours["route"]):
            theirs["route"] = ours["route"]
        assert same(theirs, ours), (vehicle, theirs, ours)
        return ours

    def __getattr__(self, name):
        def call(*arguments):
            theirs, ours = (getattr(engine, name)(*arguments) for engine in self.engines)
            assert same(theirs, ours), f"{name}{arguments} at {self.engines[0].get_current_time()} s"
            return ours

        return call


def read(config, key):
    settings = json.loads(Path(config).read_text())
    return json.loads(Path(settings["dir"], settings[key]).read_text())


def reroute(pair, draw, routes):
    """Never a lane's first vehicle: CityFlow would go on following the leader on its old path for a step."""
    behind = [vehicle for ids in pair.get_lane_vehicles().values() for vehicle in ids[1:]]
    behind = [vehicle for vehicle in behind if vehicle not in pair.loaded]
    for vehicle in draw.sample(behind, min(3, len(behind))):
        road = pair.get_vehicle_info(vehicle)["road"]
        route = draw.choice([route for route in routes if road in route])
        pair.set_vehicle_route(vehicle, route[route.index(road) + 1 :])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["crossroads", "cityflow1x1", "hangzhou1"])
def test_random_calls(tmp_path, name, seed):
    draw = random.Random(seed)
    settings = {"seed": seed, "rlTrafficLight": seed % 2 == 0, "interval": 0.5 if seed == 3 else 1.0}
    config = (
        crossroads(tmp_path, **settings) if name == "crossroads" else benchmark(tmp_path, name, **settings)
    )
    signals = [each for each in read(config, "roadnetFile")["intersections"] if not each["virtual"]]
    routes = [flow["route"] for flow in read(config, "flowFile") if len(flow["route"]) > 1]
    pair, archives = Pair(config), None
    for _ in range(700):
        chance = draw.random()
        if chance < 0.004:
            pair.reset(draw.random() < 0.5)
        elif chance < 0.02:
            pair.set_random_seed(draw.randrange(-100, 100))
        elif chance < 0.04:
            archives = [engine.snapshot() for engine in pair.engines]
        elif chance < 0.05 and archives:
            pair.load(archives)
        elif chance < 0.15:
            kind = {
                "length": draw.choice([4, 5, 9]),
                "maxSpeed": draw.choice([8, 11]),
                "speed": draw.choice([0, 2]),
            }
            pair.push_vehicle(draw.choice([{}, kind]), draw.choice(routes))
        elif chance < 0.3:
            reroute(pair, draw, routes)
        ids = pair.get_vehicles(True)
        for vehicle in draw.sample(ids, min(5, len(ids))):
            pair.get_vehicle_info(vehicle)
            if draw.random() < 0.3:
                pair.set_vehicle_speed(vehicle, draw.uniform(0, 15))
        for signal in signals:
            if settings["rlTrafficLight"] and draw.random() < 0.08:
                pair.set_tl_phase(signal["id"], draw.randrange(len(signal["trafficLight"]["lightphases"])))
        pair.next_step()
        for getter in GETTERS:
            getattr(pair, getter)()
        for vehicle in pair.get_vehicles():
            pair.get_leader(vehicle)


def test_no_method_is_missing():
    for kind in "Engine", "Archive":
        public = {name for name in dir(getattr(cityflow, kind)) if name[0] != "_"}
        assert public <= set(dir(getattr(greenwise.cityflow, kind)))


def test_replays_agree(tmp_path):
    frames, maps = [], []
    for module in cityflow, greenwise.cityflow:
        folder = tmp_path / module.__name__
        files = {"roadnetLogFile": "map.json", "replayLogFile": "log.txt"}
        advance(immortal(module.Engine(crossroads(folder, saveReplay=True, **files))), 200)
        frames.append([line.split(";") for line in (folder / "log.txt").read_text().splitlines()])
        maps.append(json.loads((folder / "map.json").read_text())["static"])
    assert maps[0]["edges"] == maps[1]["edges"]
    for theirs, ours in zip(maps[0]["nodes"], maps[1]["nodes"], strict=True):
        assert theirs | {"outline": None} == {key: ours[key] for key in theirs} | {"outline": None}
    for theirs, ours in zip(*frames, strict=True):
        assert theirs[1] == ours[1]
        cars = [
            {words.pop(3): list(map(float, words)) for words in map(str.split, frame[0].split(",")[:-1])}
            for frame in (theirs, ours)
        ]
        assert cars[1] == {name: pytest.approx(figures, abs=0.0051) for name, figures in cars[0].items()}

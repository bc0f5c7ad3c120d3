"""CityFlow files for tests: a crossroads where either of two lanes may go straight on."""

import json
import os
from pathlib import Path

import pytest

LEGS = {"w": (-200, 0), "s": (0, -200), "e": (200, 0), "n": (0, 200)}
TURNS = {"turn_right": (1, [1]), "go_straight": (2, [0, 1]), "turn_left": (3, [0])}  # legs on, and lanes
CAR = {"length": 5, "width": 1.8, "maxPosAcc": 2, "maxNegAcc": 4.5, "usualPosAcc": 2, "usualNegAcc": 4.5}
CAR |= {"minGap": 2.5, "maxSpeed": 12, "headwayTime": 1.5}
BENCHMARKS = {
    "cityflow1x1": ("hangzhou_1x1", "roadnet.json", "flow.json"),
    "hangzhou1": ("hangzhou", "roadnet_4_4.json", "anon_4_4_hangzhou_real.json"),
    "jinan1": ("jinan", "roadnet_3_4.json", "anon_3_4_jinan_real.json"),
    "atlanta": ("atlanta", "roadnet_atlanta.json", "atlanta.json"),
    "cologne3-cityflow": ("cologne3", "cologne3_roadnet_red.json", "cologne3_flow.json"),
}


def roadnet():
    places = {name: {"x": x, "y": y} for name, (x, y) in (LEGS | {"middle": (0, 0)}).items()}
    roads = [
        {
            "id": f"{leg}_{way}",
            "startIntersection": start,
            "endIntersection": end,
            "points": [places[start], places[end]],
            "lanes": [{"width": 3.5, "maxSpeed": 12}] * 2,
        }
        for leg in LEGS
        for way, start, end in (("in", leg, "middle"), ("out", "middle", leg))
    ]
    links = [
        {
            "type": turn,
            "startRoad": f"{leg}_in",
            "endRoad": f"{list(LEGS)[(i + on) % 4]}_out",
            "laneLinks": [{"startLaneIndex": lane, "endLaneIndex": lane} for lane in lanes],
        }
        for i, leg in enumerate(LEGS)
        for turn, (on, lanes) in TURNS.items()
    ]
    phases = [{"time": 20, "availableRoadLinks": [3 * leg, 3 * leg + 1, 3 * leg + 2]} for leg in range(4)]
    edge = {"width": 0, "virtual": True, "roadLinks": []}
    junctions = [
        edge | {"id": leg, "point": places[leg], "roads": [f"{leg}_in", f"{leg}_out"]} for leg in LEGS
    ]
    middle = {"id": "middle", "point": places["middle"], "width": 12, "virtual": False, "roadLinks": links}
    middle |= {"roads": [road["id"] for road in roads], "trafficLight": {"lightphases": phases}}
    return {"intersections": [*junctions, middle], "roads": roads}


def write_config(path, **settings):
    usual = {"interval": 1.0, "seed": 0, "rlTrafficLight": False, "saveReplay": False, "laneChange": False}
    path.write_text(json.dumps(usual | settings))
    return str(path)


def crossroads(folder, every_s=12, **settings):
    """Returns the config. Each movement has an endless flow, unless every_s is None."""
    network = roadnet()
    routes = [[link["startRoad"], link["endRoad"]] for link in network["intersections"][-1]["roadLinks"]]
    flows = [
        {"vehicle": CAR, "route": route, "interval": every_s, "startTime": i}
        for i, route in enumerate(routes)
    ]
    folder.mkdir(exist_ok=True)
    (folder / "roadnet.json").write_text(json.dumps(network))
    (folder / "flow.json").write_text(json.dumps(flows if every_s else []))
    files = {"dir": f"{folder}/", "roadnetFile": "roadnet.json", "flowFile": "flow.json"}
    return write_config(folder / "config.json", **(files | settings))


def data_folder():
    if not os.environ.get("GREENWISE_DATA"):
        pytest.skip("GREENWISE_DATA is not set")
    return Path(os.environ["GREENWISE_DATA"]).resolve()


def benchmark(folder, name, **settings):
    place, network, flows = BENCHMARKS[name]
    files = {"dir": f"{data_folder()}/cityflow/{place}/", "roadnetFile": network, "flowFile": flows}
    return write_config(folder / "config.json", **files, **settings)


def advance(engine, steps):
    for _ in range(steps):
        engine.next_step()
    return engine


def everything(engine):
    """All that can be read, with the order of each dict."""
    ids = engine.get_vehicles(include_waiting=True)
    dicts = [engine.get_lane_vehicles(), engine.get_vehicle_speed(), engine.get_vehicle_distance()]
    dicts += [
        engine.get_vehicle_waiting_time(),
        engine.get_vehicle_travel_time(),
        *map(engine.get_vehicle_info, ids),
    ]
    scalars = engine.get_current_time(), engine.get_average_travel_time(), engine.get_tl_phase("middle")
    return ids, [list(each.items()) for each in dicts], list(map(engine.get_leader, ids)), scalars

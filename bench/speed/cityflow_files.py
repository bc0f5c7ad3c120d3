"""Scenarios as CityFlow's own files, which both simulators read."""

import json
import random
from itertools import product
from pathlib import Path
from typing import Any

BENCHMARKS = {
    "jinan1": ("jinan", "roadnet_3_4.json", "anon_3_4_jinan_real.json"),
    "jinan2": ("jinan", "roadnet_3_4.json", "anon_3_4_jinan_real_2000.json"),
    "jinan3": ("jinan", "roadnet_3_4.json", "anon_3_4_jinan_real_2500.json"),
    "hangzhou1": ("hangzhou", "roadnet_4_4.json", "anon_4_4_hangzhou_real.json"),
    "hangzhou2": ("hangzhou", "roadnet_4_4.json", "anon_4_4_hangzhou_real_5816.json"),
}

# The large grid has the benchmarks' roads, vehicles and plan.
BLOCK_M = 600
SPEED_MPS = 11.111
HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))
TURNS = (("turn_left", 1), ("go_straight", 0), ("turn_right", 3))  # by lane, with the change of heading
GREENS = ((1, 7), (4, 10), (0, 6), (3, 9), (0, 1), (6, 7), (3, 4), (9, 10))  # 3 * heading + lane
RIGHT_TURNS = (2, 5, 8, 11)
VEHICLE = {
    "length": 5,
    "width": 2,
    "maxPosAcc": 2,
    "maxNegAcc": 4.5,
    "usualPosAcc": 2,
    "usualNegAcc": 4.5,
    "minGap": 2.5,
    "maxSpeed": SPEED_MPS,
    "headwayTime": 2,
}

Place = tuple[int, int]


def write_config(path: Path, folder: Path, roadnet: str, flows: str, own_plan: bool = True) -> Path:
    config = {"interval": 1.0, "seed": 0, "dir": f"{folder}/", "roadnetFile": roadnet, "flowFile": flows}
    path.write_text(
        json.dumps(config | {"rlTrafficLight": not own_plan, "laneChange": False, "saveReplay": False})
    )
    return path


def beyond(place: Place, heading: int) -> Place:
    return place[0] + HEADINGS[heading % 4][0], place[1] + HEADINGS[heading % 4][1]


def point(place: Place) -> dict[str, int]:
    return {"x": place[0] * BLOCK_M, "y": place[1] * BLOCK_M}


def junction_id(place: Place) -> str:
    return f"intersection_{place[0]}_{place[1]}"


def road_id(start: Place, heading: int) -> str:
    return f"road_{start[0]}_{start[1]}_{heading % 4}"


def road(start: Place, heading: int) -> dict[str, Any]:
    end = beyond(start, heading)
    return {
        "id": road_id(start, heading),
        "points": [point(start), point(end)],
        "lanes": [{"width": 4, "maxSpeed": SPEED_MPS}] * len(TURNS),
        "startIntersection": junction_id(start),
        "endIntersection": junction_id(end),
    }


def junction(place: Place, has_signal: bool) -> dict[str, Any]:
    movements = [
        {
            "type": turn,
            "startRoad": road_id(beyond(place, heading + 2), heading),
            "endRoad": road_id(place, heading + change),
            "laneLinks": [{"startLaneIndex": lane, "endLaneIndex": to} for to in range(len(TURNS))],
        }
        for heading, (lane, (turn, change)) in product(range(4 * has_signal), enumerate(TURNS))
    ]
    phases = [
        {"time": 30 if green else 5, "availableRoadLinks": green + RIGHT_TURNS} for green in ((), *GREENS)
    ]
    return {
        "id": junction_id(place),
        "point": point(place),
        "width": 15 * has_signal,
        "virtual": not has_signal,
        "roads": sorted(
            {movement[end] for movement in movements for end in ("startRoad", "endRoad")}, key=str
        ),
        "roadLinks": movements,
        "trafficLight": {"lightphases": phases * has_signal},
    }


def route(start: Place, heading: int, signals: set[Place], draws: random.Random) -> list[str]:
    """A walk that never takes a road twice."""
    roads = [road_id(start, heading)]
    for _ in range(draws.randint(5, 20)):
        start = beyond(start, heading)
        heading += draws.choices((1, 0, 3), weights=(10, 60, 30))[0]
        if start not in signals or road_id(start, heading) in roads:
            break
        roads.append(road_id(start, heading))
    return roads


def write_grid(folder: Path, side: int, vehicles: int, filling_s: int) -> Path:
    """A grid whose every road sends off vehicles at the start, so it is soon full. Returns its config."""
    signals = set(product(range(1, side + 1), range(1, side + 1)))
    starts = [(beyond(place, heading + 2), heading) for place in sorted(signals) for heading in range(4)]
    exits = [
        (place, heading)
        for place in sorted(signals)
        for heading in range(4)
        if beyond(place, heading) not in signals
    ]
    junctions = [
        junction(place, place in signals) for place in sorted(signals | {start for start, _ in starts})
    ]
    (folder / "roadnet.json").write_text(
        json.dumps({"intersections": junctions, "roads": [road(*way) for way in starts + exits]})
    )

    draws, trips_each = random.Random(0), 5
    interval_s = filling_s // trips_each
    flows = []
    for i in range(vehicles // trips_each):
        start_s = draws.randrange(interval_s)
        times = {
            "interval": interval_s,
            "startTime": start_s,
            "endTime": start_s + (trips_each - 1) * interval_s,
        }
        flows.append({"vehicle": VEHICLE, "route": route(*starts[i % len(starts)], signals, draws), **times})
    (folder / "flows.json").write_text(json.dumps(flows))
    return write_config(folder / "config.json", folder, "roadnet.json", "flows.json")

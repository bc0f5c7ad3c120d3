"""Times an hour of CityFlow's API, with its loading: MODULE CONFIG WORK, where that names a function here."""

import importlib
import json
import os
import sys
import time
from typing import Any


def stepping(engine: Any) -> None:
    engine.next_step()


def lanes(engine: Any) -> None:
    engine.next_step()
    engine.get_lane_vehicle_count()
    engine.get_lane_waiting_vehicle_count()


def vehicles(engine: Any) -> None:
    lanes(engine)
    engine.get_lane_vehicles()
    engine.get_vehicle_speed()
    engine.get_vehicle_distance()


def infos(engine: Any) -> None:
    engine.next_step()
    for vehicle in engine.get_vehicles():
        engine.get_vehicle_info(vehicle)


def looking_ahead(engine: Any) -> None:
    if engine.get_current_time() % 30 == 0:
        archive = engine.snapshot()
        for _ in range(4):
            for _ in range(10):
                engine.next_step()
            engine.load(archive)
    engine.next_step()


module, config, name = sys.argv[1:]
work, engine_class = globals()[name], importlib.import_module(module).Engine
started_s = time.perf_counter()
engine = engine_class(config, thread_num=1)
for _ in range(3600):
    work(engine)
report = {"time_s": time.perf_counter() - started_s, "outcome": engine.get_average_travel_time()}
print(json.dumps(report), flush=True)
os._exit(0)  # tearing CityFlow's engine down can hang

"""Usage: cityflow_run.py steps|pressure|copies CONFIG THREADS STEPS [COPIES]

Runs CityFlow, and times its steps under the plan or under max pressure, or the copies that follow them.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import cityflow

DECISION_S, CLEARANCE_S = 10, 5

Movement = tuple[str, list[str]]  # a lane, and those that it leads to


def read_phases(config: dict[str, Any]) -> dict[str, list[list[Movement]]]:
    """For each signal, what each green serves. Phase 0 is the clearance."""
    phases = {}
    for junction in json.loads(Path(config["dir"], config["roadnetFile"]).read_text())["intersections"]:
        if junction["virtual"]:
            continue
        movements = [
            (
                f"{link['startRoad']}_{link['laneLinks'][0]['startLaneIndex']}",
                [f"{link['endRoad']}_{lanes['endLaneIndex']}" for lanes in link["laneLinks"]],
            )
            for link in junction["roadLinks"]
        ]
        clearance, *greens = (
            set(phase["availableRoadLinks"]) for phase in junction["trafficLight"]["lightphases"]
        )
        phases[junction["id"]] = [[movements[i] for i in green - clearance] for green in greens]
    return phases


def run_max_pressure(engine: Any, config: dict[str, Any], steps: int) -> None:
    phases = read_phases(config)
    shown = dict.fromkeys(phases, 1)
    for signal in phases:
        engine.set_tl_phase(signal, 1)
    for _ in range(steps // DECISION_S):
        queues, changed = engine.get_lane_waiting_vehicle_count(), []
        for signal, greens in phases.items():
            pressures = [
                sum(queues[lane] - sum(map(queues.get, exits)) / len(exits) for lane, exits in green)
                for green in greens
            ]
            if max(pressures) > pressures[shown[signal] - 1]:
                shown[signal] = 1 + pressures.index(max(pressures))
                engine.set_tl_phase(signal, 0)
                changed.append(signal)
        for second in range(DECISION_S):
            for signal in changed if second == CLEARANCE_S else ():
                engine.set_tl_phase(signal, shown[signal])
            engine.next_step()


def main() -> None:
    work, config, threads, steps, *copies = sys.argv[1:]
    engine = cityflow.Engine(config, thread_num=int(threads))
    start_s = time.perf_counter()
    if work == "pressure":
        run_max_pressure(engine, json.loads(Path(config).read_text()), int(steps))
    else:
        for _ in range(int(steps)):
            engine.next_step()
    report = {"time_s": time.perf_counter() - start_s, "outcome": engine.get_average_travel_time()}
    if work == "copies":
        start_s = time.perf_counter()
        for _ in range(int(copies[0])):
            engine.load(engine.snapshot())
        report = {
            "time_s": (time.perf_counter() - start_s) / int(copies[0]),
            "outcome": engine.get_vehicle_count(),
        }
    print(json.dumps(report), flush=True)
    os._exit(0)  # tearing an engine down is no part of the measurement, and can hang


if __name__ == "__main__":
    main()

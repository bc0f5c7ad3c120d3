"""Has greenwise's controllers run the signals of the real CityFlow, under llmlight, through the Python API.

    PYTHONPATH=build/python python -m bench.results.drive_cityflow

It needs a Python with CityFlow and NumPy, and the five benchmarks. It records the figures that the results
page shows, and fails unless, without lane changing, CityFlow gives the ATT of greenwise's own run.
"""

import importlib.util
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import greenwise

from .cache import model_fingerprint
from .cityflow import MODEL, RECORD, ROWS, VERSION
from .evidence import CITIES
from .files import write_whole

DURATION_S = 3600
TOLERANCE_S = 1e-6


def benchmark_files() -> dict[str, list[str]]:
    """The network and the flows of each."""
    listing = json.loads(subprocess.check_output([sys.executable, "-m", "greenwise", "fetch", "--json"]))
    return {entry["name"]: [file["path"] for file in entry["files"]] for entry in listing["benchmarks"]}


class TravelTimes:
    """LLMLight's ATT: at each signal, from first being seen on an entering lane to last leaving one."""

    def __init__(self, network: greenwise.Network) -> None:
        self.lanes = [[lane.id for lane in signal.lanes] for signal in network.signals]
        self.present: list[set[str]] = [set() for _ in self.lanes]
        self.entered_s: dict[tuple[int, str], int] = {}
        self.left_s: dict[tuple[int, str], int] = {}

    def note(self, time_s: int, on_lane: dict[str, list[str]]) -> None:
        for signal, lanes in enumerate(self.lanes):
            now = {vehicle for lane in lanes for vehicle in on_lane[lane]}
            for vehicle in now - self.present[signal]:
                self.entered_s.setdefault((signal, vehicle), time_s)
            for vehicle in self.present[signal] - now:
                self.left_s[signal, vehicle] = time_s
            self.present[signal] = now

    def mean_s(self) -> float:
        totals_s: dict[str, int] = defaultdict(int)
        for visit, entered_s in self.entered_s.items():
            totals_s[visit[1]] += self.left_s.get(visit, DURATION_S) - entered_s
        return fmean(total_s for vehicle, total_s in totals_s.items() if not vehicle.endswith("_shadow"))


def att_on_cityflow_s(files: list[str], controller_name: str, lane_change: bool) -> float:
    import cityflow

    config = {"dir": "", "roadnetFile": files[0], "flowFile": files[1], "interval": 1.0, "seed": 0}
    config |= {"laneChange": lane_change, "rlTrafficLight": True, "saveReplay": False}
    with tempfile.NamedTemporaryFile("w") as file:
        print(json.dumps(config), file=file, flush=True)
        engine = cityflow.Engine(file.name, thread_num=1)
    controller = greenwise.Controller(
        None, controller_name, roadnet=files[0], flow=files[1], protocol="llmlight"
    )
    times, on_lane = TravelTimes(controller.network), engine.get_lane_vehicles()
    for time_s in range(DURATION_S):
        # A vehicle that is changing lanes has a shadow on the other, which has no position of its own.
        at, speeds = engine.get_vehicle_distance(), engine.get_vehicle_speed()
        vehicles = [(lane, v, at[v], speeds[v]) for lane, ids in on_lane.items() for v in ids if v in at]
        for junction, lights in controller.step(time_s, vehicles).items():
            engine.set_tl_phase(junction, lights.light_phase)
        engine.next_step()
        on_lane = engine.get_lane_vehicles()
        times.note(time_s + 1, on_lane)
    return times.mean_s()


def main() -> None:
    if not importlib.util.find_spec("cityflow"):
        sys.exit("CityFlow is not installed")
    own_s = [greenwise.run(city, "critic", protocol="llmlight")["att_s"] for city in CITIES]
    files, rows = benchmark_files(), []
    for controller, lane_change in ROWS:
        att_s = [att_on_cityflow_s(files[city], controller, lane_change) for city in CITIES]
        print(
            controller,
            "with" if lane_change else "without",
            "lane changing:",
            *(f"{s:.2f}" for s in att_s),
            flush=True,
        )
        if not lane_change and any(abs(a - b) > TOLERANCE_S for a, b in zip(att_s, own_s, strict=True)):
            sys.exit(f"that is not what greenwise's own simulator gives: {own_s}")
        rows.append(
            {"controller": controller, "lane_change": lane_change, "att_s": [round(s, 4) for s in att_s]}
        )
    model = model_fingerprint(Path(__file__).parents[2] / "models" / MODEL)
    write_whole(RECORD, json.dumps({"version": VERSION, "model": model, "rows": rows}, indent=2) + "\n")


if __name__ == "__main__":
    main()

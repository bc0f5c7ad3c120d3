"""Times an hour of each benchmark under its own plan, in greenwise and in CityFlow, on one thread each.

    GREENWISE_DATA=FOLDER python bench/simulator.py [--program build/greenwise] [--repeats 5] [NAME...]

Run it with a Python that can import `cityflow`. The two take turns, each run in a new process, and the best
wall-clock time of each counts. Even with one worker, CityFlow hands each step between two threads, which is
often quicker on one core, so every repeat runs both programs once pinned to a core and once free. Their mean
trip times must agree, or the times are not of the same work.
"""

import argparse
import importlib
import importlib.util
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

STEPS = 3600
TIMEOUT_S = 300
FILES = {
    "jinan1": ("jinan", "roadnet_3_4.json", "anon_3_4_jinan_real.json"),
    "jinan2": ("jinan", "roadnet_3_4.json", "anon_3_4_jinan_real_2000.json"),
    "jinan3": ("jinan", "roadnet_3_4.json", "anon_3_4_jinan_real_2500.json"),
    "hangzhou1": ("hangzhou", "roadnet_4_4.json", "anon_4_4_hangzhou_real.json"),
    "hangzhou2": ("hangzhou", "roadnet_4_4.json", "anon_4_4_hangzhou_real_5816.json"),
}


class Run(NamedTuple):
    load_s: float
    simulate_s: float
    trip_time_s: float


def placements(repeats: int) -> list[set[int]]:
    """The cores to allow for each run: in turn, a single one and all."""
    cores = sorted(os.sched_getaffinity(0))
    return [allowed for i in range(repeats) for allowed in ({cores[i % len(cores)]}, set(cores))]


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr.strip() or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


def run_greenwise(program: str, name: str) -> Run:
    summary = json.loads(
        output_of([program, "run", name, "--controller", "plan", "--threads", "1", "--json"])
    )
    return Run(summary["timing"]["load_s"], summary["timing"]["simulate_s"], summary["trip_time_s"])


def run_cityflow(name: str) -> Run:
    folder, roadnet, flows = FILES[name]
    config = {
        "interval": 1.0,
        "seed": 0,
        "dir": f"{Path(os.environ['GREENWISE_DATA']).resolve()}/cityflow/{folder}/",
        "roadnetFile": roadnet,
        "flowFile": flows,
        "rlTrafficLight": False,
        "laneChange": False,
        "saveReplay": False,
    }
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "config.json")
        path.write_text(json.dumps(config))
        return Run(*json.loads(output_of([sys.executable, __file__, "--cityflow-config", str(path)])))


def time_cityflow_and_exit(config: str) -> None:
    cityflow = importlib.import_module("cityflow")
    start_s = time.perf_counter()
    engine = cityflow.Engine(config, thread_num=1)
    loaded_s = time.perf_counter()
    for _ in range(STEPS):
        engine.next_step()
    run = Run(loaded_s - start_s, time.perf_counter() - loaded_s, engine.get_average_travel_time())
    print(json.dumps(run), flush=True)
    os._exit(0)  # tearing an engine down is no part of the measurement, and can hang


def best(runs: list[Run]) -> Run:
    return Run(min(run.load_s for run in runs), min(run.simulate_s for run in runs), runs[0].trip_time_s)


def table_row(name: str, program: str, repeats: int, with_cityflow: bool) -> str:
    own_runs, peer_runs = [], []
    for cores in placements(repeats):
        os.sched_setaffinity(0, cores)  # children inherit it
        own_runs.append(run_greenwise(program, name))
        if with_cityflow:
            peer_runs.append(run_cityflow(name))
    own = best(own_runs)
    row = f"| {name} | {own.load_s * 1e3:.1f} | {own.simulate_s * 1e3:.1f} |"
    if not with_cityflow:
        return row + " - | - | - | - |"
    peer = best(peer_runs)
    if not math.isclose(own.trip_time_s, peer.trip_time_s, rel_tol=1e-3):
        sys.exit(
            f"{name}: trip time is {own.trip_time_s:.2f} s here but {peer.trip_time_s:.2f} s in CityFlow"
        )
    stepping = peer.simulate_s / own.simulate_s
    in_all = (peer.load_s + peer.simulate_s) / (own.load_s + own.simulate_s)
    return row + f" {peer.load_s * 1e3:.1f} | {peer.simulate_s * 1e3:.0f} | {stepping:.0f}x | {in_all:.0f}x |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(FILES)}; all by default")
    parser.add_argument("--program", default=str(Path(__file__).resolve().parent.parent / "build/greenwise"))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cityflow-config", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.cityflow_config:
        time_cityflow_and_exit(args.cityflow_config)
    if not set(args.names) <= set(FILES) or args.repeats < 1:
        parser.error(f"names are {', '.join(FILES)}, and --repeats is 1 or more")
    if not os.environ.get("GREENWISE_DATA"):
        parser.error("set GREENWISE_DATA to the folder of benchmarks")
    if not Path(args.program).is_file():
        parser.error(f"{args.program} is missing; run make")
    with_cityflow = importlib.util.find_spec("cityflow") is not None
    if not with_cityflow:
        print(f"cityflow is not installed for {sys.executable}, so only greenwise is timed", file=sys.stderr)
    print(
        "| Scenario | Load, ms | Hour, ms | CityFlow load, ms | CityFlow hour, ms | Faster | With loading |"
    )
    print("|---|---|---|---|---|---|---|")
    for name in args.names or FILES:
        print(table_row(name, args.program, args.repeats, with_cityflow), flush=True)


if __name__ == "__main__":
    main()

"""Times an hour of each SUMO benchmark: SUMO alone, under greenwise's control, and under sumo-rl's.

    GREENWISE_DATA=FOLDER python bench/sumo.py [--repeats 3] [--controller A] [--protocol P] [NAME...]

Each figure is a whole command, from its start to its exit, and the best of the repeats. All use the SUMO that
greenwise does. sumo-rl is timed if this Python can import it: with its default settings, in one episode whose
signals take their greens in turn. On a busy machine, --cpu counts all processes' processor time instead.
"""

import argparse
import importlib
import importlib.util
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

NAMES = ["cologne1", "cologne3", "ingolstadt1", "ingolstadt21"]
TIMEOUT_S = 1800
SUMO_RL_GREEN_S = 20


def cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_s(command: list[str], count_cpu: bool) -> float:
    clock = cpu_s if count_cpu else time.perf_counter
    start_s = clock()
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr.strip() or f"{command[0]} ended with status {done.returncode}")
    return clock() - start_s


def run_sumo_rl(config: Path) -> None:
    options = {element.tag: element.get("value", "") for element in ElementTree.parse(config).iter()}
    env = importlib.import_module("sumo_rl").SumoEnvironment(
        net_file=str(config.parent / options["net-file"]),
        route_file=str(config.parent / options["route-files"]),
        begin_time=int(options["begin"]),
        num_seconds=int(options["end"]) - int(options["begin"]),
        sumo_seed=23423,
        sumo_warnings=False,
    )
    env.reset()
    ended = False
    while not ended:
        turn = int(env.sim_step) // SUMO_RL_GREEN_S
        actions = {name: turn % signal.num_green_phases for name, signal in env.traffic_signals.items()}
        ended = env.step(actions)[2]["__all__"]
    env.close()


def commands_for(name: str, args: argparse.Namespace) -> dict[str, list[str]]:
    config = f"{os.environ['GREENWISE_DATA']}/sumo/{name}/{name}.sumocfg"
    commands = {"SUMO alone": [f"{os.environ['SUMO_HOME']}/bin/sumo", "-c", config]}
    for protocol in args.protocol or ["field", "resco", "libsignal"]:
        for controller in args.controller or ["maxpressure", "critic"]:
            options = ["--protocol", protocol, "--controller", controller]
            commands[f"{controller}, {protocol}"] = [args.program, "run", config, *options]
    if importlib.util.find_spec("sumo_rl"):
        # Isolated, since this file would hide the package `sumo`.
        commands["sumo-rl"] = [sys.executable, "-I", __file__, "--sumo-rl-config", config]
    return commands


def column_for(name: str, args: argparse.Namespace) -> dict[str, str]:
    commands = commands_for(name, args)
    rounds = [
        {row: time_s(command, args.cpu) for row, command in commands.items()} for _ in range(args.repeats)
    ]
    best_s = {row: min(times_s[row] for times_s in rounds) for row in commands}
    cells = {
        row: f"{taken_s:.2f} s, {taken_s / best_s['SUMO alone']:.2f}x" for row, taken_s in best_s.items()
    }
    cells.setdefault("sumo-rl", "not installed")
    return cells


def use_sumo_of(program: str) -> None:
    home = Path(os.environ.setdefault("SUMO_HOME", str(Path(program).parent / "sumo")))
    if (home / "data/proj").is_dir():
        os.environ["PROJ_DATA"] = os.environ["PROJ_LIB"] = str(home / "data/proj")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; all by default")
    parser.add_argument("--program", default=str(Path(__file__).resolve().parent.parent / "build/greenwise"))
    parser.add_argument("--controller", action="append", help="maxpressure and critic by default")
    parser.add_argument("--protocol", action="append", help="field, resco and libsignal by default")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--sumo-rl-config", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.sumo_rl_config:
        run_sumo_rl(args.sumo_rl_config)
        return
    if not set(args.names) <= set(NAMES) or args.repeats < 1:
        parser.error(f"names are {', '.join(NAMES)}, and --repeats is 1 or more")
    if not os.environ.get("GREENWISE_DATA"):
        parser.error("set GREENWISE_DATA to the folder of benchmarks")
    if not Path(args.program).is_file():
        parser.error(f"{args.program} is missing; run make")
    use_sumo_of(args.program)
    names = args.names or NAMES
    columns = [column_for(name, args) for name in names]
    print(f"| Run | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(column[row] for column in columns)} |")


if __name__ == "__main__":
    main()

"""The built-in simulator beside CityFlow, on the same files, and how it grows with the work."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from .. import cityflow_files
from ..bench import HERE, Bench, Finished
from ..case import Case, Sample, Timer

HOUR_STEPS = 3600
SIDE, FILLING_S, GRID_STEPS = 30, 60, 300
VEHICLES = 110_000  # over 100,000 are on the road once it has filled
SEED = 77
DAY_S = 86_400

Config = Callable[[], Path]


def benchmark_config(bench: Bench, name: str, own_plan: bool = True) -> Path:
    city, *files = cityflow_files.BENCHMARKS[name]
    return cityflow_files.write_config(
        bench.new_folder() / "config.json", bench.data / "cityflow" / city, files[0], files[1], own_plan
    )


def run(bench: Bench, config: Config, controller: str, steps: int, threads: int) -> Finished:
    options = (f"--controller={controller}", f"--duration={steps}", f"--threads={threads}", "--json")
    return bench.greenwise("run", config(), *options, cores=threads)


def own_steps(bench: Bench, config: Config, steps: int, threads: int) -> Sample:
    finished = run(bench, config, "plan", steps, threads)
    summary = finished.json()
    return Sample(summary["timing"]["simulate_s"], finished.peak_mib, summary["trip_time_s"])


def own_command(bench: Bench, config: Config, controller: str) -> Sample:
    return run(bench, config, controller, HOUR_STEPS, 1).sample()


def own_copies(bench: Bench, config: Config, steps: int, copies: int) -> Sample:
    return bench.measure(bench.built("copy_state"), config(), steps, copies, cores=1).reported()


def cityflow(
    bench: Bench, work: str, config: Config, *counts: int, threads: int = 1, whole: bool = False
) -> dict[str, Timer]:
    """Even with one worker, CityFlow hands each step between two threads, so one core can be quicker."""

    def timer(cores: int) -> Sample:
        script = HERE / "workers" / "cityflow_run.py"
        finished = bench.measure(
            bench.python_with("cityflow"), script, work, config(), threads, *counts, cores=cores
        )
        return finished.sample() if whole else finished.reported()

    placements = {"one core": 1, "two cores": 2} if work != "copies" else {"one core": 1}
    return {
        f"CityFlow, {name}": partial(timer, cores) for name, cores in placements.items() if cores >= threads
    }


def benchmark_cases(bench: Bench) -> Iterator[Case]:
    configs = {name: partial(benchmark_config, bench, name) for name in cityflow_files.BENCHMARKS}
    for name, config in configs.items():
        peers = cityflow(bench, "steps", config, HOUR_STEPS)
        yield Case(
            f"An hour of {name}",
            "command",
            partial(own_steps, bench, config, HOUR_STEPS, 1),
            peers,
            target=100,
        )
    for name, config in configs.items():
        peers = cityflow(bench, "steps", config, HOUR_STEPS, whole=True)
        yield Case(
            f"`run {name} --controller plan`",
            "command",
            partial(own_command, bench, config, "plan"),
            peers,
            target=25,
        )
    for name, config in configs.items():
        peers = cityflow(bench, "pressure", partial(config, own_plan=False), HOUR_STEPS, whole=True)
        yield Case(
            f"`run {name} --controller maxpressure`",
            "command",
            partial(own_command, bench, config, "maxpressure"),
            peers,
            target=25,
        )
    for name in ("jinan1", "hangzhou1"):
        own = partial(own_copies, bench, configs[name], HOUR_STEPS // 2, 2000)
        peers = cityflow(bench, "copies", configs[name], HOUR_STEPS // 2, 20)
        yield Case(f"Saving and restoring {name} after half an hour", "C", own, peers, target=100)


def grid_cases(bench: Bench) -> Iterator[Case]:
    config = cache(lambda: cityflow_files.write_grid(bench.new_folder(), SIDE, VEHICLES, FILLING_S))
    yield Case(
        f"{GRID_STEPS} s of a {SIDE}x{SIDE} grid with {VEHICLES:,} vehicles, two threads",
        "command",
        partial(own_steps, bench, config, GRID_STEPS, 2),
        cityflow(bench, "steps", config, GRID_STEPS, threads=2),
        target=50,
        memory_target=0.2,
        repeats=2,
        slow=True,
    )
    yield Case(
        "Saving and restoring that grid once it has filled",
        "C",
        partial(own_copies, bench, config, 2 * FILLING_S, 20),
        cityflow(bench, "copies", config, 2 * FILLING_S, 3),
        target=100,
        repeats=1,
        slow=True,
    )


def own_generated(bench: Bench, grid: str, duration_s: int, load_vph: int, logged: bool) -> Sample:
    config = bench.config({"grid": {"load_vph": load_vph, "demand_s": duration_s}})
    options = (
        "--controller=maxpressure",
        f"--duration={duration_s}",
        f"--seed={SEED}",
        "--threads=1",
        "--config",
        config,
    )
    return bench.greenwise(
        "run", f"grid:{grid}", *options, *(("--out", bench.new_folder()) if logged else ())
    ).sample()


def growth_cases(bench: Bench) -> Iterator[Case]:
    """Ten times the vehicles, junctions, hours and log, and a day on 1,000 signals, under max pressure."""
    for grid, duration_s, load_vph, logged in (
        ("10x10", HOUR_STEPS, 36, False),
        ("10x10", HOUR_STEPS, 360, False),
        ("25x40", HOUR_STEPS, 360, False),
        ("10x10", 10 * HOUR_STEPS, 360, False),
        ("10x10", HOUR_STEPS, 360, True),
        ("10x10", 10 * HOUR_STEPS, 360, True),
        ("25x40", DAY_S, 360, False),
        ("25x40", DAY_S, 360, True),
    ):
        command = f"run grid:{grid}{' --out' * logged}"
        work = f"{duration_s // HOUR_STEPS} h of `{command}`, {load_vph} an hour on each road in"
        own = partial(own_generated, bench, grid, duration_s, load_vph, logged)
        yield Case(work, "command", own, repeats=1 if duration_s == DAY_S else 3, slow=duration_s == DAY_S)


def cases(bench: Bench) -> Iterator[Case]:
    yield from benchmark_cases(bench)
    yield from grid_cases(bench)
    yield from growth_cases(bench)

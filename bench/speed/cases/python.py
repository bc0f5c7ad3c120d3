"""`greenwise.run`, without Python's start, beside the whole command."""

from collections.abc import Iterator
from functools import partial

from ..bench import Bench
from ..case import Case, Sample

CONTROLLERS = {
    "critic": "`critic`",
    "function": "max pressure as a Python function",
    "batched": "max pressure as a batched Python function",
}


def command(bench: Bench, scenario: str, controller: str) -> Sample:
    done = bench.greenwise("run", scenario, "--controller", controller, "--threads", 1, "--json")
    return Sample(done.wall_s, done.peak_mib, done.json()["trip_time_s"])


def cases(bench: Bench) -> Iterator[Case]:
    for name, label in CONTROLLERS.items():
        for size in ("2x2", "10x10"):
            scenario = f"grid:{size}@77"
            peer = partial(command, bench, scenario, name if name == "critic" else "maxpressure")
            own = partial(bench.worker, "python_run.py", scenario, name)
            yield Case(f"An hour of `grid:{size}` under {label}", "Python", own, {"the command": peer})

"""`serve`, with the client on the same cores. `python -m bench.speed.serve` has its latencies."""

from collections.abc import Iterator
from functools import partial

from ..bench import Bench
from ..case import Case, Failed, Sample
from ..serve.load import Street
from ..serve.server import Server

LOAD_S, AT_ONCE = 2, 128


def decision(bench: Bench, scenario: str, controller: str) -> Sample:
    with Server(bench.program, scenario, controller, bench.new_folder()) as server:
        result = Street(server).flat_out(LOAD_S, AT_ONCE)
        if not server.decided_all():
            raise Failed("some posts were not decided by the controller")
        return Sample(result.wall_s / len(result.ids), server.memory_mb() * 1e6 / 2**20)


def cases(bench: Bench) -> Iterator[Case]:
    for controller in ("critic", "dglight"):
        for scenario in ("grid:2x2", "grid:10x20"):
            work = f"A logged decision of `{controller}` on `{scenario}`, flat out"
            yield Case(work, "HTTP", partial(decision, bench, scenario, controller), repeats=1)

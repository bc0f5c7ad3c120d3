"""An episode of 720 steps of 5 s at random, with its reset, beside sumo-rl on networks that it ships.

greenwise's grid has as many signals and vehicles, roads as long, and at least as many lanes and phases. Both
sides compute sumo-rl's observation and the same reward, on one core, and sumo-rl's extra info is off.
"""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ..bench import Bench
from ..case import Case, Sample


class Network(NamedTuple):
    label: str
    grid: str
    block_m: int
    load_vph: int  # on each road into the grid
    net: str
    routes: str
    scale: int


CROSSING = "2way-single-intersection/single-intersection"
GRID = "RESCO/grid4x4/grid4x4"
NETWORKS = (
    Network(
        "1 signal, 2,500 vehicles",
        "grid:1x1@0",
        150,
        625,
        f"{CROSSING}.net.xml",
        f"{CROSSING}-vhvh.rou.xml",
        1,
    ),
    Network("16 signals, 1,500 vehicles", "grid:4x4@0", 300, 92, f"{GRID}.net.xml", f"{GRID}_1.rou.xml", 1),
    Network("16 signals, 5,900 vehicles", "grid:4x4@0", 300, 368, f"{GRID}.net.xml", f"{GRID}_1.rou.xml", 4),
)


def own(bench: Bench, kind: str, episodes: int, options: dict[str, Any], cores: int = 1) -> Sample:
    rounds = 4 if kind == "vector" else 16
    settings = json.dumps({**options, "threads": cores})
    return bench.worker("env_own.py", kind, episodes, rounds, settings, cores=cores)


def sumo_rl(bench: Bench, client: str, network: Network, reward: str) -> Sample:
    files = (bench.build / "sumo", network.net, network.routes)
    needs = ("sumo_rl", client)
    return bench.worker("env_sumo_rl.py", client, *files, network.scale, reward, needs=needs, cores=1)


def beside_sumo_rl(bench: Bench, network: Network, reward: str, clients: tuple[str, ...]) -> Case:
    blocks = {"min_block_m": network.block_m, "max_block_m": network.block_m}
    grid = {**blocks, "load_vph": network.load_vph, "imbalance": 0, "surge": 0}
    options = {"scenario": network.grid, "config": {"grid": grid}, "observation": "sumo-rl", "reward": reward}
    return Case(
        f"An episode in a vector of 32: {network.label}, `{reward}`",
        "Python",
        partial(own, bench, "vector", 32, options),
        {f"sumo-rl, {client}": partial(sumo_rl, bench, client, network, reward) for client in clients},
        target=100,
        repeats=2,
        tolerance=0.05,
        slow=network is not NETWORKS[0],
    )


def cases(bench: Bench) -> Iterator[Case]:
    for network in NETWORKS:
        # TraCI is several times slower than libsumo, so only the smallest network waits for it.
        clients = ("libsumo", "traci") if network is NETWORKS[0] else ("libsumo",)
        for reward in ("diff-waiting-time", "queue"):  # sumo-rl's default, and its cheapest
            yield beside_sumo_rl(bench, network, reward, clients)
    for name, kind, episodes, grid, cores in (
        ("An episode in a vector of 32", "vector", 32, "grid:4x4", 1),
        ("An episode in a vector of 32, two threads", "vector", 32, "grid:4x4", 2),
        ("An episode of the single environment", "single", 1, "grid:1x1", 1),
        ("An episode of the PettingZoo environment", "parallel", 1, "grid:4x4", 1),
    ):
        yield Case(
            f"{name}: `{grid}`", "Python", partial(own, bench, kind, episodes, {"scenario": grid}, cores)
        )

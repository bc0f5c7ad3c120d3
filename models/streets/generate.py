"""Writes the SUMO scenarios that shipped models train on: python generate.py NETCONVERT FOLDER [FIRST_SEED]

Each holds a few separate main streets, whose signals may stand very close together.
"""

import gzip
import random
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

SCENARIOS = 16
STREETS = 4
STREET_SPACING_M = 1000
DURATION_S = 600

CONFIG = """<configuration>
    <net-file value="{name}.net.xml.gz"/>
    <route-files value="{name}.rou.xml.gz"/>
    <end value="{end_s}"/>
</configuration>
"""
VEHICLES = """<vTypeDistribution id="mix">
<vType id="car" length="{length_m}" minGap="{gap_m}" probability="0.97"/>
<vType id="bus" vClass="bus" probability="0.03"/>
</vTypeDistribution>"""


@dataclass
class Gate:
    """Where traffic enters and leaves."""

    node: str
    signal: str
    load_vph: float
    on_main_street: bool


@dataclass
class Town:
    rng: random.Random
    nodes: list[str] = field(default_factory=list)
    edges: list[str] = field(default_factory=list)
    connections: list[str] = field(default_factory=list)
    flows: list[str] = field(default_factory=list)

    def add_node(self, name: str, x_m: float, y_m: float, kind: str = "priority", more: str = "") -> None:
        self.nodes.append(f'<node id="{name}" x="{x_m:.0f}" y="{y_m:.0f}" type="{kind}"{more}/>')

    def add_edge(
        self, start: str, end: str, lanes: int, speed_mps: float, bay_m: float, priority: int
    ) -> None:
        """A bay is one more lane over the last bay_m, and makes those a road of their own."""
        kept, widened = (" ".join(map(str, range(count))) for count in (lanes, lanes + 1))
        bay = f'<split pos="0" lanes="{kept}"/><split pos="{-bay_m:.0f}" lanes="{widened}"/>' * (bay_m > 0)
        self.edges.append(
            f'<edge id="{start}_{end}" from="{start}" to="{end}" numLanes="{lanes + (bay_m > 0)}" '
            f'speed="{speed_mps}" priority="{priority}">{bay}</edge>'
        )

    def draw_bay_m(self, length_m: float) -> float:
        bay_m = self.rng.uniform(18, 70)
        return bay_m if self.rng.random() < 0.5 and bay_m + 35 < length_m else 0

    def add_gate(self, name: str, signal: str, length_m: float, lanes: int, on_main_street: bool) -> Gate:
        speed_mps = 13.89 if on_main_street else self.rng.choice([8.33, 13.89])
        self.add_edge(name, signal, lanes, speed_mps, self.draw_bay_m(length_m), 1 + on_main_street)
        self.add_edge(signal, name, lanes, speed_mps, 0, 1 + on_main_street)
        lane_vph = self.rng.uniform(150, 380) if on_main_street else self.rng.uniform(50, 220)
        return Gate(name, signal, lanes * lane_vph, on_main_street)

    def add_side_streets(self, signal: str, x_m: float, y_m: float) -> list[Gate]:
        gates = []
        for side in self.rng.choice([(1, -1), (1, -1), (1,), (-1,)]):
            name, length_m = f"{signal}{'n' if side > 0 else 's'}", self.rng.uniform(70, 250)
            self.add_node(name, x_m, y_m + side * length_m)
            gates.append(self.add_gate(name, signal, length_m, self.rng.choice([1, 1, 2]), False))
        return gates

    def add_left_lane(
        self, start: str, signal: str, ahead: str, lanes: int, sides: str, gates: list[Gate]
    ) -> None:
        """Keeps a block's left lane for left turns, if it has any. `sides` are the left and the right."""
        left, right = (signal + side for side in sides)
        known = {gate.node for gate in gates}
        if left not in known:
            return
        ways = [(left, lanes - 1, 0), *((ahead, lane, lane) for lane in range(lanes - 1))]
        for end, from_lane, to_lane in ways + [(right, 0, 0)] * (right in known):
            self.connections.append(
                f'<connection from="{start}_{signal}" to="{signal}_{end}" '
                f'fromLane="{from_lane}" toLane="{to_lane}"/>'
            )

    def add_flows(self, gates: list[Gate]) -> None:
        through_pull = self.rng.uniform(0.7, 2.5)
        for start in gates:
            ends = [gate for gate in gates if gate is not start]
            pulls = [
                end.load_vph * self.rng.uniform(0.3, 1.7) * through_pull**end.on_main_street for end in ends
            ]
            for end, pull in zip(ends, pulls, strict=True):
                per_s = start.load_vph * pull / sum(pulls) / 3600
                self.flows.append(
                    f'<flow id="{start.node}_{end.node}" type="mix" from="{start.node}_{start.signal}" '
                    f'to="{end.signal}_{end.node}" begin="0" end="3600" '
                    f'probability="{per_s:.5f}" departLane="best"/>'
                )

    def add_street(self, name: str, y_m: float) -> None:
        rng, lanes = self.rng, self.rng.choice([1, 2, 2, 2, 3])
        blocks_m = [
            rng.uniform(28, 46) if rng.random() < 0.7 else rng.uniform(60, 220)
            for _ in range(rng.choice([0, 1, 1, 1, 2]))
        ]
        signals = {f"{name}{i}": sum(blocks_m[:i]) for i in range(len(blocks_m) + 1)}
        gates = []
        for signal, x_m in signals.items():
            layout = rng.choices(["opposites", "incoming"], [9, 1])[0]
            self.add_node(signal, x_m, y_m, "traffic_light", f' tlLayout="{layout}"')
            gates += self.add_side_streets(signal, x_m, y_m)
        stops = [name + "w", *signals, name + "e"]
        for i, block_m in enumerate(blocks_m):
            before, west, east, after = stops[i : i + 4]
            self.add_edge(west, east, lanes, 13.89, 0, 2)
            self.add_edge(east, west, lanes, 13.89, 0, 2)
            if lanes > 1 and rng.random() < (0.7 if block_m < 60 else 0.3):
                self.add_left_lane(west, east, after, lanes, "ns", gates)
                self.add_left_lane(east, west, before, lanes, "sn", gates)
        for end, side, signal in (("w", -1, min(signals)), ("e", 1, max(signals))):
            length_m = rng.uniform(70, 300)
            self.add_node(name + end, signals[signal] + side * length_m, y_m)
            gates.append(self.add_gate(name + end, signal, length_m, lanes, True))
        self.add_flows(gates)


def build_network(netconvert: str, town: Town) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for kind, lines in (("nodes", town.nodes), ("edges", town.edges), ("connections", town.connections)):
            Path(folder, f"{kind}.xml").write_text("\n".join([f"<{kind}>", *lines, f"</{kind}>"]))
        options = ["-n", "nodes.xml", "-e", "edges.xml", "-x", "connections.xml", "-o", "net.xml"]
        options += ["--no-turnarounds", "--no-warnings", "--xml-validation", "never"]
        subprocess.run([netconvert, *options], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return re.sub(r"<!--.*?-->", "", Path(folder, "net.xml").read_text(), count=1, flags=re.DOTALL)


def write_scenario(netconvert: str, folder: Path, seed: int) -> None:
    town, name = Town(random.Random(seed)), f"streets{seed}"
    for street in range(STREETS):
        town.add_street("ABCDEFGH"[street], street * STREET_SPACING_M)
    length_m, gap_m = town.rng.choice([(5, 2.5), (5, 2.5), (4.5, 1.5)])
    routes = "\n".join(
        ["<routes>", VEHICLES.format(length_m=length_m, gap_m=gap_m), *town.flows, "</routes>"]
    )
    for kind, text in (("net", build_network(netconvert, town)), ("rou", routes)):
        (folder / f"{name}.{kind}.xml.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    (folder / f"{name}.sumocfg").write_text(CONFIG.format(name=name, end_s=DURATION_S))


def main(netconvert: str, folder: str, first_seed: str = "0") -> None:
    for seed in range(int(first_seed), int(first_seed) + SCENARIOS):
        write_scenario(str(Path(netconvert).resolve()), Path(folder), seed)


if __name__ == "__main__":
    main(*sys.argv[1:])

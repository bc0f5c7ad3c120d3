"""Traffic at a signalled crossroads, simulated by SUMO. Metres from its centre, with y to the south."""

import math
import os
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from sprites import Box, Rng

HEADINGS = {"NB": (0, -1), "EB": (1, 0), "SB": (0, 1), "WB": (-1, 0)}  # clockwise
QUARTER_TURNS = {"left": -1, "through": 0, "right": 1}
FLOWS_PER_HOUR = {"left": 150, "through": 480, "right": 160}
LANES, LANE_M, LEG_M = 3, 3.2, 200
CORNER_M = 8
STOP_LINE_M = LANES * LANE_M + CORNER_M
WARM_UP_S = 100
SUMO_CLASSES = ("passenger", "bus", "truck", "motorcycle")


@dataclass(frozen=True)
class Vehicle:
    kind: int
    length_m: float
    width_m: float
    direction: str
    movement: str
    depart_s: float


def after_turn(direction: str, movement: str) -> str:
    names = list(HEADINGS)
    return names[(names.index(direction) + QUARTER_TURNS[movement]) % 4]


def departures(duration_s: float, rng: Rng) -> list[tuple[float, str, str]]:
    """Poisson arrivals for all twelve movements, in order of time."""
    end_s = WARM_UP_S + duration_s
    return sorted(
        (float(depart_s), direction, movement)
        for direction in HEADINGS
        for movement, flow in FLOWS_PER_HOUR.items()
        for depart_s in rng.uniform(0, end_s, rng.poisson(flow * rng.uniform(0.8, 1.2) * end_s / 3600))
    )


def write_inputs(folder: Path, vehicles: list[Vehicle]) -> None:
    nodes = [f'<node id="centre" x="0" y="0" type="traffic_light" radius="{CORNER_M}"/>']
    edges = []
    road = f'numLanes="{LANES}" width="{LANE_M}" speed="13.9"'
    for direction, (dx, dy) in HEADINGS.items():
        behind = after_turn(after_turn(direction, "left"), "left")
        nodes.append(f'<node id="{direction}" x="{dx * LEG_M}" y="{-dy * LEG_M}"/>')
        edges.append(f'<edge id="{direction}_in" from="{behind}" to="centre" {road}/>')
        edges.append(f'<edge id="{direction}_out" from="centre" to="{direction}" {road}/>')
    routes = [
        f'<vType id="t{i}" vClass="{SUMO_CLASSES[v.kind]}" length="{v.length_m}" width="{v.width_m}"'
        f' minGap="1.5" lcKeepRight="0" lcSpeedGain="0.1"/>'
        f'<vehicle id="{i}" type="t{i}" depart="{v.depart_s:.1f}" departLane="best"'
        f' departSpeed="max"><route edges="{v.direction}_in {after_turn(v.direction, v.movement)}_out"/>'
        "</vehicle>"
        for i, v in enumerate(vehicles)
    ]
    for name, rows in (("nodes", nodes), ("edges", edges), ("routes", routes)):
        (folder / f"{name}.xml").write_text("\n".join([f"<{name}>", *rows, f"</{name}>"]))


def simulate(vehicles: list[Vehicle], frames: int, fps: int, seed: int) -> list[dict[int, Box]]:
    """Each frame's vehicles, by their index."""
    commands = (
        "netconvert -n nodes.xml -e edges.xml -o net.xml --no-turnarounds --offset.disable-normalization"
        " --tls.cycle.time 80 --tls.left-green.time 10 --tls.allred.time 1",
        f"sumo -n net.xml -r routes.xml --fcd-output fcd.xml --step-length {1 / fps} --seed {seed}"
        f" --end {WARM_UP_S + frames / fps} --lanechange.duration 2 --time-to-teleport -1"
        " --fcd-output.attributes x,y,angle",
    )
    seen: dict[int, dict[int, Box]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder), vehicles)
        for command in commands:
            program, *options = command.split()
            path = Path(os.environ["SUMO_HOME"], "bin", program).resolve()
            subprocess.run([path, *options], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        for _, step in ElementTree.iterparse(Path(folder, "fcd.xml")):
            if step.tag != "timestep":
                continue
            frame = round((float(step.attrib["time"]) - WARM_UP_S) * fps)
            for row in step:
                # SUMO gives the front bumper, with y to the north, and a compass bearing.
                index = int(row.attrib["id"])
                v, angle = vehicles[index], math.radians(float(row.attrib["angle"]) - 90)
                x = float(row.attrib["x"]) - v.length_m / 2 * math.cos(angle)
                y = -float(row.attrib["y"]) - v.length_m / 2 * math.sin(angle)
                seen[frame][index] = Box(v.kind, x, y, v.length_m, v.width_m, angle)
            step.clear()
    return [seen[frame] for frame in range(frames)]


def strip(direction: str, from_m: float, to_m: float, left_m: float, right_m: float) -> Box:
    """A stretch of road: along the direction of travel from the centre, and right of the centre line."""
    dx, dy = HEADINGS[direction]
    along, across = (from_m + to_m) / 2, (left_m + right_m) / 2
    x, y = along * dx - across * dy, along * dy + across * dx
    return Box(0, x, y, to_m - from_m, right_m - left_m, math.atan2(dy, dx))


def progress_m(box: Box, direction: str) -> float:
    dx, dy = HEADINGS[direction]
    return box.x * dx + box.y * dy

"""Sets each controller's delay against the assumed plan's on generated junctions, for docs/junction.md.

Usage: junction_control.py PROGRAM
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

CONTROLLERS = ("webster", "actuated", "maxpressure", "critic", "ddr")
SITES = range(100, 140)  # `actuated` was tuned on others
SEEDS = 2
PROFILE = (0.92, 1.08, 1.04, 0.96)
INTO_OR_OUT_OF_THE_EAST = ("WBL", "WBT", "WBR", "EBT", "NBR", "SBL")


def junction(number: int, pedestrians: int) -> dict[str, object]:
    draw = random.Random(number)
    main_vph = draw.uniform(200, 1700)
    side_vph = draw.uniform(0.15, 0.8) * min(main_vph, 1100)
    flows_vph = {
        "NB": main_vph,
        "SB": main_vph * draw.uniform(0.6, 1),
        "EB": side_vph,
        "WB": side_vph * draw.uniform(0.6, 1),
    }
    volumes = {}
    for bound, vph in flows_vph.items():
        left, right = draw.uniform(0.04, 0.22), draw.uniform(0.04, 0.2)
        for way, share in zip("LTR", (left, 1 - left - right, right), strict=True):
            volumes[bound + way] = [round(vph * share * factor / 4) for factor in PROFILE]
    speeds_kmh = dict.fromkeys(("north", "south"), draw.choice((40, 50, 60, 70))) | {"west": 50, "east": 50}
    if number % 4 == 3:
        del speeds_kmh["east"]
        volumes = {move: counts for move, counts in volumes.items() if move not in INTO_OR_OUT_OF_THE_EAST}
    return {
        "format": 1,
        "period_s": 3600,
        "bin_s": 900,
        "volumes": volumes,
        "heavy_percent": draw.choice((2, 5, 12)),
        "legs": {leg: {"speed_kmh": kmh, "pedestrians": pedestrians} for leg, kmh in speeds_kmh.items()},
    }


def delays_s(program: str, paths: list[Path], controller: str) -> list[float]:
    options = [f"--controller={controller}", f"--seeds={SEEDS}", "--threads=1", "--json"]
    output = subprocess.run([program, "compare", *paths, *options], check=True, capture_output=True).stdout
    return [result["delay_s"] for result in json.loads(output)["results"]]


def print_row(program: str, folder: Path, label: str, pedestrians: int) -> None:
    paths = [folder / f"{number}.json" for number in SITES]
    for number, path in zip(SITES, paths, strict=True):
        path.write_text(json.dumps(junction(number, pedestrians)))
    plan, cells = delays_s(program, paths, "plan"), []
    for controller in CONTROLLERS:
        ratios = [own / fixed for own, fixed in zip(delays_s(program, paths, controller), plan, strict=True)]
        cells.append(f"{statistics.geometric_mean(ratios):.2f} ({max(ratios):.2f})")
    print("", label, *cells, "", sep=" | ", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("", "Crossings", *CONTROLLERS, "", sep=" | ")
    with tempfile.TemporaryDirectory() as scratch:
        print_row(sys.argv[1], Path(scratch), "None", 0)
        print_row(sys.argv[1], Path(scratch), "On every leg", 30)

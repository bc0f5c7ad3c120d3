"""Tunes a baseline's settings on generated grids, one setting at a time until none improves.

Usage: tune_baselines.py PROGRAM webster|actuated|sotl field|llmlight

It starts from the defaults, so once they are tuned it shows what each other value would cost.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

Settings = dict[str, float]

SEEDS = 3
MIN_GAIN = 0.003  # a smaller one is noise
GRIDS: list[tuple[str, Settings]] = [
    ("grid:4x4", {"load_vph": 180}),
    ("grid:3x4", {"load_vph": 330}),
    ("grid:3x4", {"load_vph": 480}),
    ("grid:3x3", {"load_vph": 620}),
    ("grid:2x5", {"load_vph": 300, "min_block_m": 120, "max_block_m": 350}),
    ("grid:2x2", {"load_vph": 450, "left_share": 0.25, "imbalance": 0.8}),
]
FIELD_CANDIDATES: dict[str, dict[str, list[float]]] = {
    "actuated": {
        "passage_s": [2, 3, 4, 5, 6, 7],
        "call_s": [0, 5, 8, 10, 12],
        "max_green_s": [30, 45, 60, 90],
        "max_turn_green_s": [10, 20, 30, 45],
        "min_green_s": [5, 10],
        "overlaps": [False, True],
    },
    "sotl": {
        "threshold_veh_s": [0, 10, 25, 50, 100, 200],
        "approach_s": [5, 10, 15],
        "max_platoon": [0, 6, 8, 10, 20],
        "platoon_s": [5, 10],
        "min_green_s": [5, 10, 20],
        "blocked_m": [0, 10, 25],
    },
    "webster": {
        "saturation_vph": [1200, 1300, 1400, 1500, 1800],
        "startup_lost_s": [0, 1, 2],
        "max_cycle_s": [100, 110, 120, 130, 150],
        "max_saturation": [0.7, 0.8, 0.9, 1],
        "retime_s": [60, 120, 300, 600],
        "memory_s": [150, 300, 600, 1200],
        "min_platoon_vph": [0, 100, 200, 300],
        "coordinate": [False, True],
    },
}
# With 30 s between decisions, other settings matter, and other values.
LLMLIGHT_CANDIDATES: dict[str, dict[str, list[float]]] = {
    "actuated": {
        "passage_s": [0, 0.5, 1, 2, 5, 15],
        "call_s": [0, 10, 20, 30],
        "max_green_s": [25, 55, 85, 115],
        "max_turn_green_s": [25, 55],
    },
    "sotl": {
        "max_platoon": [0, 2, 10],
        "approach_s": [5, 10, 20, 35],
        "threshold_veh_s": [0, 25, 100, 200, 400, 800],
        "min_green_s": [5, 55],
        "blocked_m": [0, 10, 25],
    },
    "webster": {
        "max_cycle_s": [120, 150, 180, 210, 240],
        "saturation_vph": [1200, 1400, 1600, 1800],
        "max_saturation": [0.7, 0.8, 0.9, 1],
        "retime_s": [120, 300],
        "memory_s": [150, 300, 1200],
        "coordinate": [False, True],
    },
}
CANDIDATES = {"field": FIELD_CANDIDATES, "llmlight": LLMLIGHT_CANDIDATES}


def mean_delay_s(program: str, controller: str, protocol: str, settings: Settings) -> float:
    """The geometric mean over the grids, so that the busiest does not decide alone."""
    delays = []
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "config.json"
        for name, grid in GRIDS:
            config.write_text(json.dumps({"grid": grid, controller: settings}))
            options = [f"--controller={controller}", f"--seeds={SEEDS}", f"--config={config}"]
            command = [program, "compare", name, *options, f"--protocol={protocol}", "--threads=1", "--json"]
            output = subprocess.run(command, check=True, capture_output=True).stdout
            delays.append(json.loads(output)["results"][0]["delay_s"])
    return statistics.geometric_mean(delays)


def tune(program: str, controller: str, protocol: str) -> None:
    best: Settings = {}
    least_s = mean_delay_s(program, controller, protocol, best)
    print(f"defaults: {least_s:.2f} s")
    while True:
        before = best
        for name, values in CANDIDATES[protocol][controller].items():
            delays = {
                value: mean_delay_s(program, controller, protocol, {**best, name: value}) for value in values
            }
            print(name, *(f"{value}: {delay:.2f}" for value, delay in delays.items()), sep="  ", flush=True)
            delay_s, value = min((delay, value) for value, delay in delays.items())
            if delay_s < least_s * (1 - MIN_GAIN):
                best, least_s = {**best, name: value}, delay_s
        if best == before:
            print(f"changes: {json.dumps(best)}, for {least_s:.2f} s")
            return


if __name__ == "__main__":
    match sys.argv[1:]:
        case [path, rule, name] if rule in CANDIDATES.get(name, {}):
            tune(path, rule, name)
        case _:
            sys.exit(__doc__)

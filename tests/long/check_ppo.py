"""Runs the Stable-Baselines3 example of docs/environments.md, as it stands there.

    PYTHONPATH=build/python python tests/long/check_ppo.py build/greenwise

On the example's test seeds, the trained policy must halve its delay, and beat fixed time and max pressure.
sb3-contrib's MaskablePPO must then run on mixed junctions with no override.
"""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

from greenwise.gymnasium import SignalEnv
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_checker import check_env

PAGE = Path(__file__).resolve().parents[2] / "docs" / "environments.md"


def baseline_delays_s(program: str) -> dict[str, float]:
    names = ("fixed", "maxpressure", "advanced-maxpressure")
    command = [program, "compare", "grid:1x1", "--seed", "1000", "--seeds", "10", "--json"]
    output = subprocess.check_output([*command, *(f"--controller={name}" for name in names)])
    return {result["controller"]: result["delay_s"] for result in json.loads(output)["results"]}


def heeds_masks() -> bool:
    env = SignalEnv("grid:2x2@1", duration=2000, config={"grid": {"irregular_share": 0.7}})
    MaskablePPO("MlpPolicy", env, n_steps=256, seed=0).learn(256)
    metrics = env.batch.metrics()
    print(f"MaskablePPO: {metrics['safety']['overrides']} overrides in {metrics['decisions']} decisions")
    return metrics["decisions"] > 0 and metrics["safety"]["overrides"] == 0


def main() -> int:
    (example,) = (
        code for code in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S) if "PPO(" in code
    )
    names: dict = {}
    started_s = time.process_time()
    exec(example, names)
    print(f"{time.process_time() - started_s:.0f} CPU s")
    baselines = baseline_delays_s(sys.argv[1])
    print(", ".join(f"{name} {delay_s:.1f} s" for name, delay_s in baselines.items()))
    check_env(SignalEnv("grid:1x1"))
    learned = names["after_s"] < min(names["before_s"] / 2, baselines["fixed"], baselines["maxpressure"])
    return 0 if learned and heeds_masks() else 1


if __name__ == "__main__":
    sys.exit(main())

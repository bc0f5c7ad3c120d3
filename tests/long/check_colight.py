"""Trains the critic on hangzhou1 and checks it on the five benchmarks.

    GREENWISE_DATA=FOLDER python tests/long/check_colight.py build/greenwise [--seeds N] [--config FILE]

Each seed's ATT must beat max pressure's, and be within 2% of Advanced-CoLight's in DGLight's paper or better.
"""

import argparse
import json
import subprocess
import sys
import tempfile

PUBLISHED_ATT_S = {
    "jinan1": 274.67,
    "jinan2": 268.25,
    "jinan3": 260.66,
    "hangzhou1": 304.47,
    "hangzhou2": 329.16,
}


def greenwise(program: str, *args: str) -> str:
    command = [program, *args, "--protocol", "llmlight", "--json"]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def measure_att_s(program: str, controller: str) -> dict[str, float]:
    comparison = json.loads(greenwise(program, "compare", *PUBLISHED_ATT_S, "--controller", controller))
    return {result["scenario"]: result["att_s"] for result in comparison["results"]}


def show(label: str, att_s: dict[str, float], note: str = "") -> None:
    print(f"{label:14}" + "".join(f"{value:11.2f}" for value in att_s.values()) + note, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--config")
    args = parser.parse_args()
    config = ["--config", args.config] if args.config else []

    max_pressure = measure_att_s(args.program, "maxpressure")
    print(" " * 14 + "".join(f"{name:>11}" for name in PUBLISHED_ATT_S))
    show("max pressure", max_pressure)
    show("published", PUBLISHED_ATT_S)
    passed = True
    for seed in range(args.seeds):
        with tempfile.TemporaryDirectory() as model:
            greenwise(
                args.program, "train", "colight", "hangzhou1", "--seed", str(seed), "--out", model, *config
            )
            att_s = measure_att_s(args.program, f"colight:{model}")
        missed = [
            name
            for name, value in att_s.items()
            if value >= max_pressure[name] or value > 1.02 * PUBLISHED_ATT_S[name]
        ]
        show(f"seed {seed}", att_s, "  MISSED: " + ", ".join(missed) if missed else "")
        passed = passed and not missed
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

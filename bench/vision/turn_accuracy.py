"""Scores `greenwise count` on a folder that render_video.py wrote."""

import argparse
import json
from collections import Counter
from pathlib import Path

import program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("detector", type=Path)
    parser.add_argument("--settings", type=json.loads, default={}, help='as in {"stabilise": false}')
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    truth = json.loads((args.folder / "truth.json").read_text())
    video, lanes = args.folder / "video.mp4", args.folder / "lanes.json"
    run = program.count(video, args.detector, lanes, args.threads, annotate=False, **args.settings)
    true = Counter(turn["direction"] + turn["movement"][0].upper() for turn in truth["turns"])
    counted = Counter(run.summary["movements"])
    names = sorted(true + counted)
    program.print_header("", *names, "All")
    for title, counts in (("True", true), ("Counted", counted)):
        program.print_row(title, *(counts[name] for name in names), counts.total())
    wrong = sum(abs(counted[name] - true[name]) for name in names)
    worst = max(true, key=lambda name: abs(counted[name] / true[name] - 1))
    present = [(lane["present"], truth["mean_present"][lane["name"]]) for lane in run.summary["lanes"]]
    print(f"\nError of the total: {counted.total() / true.total() - 1:+.1%}")
    print(f"Sum of the movements' errors: {wrong / true.total():.1%}")
    print(f"Worst movement: {worst}, {counted[worst] / true[worst] - 1:+.1%}")
    present_error = sum(abs(ours - real) for ours, real in present) / sum(real for _, real in present)
    print(f"Sum of the lanes' errors in vehicles present: {present_error:.1%}")
    print(f"Seen to enter but not to finish: {run.summary['unfinished']}")
    print(
        f"Distinct vehicles: {run.summary['vehicles']}, of {truth['vehicles_in_lanes']} that were in a lane"
    )
    print(f"Drift: {truth['largest_drift']}, measured as {run.summary['drift']}")
    print(f"Detector: {run.summary['detector']}; {run.cpu_s:.0f} CPU s")


if __name__ == "__main__":
    main()

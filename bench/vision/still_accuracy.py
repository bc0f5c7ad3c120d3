"""Scores `greenwise count` on a drone frame against its published labels, at an IoU of 0.5 in any class."""

import argparse
import json
from pathlib import Path

import matching
import numpy as np
import program
import sprites

MIN_IOU = 0.5


def upright_labels(frame: Path) -> list[sprites.Box]:
    rows = np.loadtxt(frame.with_suffix(".boxes.txt")).tolist()
    return [sprites.Box(int(kind), x, y, width, height, 0) for kind, x, y, width, height in rows]


def sure_boxes(run: program.Run) -> list[sprites.Box]:
    """The count may be lower, since it leaves out a box that is a part of another vehicle."""
    confidence = run.summary["settings"]["count"]["confidence"]
    rows = (row for row in run.detections if row["duplicate"] == "0" and float(row["score"]) >= confidence)
    return [matching.box_of(row) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frame", type=Path)
    parser.add_argument("detectors", type=Path, nargs="+")
    parser.add_argument("--settings", type=json.loads, default={}, help='as in {"tiles": false}')
    args = parser.parse_args()
    program.print_header(
        "Model", "Scale", "Labelled", "Counted", "Error", "Boxes", "Precision", "Recall", "Right class"
    )
    for detector in args.detectors:
        run = program.count(args.frame, detector, write_detections=True, **args.settings)
        used, counted = run.summary["detector"], run.summary["vehicles"]
        boxes = sure_boxes(run)
        labels = sprites.read_labels(args.frame) if used["oriented"] else upright_labels(args.frame)
        pairs = matching.pair(boxes, labels, MIN_IOU, by_class=False)
        right = sum(found.kind == label.kind for found, label in pairs)
        shares = (
            f"{a / b:.1%}"
            for a, b in ((len(pairs), len(boxes)), (len(pairs), len(labels)), (right, len(pairs)))
        )
        error = f"{counted / len(labels) - 1:+.1%}"
        program.print_row(
            detector.name, f"{used['scale']:.2f}", len(labels), counted, error, len(boxes), *shares
        )


if __name__ == "__main__":
    main()

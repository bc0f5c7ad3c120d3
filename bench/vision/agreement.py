"""Compares greenwise's detections with Ultralytics' own, from the same ONNX file and the same media file.

Each decodes the file itself and sees the whole frame in one pass, at Ultralytics' default thresholds. A match
has the same class and an IoU of 0.9 or more.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import matching
import offline
import program
from sprites import Box

MIN_IOU, CONFIDENCE = 0.9, 0.25
VIDEO_STEP_S = 10


def pictures(source: Path) -> Iterator[Any]:
    if (still := cv2.imread(str(source))) is not None:
        yield still
        return
    video = cv2.VideoCapture(str(source))
    step = round(video.get(cv2.CAP_PROP_FPS) * VIDEO_STEP_S)
    for frame in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT))):
        video.grab()
        if frame % step == 0:
            yield video.retrieve()[1]


def boxes_of(result: Any) -> list[Box]:
    if result.obb is not None:
        rows, kinds = result.obb.xywhr.tolist(), result.obb.cls.tolist()
    else:
        rows, kinds = [[*row, 0] for row in result.boxes.xywh.tolist()], result.boxes.cls.tolist()
    return [Box(int(kind), *row) for kind, row in zip(kinds, rows, strict=True)]


def compare(source: Path, detector: Path) -> None:
    settings: dict[str, Any] = {"tiles": False, "stabilise": False, "annotate": False}
    settings |= {"rate_hz": 1 / VIDEO_STEP_S, "low_confidence": CONFIDENCE, "write_detections": True}
    rows = program.count(source, detector, **settings).detections
    model = offline.onnx_model(detector, threads=1)
    frames = theirs = matched = 0
    for picture in pictures(source):
        wanted = boxes_of(model(picture, conf=CONFIDENCE)[0])
        found = [matching.box_of(row) for row in rows if int(row["frame"]) == frames]
        matched += len(matching.pair(found, wanted, MIN_IOU, by_class=True))
        theirs += len(wanted)
        frames += 1
    shares = (f"{matched / total:.2%}" if total else "no boxes" for total in (theirs, len(rows)))
    program.print_row(detector.name, source.name, frames, theirs, len(rows), matched, *shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+", help="pictures and videos")
    parser.add_argument("--detectors", type=Path, nargs="+", required=True)
    args = parser.parse_args()
    program.print_header("Model", "Source", "Frames", "Theirs", "Ours", "Matched", "Of theirs", "Of ours")
    for detector in args.detectors:
        for source in args.sources:
            compare(source, detector)


if __name__ == "__main__":
    main()

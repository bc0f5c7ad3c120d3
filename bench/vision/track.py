"""Usage: track.py VIDEO DETECTOR TRACKER STRIDE FRAMES THREADS

Ultralytics' tracking pipeline, for the speed benchmark to time.
"""

import itertools
import sys
from pathlib import Path

import offline


def main() -> None:
    video, detector, tracker = sys.argv[1:4]
    stride, frames, threads = map(int, sys.argv[4:])
    model = offline.onnx_model(Path(detector), threads)
    results = model.track(video, stream=True, tracker=tracker, vid_stride=stride)
    if sum(1 for _ in itertools.islice(results, frames)) != frames:
        sys.exit(f"{video} is too short")


if __name__ == "__main__":
    main()

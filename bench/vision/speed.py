"""Times `greenwise count` beside Ultralytics' tracking, on a folder that render_video.py wrote.

Both get the same ONNX file and threads, and the same sample rate unless a row says "defaults".
Each figure is a whole command, the best of the repeats.
The time per frame leaves out the start, by taking a short run from one ten times as long.
"""

import argparse
import itertools
import json
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import offline
import program

RATE_HZ, VIDEO_FPS = 5, 10


def track(args: argparse.Namespace) -> None:
    """Ultralytics' pipeline, which is spared the counting. `yolo track` takes every frame, and draws."""
    model = offline.onnx_model(args.detector, args.threads)
    options = {} if args.tracker == "default" else {"tracker": args.tracker}
    rate_hz = VIDEO_FPS if args.as_yolo_track else RATE_HZ
    with tempfile.TemporaryDirectory() as folder:
        options |= {"vid_stride": VIDEO_FPS // rate_hz, "save": args.as_yolo_track, "project": folder}
        results = model.track(args.folder / "video.mp4", stream=True, **options)
        print(json.dumps({"frames": sum(1 for _ in itertools.islice(results, args.duration * rate_hz))}))


def contenders(args: argparse.Namespace) -> dict[str, Callable[[int], program.Run]]:
    def ours(duration_s: int, **settings: Any) -> program.Run:
        video, lanes = args.folder / "video.mp4", args.folder / "lanes.json"
        return program.count(
            video, args.detector, lanes, args.threads, duration_s=duration_s, rate_hz=RATE_HZ, **settings
        )

    def theirs(duration_s: int, tracker: str, flags: tuple[str, ...] = ()) -> program.Run:
        options = ["--threads", args.threads, "--duration", duration_s, "--tracker", tracker, *flags]
        return program.measure([sys.executable, __file__, args.folder, args.detector, *options])

    return {
        "greenwise, whole frame": partial(ours, tiles=False, annotate=False),
        "greenwise, defaults": ours,
        "Ultralytics, default tracker": partial(theirs, tracker="default"),
        "Ultralytics, ByteTrack": partial(theirs, tracker="bytetrack.yaml"),
        "Ultralytics, defaults": partial(theirs, tracker="default", flags=("--as-yolo-track",)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("detector", type=Path)
    parser.add_argument("--duration", type=int, default=12, help="of the short run, in seconds")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--together", action="store_true", help="so that all meet a busy machine's load")
    parser.add_argument("--tracker", help=argparse.SUPPRESS)
    parser.add_argument("--as-yolo-track", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.tracker:
        track(args)
        return
    durations_s = args.duration, 10 * args.duration
    program.print_header("", "Frames", "Wall s", "CPU s", "Wall ms a frame", "CPU ms a frame", "Peak MB")
    runs = contenders(args)

    def best(run: Callable[[int], program.Run]) -> list[program.Run]:
        return [min((run(d) for _ in range(args.repeats)), key=lambda r: r.wall_s) for d in durations_s]

    with ThreadPoolExecutor(len(runs) if args.together else 1) as pool:
        results = list(pool.map(best, runs.values()))
    for name, (short, long) in zip(runs, results, strict=True):
        rate_hz = VIDEO_FPS if name == "Ultralytics, defaults" else RATE_HZ
        assert [r.summary["frames"] for r in (short, long)] == [d * rate_hz for d in durations_s]
        more_frames = long.summary["frames"] - short.summary["frames"]
        program.print_row(
            name,
            f"{short.summary['frames']}, {long.summary['frames']}",
            f"{short.wall_s:.1f}, {long.wall_s:.1f}",
            f"{short.cpu_s:.1f}, {long.cpu_s:.1f}",
            f"{(long.wall_s - short.wall_s) / more_frames * 1000:.1f}",
            f"{(long.cpu_s - short.cpu_s) / more_frames * 1000:.1f}",
            f"{short.peak_mb:.0f}, {long.peak_mb:.0f}",
        )


if __name__ == "__main__":
    main()

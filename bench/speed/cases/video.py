"""`count` on rendered video, beside Ultralytics' tracking with the same ONNX file, frames and threads.

GREENWISE_FOOTAGE is a folder that bench/vision/render_video.py wrote, with the detectors and video-4k.mp4
added; docs/speed.md has the commands. Ultralytics is spared the counting, and greenwise must count within 5%.
"""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..bench import ROOT, Bench
from ..case import Case, Failed, Sample, Unavailable

DURATION_S, RATE_HZ, THREADS, MAX_ERROR = 120, 5, 2, 0.05
VIDEOS = {"1280x720 at 10 Hz": ("video.mp4", 10), "4K at 30 Hz": ("video-4k.mp4", 30)}
TILE_DETECTOR = "obb.onnx"
FRAME_DETECTOR = "obb-1024.onnx"  # in a whole frame of 640 pixels, a fifth of the vehicles are missed
TRACKER = "bytetrack.yaml"  # quicker than Ultralytics' default, since it ignores drift


def footage(name: str) -> Path:
    path = Path(os.environ.get("GREENWISE_FOOTAGE", ""), name)
    if not path.is_file():
        raise Unavailable(f"GREENWISE_FOOTAGE holds no {name}")
    return path


def own(bench: Bench, video: str, tiles: bool) -> Sample:
    settings = {"duration_s": DURATION_S, "rate_hz": RATE_HZ, "tiles": tiles}
    detector = footage(TILE_DETECTOR if tiles else FRAME_DETECTOR)
    options = ["--detector", detector, "--lanes", footage("lanes.json"), "--json"]
    done = bench.greenwise(
        "count", footage(video), *options, "--config", bench.config({"count": settings}), cores=THREADS
    )
    true = sum(turn["time_s"] < DURATION_S for turn in json.loads(footage("truth.json").read_text())["turns"])
    # The truth is crossings of a stop line, which include the turns that the end cuts short.
    counted = sum(done.json()["movements"].values()) + done.json()["unfinished"]
    if abs(counted - true) > MAX_ERROR * true:
        raise Failed(f"it counted {counted} of {true} vehicles")
    return done.sample()


def peer(bench: Bench, video: str, video_hz: int) -> Sample:
    python, script = bench.python_with("ultralytics", "onnxruntime", "lap"), ROOT / "bench/vision/track.py"
    inputs = (footage(video), footage(FRAME_DETECTOR), TRACKER, video_hz // RATE_HZ, DURATION_S * RATE_HZ)
    return bench.measure(python, script, *inputs, THREADS, cores=THREADS).sample()


def cases(bench: Bench) -> Iterator[Case]:
    for size, (video, video_hz) in VIDEOS.items():
        peers = {"Ultralytics, ByteTrack": partial(peer, bench, video, video_hz)}
        work, target = f"`count`, {DURATION_S} s of {size}", 2 if video_hz == 30 else None
        timer = partial(own, bench, video)
        yield Case(f"{work}, untiled", "command", partial(timer, False), peers, target, repeats=1, slow=True)
        yield Case(work, "command", partial(timer, True), repeats=1, slow=True)

"""Renders a drifting drone's view of a crossroads that SUMO simulates. Needs SUMO_HOME and ffmpeg.

Writes video.mp4, lanes.json (LabelMe's format, drawn on the first frame) and truth.json.
"""

import argparse
import json
import math
import subprocess
from pathlib import Path
from typing import Any

import crossroads
import cv2
import numpy as np
import sprites
from crossroads import HEADINGS, LANE_M, LANES, STOP_LINE_M, Vehicle, strip
from scenes import fill, mottle
from sprites import Box, Image, Rng

WIDTH_PX, HEIGHT_PX, FPS = 1280, 720, 10
PX_PER_M = 6.0
GROUND_PX = 1800
ROAD_M = LANES * LANE_M
OUTLINED_M = {"NB": 48, "SB": 48, "EB": 80, "WB": 80}  # how far from the centre the lanes are drawn
CLASS_SHARES = (0.86, 0.03, 0.08, 0.03)
DRIFT = np.array([50, 40, math.radians(4), 0.04])  # the sway in x and y (pixels), in angle and in zoom
SHAKE = np.array([0.4, 0.4, 0.0003, 0])
WHITE, YELLOW = (225, 228, 228), (70, 190, 225)


def seen_from(box: Box, x_px: float, y_px: float, angle_rad: float, px_per_m: float) -> Box:
    """A box in metres, in a picture that has the junction's centre at (x_px, y_px)."""
    cos, sin = math.cos(angle_rad) * px_per_m, math.sin(angle_rad) * px_per_m
    x, y = x_px + box.x * cos - box.y * sin, y_px + box.x * sin + box.y * cos
    return Box(box.kind, x, y, box.length * px_per_m, box.width * px_per_m, box.angle_rad + angle_rad)


def draw_ground(rng: Rng) -> Image:
    """Grass, roofs, trees, pavements and marked roads, with buildings' shadows across them."""
    grass = np.array([55, 110, 90]) + sum(mottle(GROUND_PX, GROUND_PX, g, rng) * 8 for g in (3, 14, 90))
    ground = grass.clip(0, 255).astype(np.uint8)
    shade = np.zeros_like(ground)
    far_m = GROUND_PX / PX_PER_M / 2

    def put(box: Box, colour: Any, picture: Image = ground) -> None:
        fill(picture, seen_from(box, GROUND_PX / 2, GROUND_PX / 2, 0, PX_PER_M), colour)

    for _ in range(70):
        x, y = rng.uniform(28, far_m, 2) * rng.choice([-1, 1], 2)
        length, width = rng.uniform(12, 30, 2)
        put(Box(0, x + 7, y + 9, length, width, 0), (255, 255, 255), shade)
        roof = rng.uniform(80, 200) + rng.uniform(-25, 25, 3)
        put(Box(0, x, y, length, width, 0), roof * 0.7)
        put(Box(0, x, y, length - 1, width - 1, 0), roof)
        for dx, dy in rng.uniform(-4, 4, (3, 2)):
            length, width = rng.uniform(0.8, 2.5, 2)
            put(Box(0, x + dx, y + dy, length, width, 0), roof * rng.uniform(0.5, 1.3))
    for verge_m, colour in ((3.5, (165, 170, 175)), (0.3, (108, 106, 108))):
        put(Box(0, 0, 0, 27 + 2 * verge_m, 27 + 2 * verge_m, 0), colour)
        for direction in HEADINGS:
            put(strip(direction, 0, far_m, -ROAD_M - verge_m, ROAD_M + verge_m), colour)
    for direction in HEADINGS:
        put(strip(direction, STOP_LINE_M, far_m, -0.08, 0.08), YELLOW)
        put(strip(direction, -STOP_LINE_M - 0.2, -STOP_LINE_M + 0.2, 0, ROAD_M), WHITE)
        for across in np.arange(-ROAD_M, ROAD_M, 1.1):
            put(strip(direction, STOP_LINE_M - 4, STOP_LINE_M - 1, across, across + 0.4), WHITE)
        for along in np.arange(STOP_LINE_M, far_m, 8):
            for across in (lane * LANE_M for lane in range(1 - LANES, LANES) if lane):
                put(strip(direction, along, along + 3, across - 0.02, across + 0.02), WHITE)
            for side in (-1, 1):
                tree = strip(direction, along, along + rng.uniform(0, 8), side * 15, side * 15)
                for x, y in rng.normal((tree.x, tree.y), 1, (25, 2)):
                    put(Box(0, x, y, 1.2, 1.2, rng.random()), np.array([35, 90, 55]) * rng.uniform(0.5, 1.5))
    wear = sum(mottle(GROUND_PX, GROUND_PX, grain, rng) * 3 for grain in (2, 10, 70))
    return ((ground + wear) * (1 - cv2.blur(shade, (3, 3)) / 255 * 0.4)).clip(0, 255).astype(np.uint8)


def camera_path(frames: int, rng: Rng) -> Any:
    """Each frame's arguments of seen_from: slow sways of several lanes' width, and a tremor."""
    time_s = np.arange(frames)[:, None, None] / FPS
    period_s = rng.uniform((150, 25), (400, 60), (4, 2))
    sway = np.sin(2 * math.pi * (time_s / period_s + rng.random((4, 2)))) @ (0.8, 0.2)
    path = sway * DRIFT + rng.standard_normal((frames, 4)) * SHAKE
    path -= path[0]
    path[:, 3] *= PX_PER_M
    return path + (WIDTH_PX / 2, HEIGHT_PX / 2, rng.uniform(-0.2, 0.2), PX_PER_M)


def render(ground: Image, pose: Any, boxes: dict[int, Box], looks: list[Image]) -> Image:
    x_px, y_px, angle_rad, px_per_m = pose
    middle = GROUND_PX / 2 - 0.5
    view = cv2.getRotationMatrix2D((middle, middle), -math.degrees(angle_rad), px_per_m / PX_PER_M)
    view[:, 2] += x_px - 0.5 - middle, y_px - 0.5 - middle
    picture = cv2.warpAffine(ground, view, (WIDTH_PX, HEIGHT_PX), borderMode=cv2.BORDER_REFLECT)
    for index, box in boxes.items():
        sprites.lay(picture, looks[index], seen_from(box, *pose), (3.5, 4.5), 0.4)
    for direction in HEADINGS:  # a gantry hides a part of each vehicle that passes under it
        fill(picture, seen_from(strip(direction, -31, -30, 0, ROAD_M + 2), *pose), (185, 180, 178))
    return picture


def outlines() -> dict[str, Box]:
    lanes = {}
    for direction, far_m in OUTLINED_M.items():
        for i in range(LANES):
            lanes[f"{direction} {i + 1}"] = strip(
                direction, -far_m, -STOP_LINE_M, i * LANE_M, (i + 1) * LANE_M
            )
        lanes[f"{direction} exit"] = strip(direction, STOP_LINE_M, far_m, 0, ROAD_M)
    return lanes


def labelme(pose: Any) -> dict[str, Any]:
    shapes = [
        {"label": name, "points": seen_from(box, *pose).corners().tolist(), "shape_type": "polygon"}
        for name, box in outlines().items()
    ]
    return {"shapes": shapes, "imagePath": "first.png", "imageWidth": WIDTH_PX, "imageHeight": HEIGHT_PX}


def truth(vehicles: list[Vehicle], traffic: list[dict[int, Box]], poses: Any) -> dict[str, Any]:
    """A vehicle makes its turn when its centre crosses the stop line, even if the video then ends."""
    turns, waiting, seen = [], set(), set()
    corners = {name: box.corners() for name, box in outlines().items()}
    present = dict.fromkeys(corners, 0.0)
    for frame, boxes in enumerate(traffic):
        for index, box in boxes.items():
            v = vehicles[index]
            if crossroads.progress_m(box, v.direction) < -STOP_LINE_M:
                waiting.add(index)
            elif index in waiting:
                waiting.remove(index)
                turn = {"direction": v.direction, "movement": v.movement, "class": sprites.CLASSES[v.kind]}
                turns.append({"time_s": frame / FPS, **turn})
            for name, outline in corners.items():
                if cv2.pointPolygonTest(outline, (box.x, box.y), False) > 0:
                    present[name] += 1 / len(traffic)
                    seen.add(index)
    drift = np.abs(poses - poses[0]).max(0)
    return {
        "duration_s": len(traffic) / FPS,
        "vehicles_in_lanes": len(seen),
        "largest_drift": {
            "shift_m": float(np.hypot(*(poses - poses[0])[:, :2].T).max() / PX_PER_M),
            "turn_deg": math.degrees(drift[2]),
            "zoom": drift[3] / PX_PER_M,
        },
        "mean_present": present,
        "turns": turns,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--duration", type=int, default=300, help="seconds")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    rng = np.random.default_rng([args.seed, 1])  # apart from the training scenes' stream
    vehicles, looks = [], []
    for depart_s, direction, movement in crossroads.departures(args.duration, rng):
        kind = int(rng.choice(4, p=CLASS_SHARES))
        looks.append(sprites.draw(kind, rng)[:, ::-1].copy())
        width_m, length_m = (side / sprites.SPRITE_PX_PER_M for side in looks[-1].shape[:2])
        vehicles.append(Vehicle(kind, length_m, width_m, direction, movement, depart_s))
    traffic = crossroads.simulate(vehicles, args.duration * FPS, FPS, args.seed)
    ground, poses = draw_ground(rng), camera_path(len(traffic), rng)

    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "lanes.json").write_text(json.dumps(labelme(poses[0]), indent=1))
    (args.out / "truth.json").write_text(json.dumps(truth(vehicles, traffic, poses), indent=1))
    cv2.imwrite(str(args.out / "first.png"), render(ground, poses[0], traffic[0], looks))
    command = f"ffmpeg -v error -y -f rawvideo -pix_fmt yuv420p -s {WIDTH_PX}x{HEIGHT_PX} -r {FPS} -i -"
    command += " -c:v libopenh264 -b:v 2M -g 50 -threads 1"
    with subprocess.Popen([*command.split(), args.out / "video.mp4"], stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        for pose, boxes in zip(poses, traffic, strict=True):
            encoder.stdin.write(cv2.cvtColor(render(ground, pose, boxes, looks), cv2.COLOR_BGR2YUV_I420))
    raise SystemExit(encoder.returncode)


if __name__ == "__main__":
    main()

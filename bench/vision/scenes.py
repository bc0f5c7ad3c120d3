"""Training scenes without end, made from one labelled drone frame and from drawn vehicles and ground."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import sprites
from sprites import SPRITE_PX_PER_M, Box, Image, Rng

SCENE_PX = 192
CLASS_SHARES = (0.76, 0.07, 0.12, 0.05)
PADDING_GREY = (114, 114, 114)


def mottle(rows: int, columns: int, grain_px: float, rng: Rng) -> Any:
    """Smooth noise of about unit deviation."""
    coarse = rng.standard_normal((int(rows / grain_px) + 2, int(columns / grain_px) + 2), np.float32)
    return cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)[..., None]


def fill(picture: Image, box: Box, colour: Any) -> None:
    corners = (box.corners() * 16).astype(np.int32)
    cv2.fillConvexPoly(picture, corners, np.clip(colour, 0, 255).tolist(), cv2.LINE_AA, 4)


def moved(box: Box, along: float, across: float) -> Box:
    cos, sin = math.cos(box.angle_rad), math.sin(box.angle_rad)
    return replace(box, x=box.x + along * cos - across * sin, y=box.y + along * sin + across * cos)


def drawn_ground(px_per_m: float, rng: Rng) -> Image:
    """Asphalt with verges, roofs and rows of markings."""
    asphalt = rng.uniform(45, 175) + rng.uniform(-8, 8, 3)
    picture = np.full((SCENE_PX, SCENE_PX, 3), asphalt, np.uint8)
    angle = rng.uniform(0, math.pi)
    for _ in range(rng.integers(0, 5)):
        x, y = rng.uniform(0, SCENE_PX, 2)
        length, width = rng.uniform(1, 22, 2) * px_per_m
        fill(picture, Box(0, x, y, length, width, angle), rng.uniform(30, 200, 3))
    for _ in range(rng.integers(1, 7)):
        x, y = rng.uniform(0, SCENE_PX, 2)
        crossing = rng.random() < 0.3
        mark = Box(0, x, y, rng.uniform(2, 6) * px_per_m, (0.45 if crossing else 0.12) * px_per_m, angle)
        colour = np.array([60, 190, 225]) if rng.random() < 0.2 else np.full(3, rng.uniform(180, 250))
        for i in range(-6, 7):
            along, across = (0, i * px_per_m) if crossing else (i * 6 * px_per_m, 0)
            fill(picture, moved(mark, along, across), colour)
    stains = sum(mottle(SCENE_PX, SCENE_PX, grain, rng) * rng.uniform(0, 7) for grain in (2, 9, 40))
    return (picture + stains).clip(0, 255).astype(np.uint8)


def photograph(picture: Image, rng: Rng) -> Image:
    """Varies the light and the camera: buildings' shadows, exposure, haze, colour, focus and compression."""
    if rng.random() < 0.3:
        shade = np.clip(mottle(SCENE_PX, SCENE_PX, rng.uniform(20, 120), rng) * 6, 0, 1)
        depth = np.float32(rng.uniform(0.3, 0.65)) * np.array([0.85, 1, 1.1], np.float32)
        picture = (picture * (1 - shade * depth)).astype(np.uint8)
    levels = np.linspace(0, 1, 256)[:, None, None] ** math.exp(rng.normal(0, 0.25))
    levels = levels * rng.uniform(0.7, 1.2) * rng.uniform(0.92, 1.08, 3) + rng.uniform(-0.06, 0.1)
    picture = cv2.LUT(picture, (levels * 255).clip(0, 255).astype(np.uint8))
    if rng.random() < 0.6:  # softer or sharper
        amount = rng.uniform(-1, 1.2)
        picture = cv2.addWeighted(picture, 1 + amount, cv2.GaussianBlur(picture, (0, 0), 0.8), -amount, 0)
    if rng.random() < 0.3:
        _, data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])
        picture = cv2.imdecode(data, cv2.IMREAD_COLOR)
    return picture


def overlap(a: Box, b: Box) -> bool:
    if math.hypot(a.x - b.x, a.y - b.y) > (a.length + b.length) * 0.55:
        return False
    return bool(cv2.intersectConvexConvex(a.corners(), b.corners())[0] > 0)


class Scenes:
    def __init__(self, frame_path: Path, seed: int, max_groups: int) -> None:
        self.max_groups = max_groups
        self.rng = rng = np.random.default_rng(seed)
        frame = cv2.imread(str(frame_path))
        self.labels = sprites.read_labels(frame_path)
        self.frames = {
            shrink: cv2.resize(frame, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
            for shrink in (1, 2, 3, 4, 6)
        }
        self.frame_size = np.array(frame.shape[1::-1])
        whole = [b for b in self.labels if (b.corners() > 0).all() and (b.corners() < self.frame_size).all()]
        self.sprites = []
        for kind, drawn_count in enumerate((900, 300, 300, 100)):
            real = [sprites.cut_out(frame, box) for box in whole if box.kind == kind]
            pool = [sprites.draw(kind, rng) for _ in range(drawn_count)]
            for sprite in real:
                pool += [sprite] * 20 + [sprites.repaint(sprite, rng) for _ in range(20)]
            self.sprites.append(pool)
        # Ground that is cut out and laid like a vehicle keeps the seam from being the cue.
        spots = (
            Box(sprites.CAR, x, y, 95, 40, angle)
            for x, y, angle in rng.random((1000, 3)) * (*self.frame_size, math.pi)
        )
        self.decoys = [
            sprites.cut_out(frame, s) for s in spots if not any(overlap(s, b) for b in self.labels)
        ]

    def real_ground(self, px_per_m: float) -> tuple[Image, list[Box]]:
        """A part of the frame, turned and perhaps mirrored, with the vehicles that stand in it."""
        rng = self.rng
        scale = px_per_m / SPRITE_PX_PER_M
        centre = rng.uniform(0.03, 0.97, 2) * self.frame_size
        if rng.random() < 0.25:
            near = self.labels[rng.integers(len(self.labels))]
            centre = np.array([near.x, near.y]) + rng.uniform(-80, 80, 2) / scale
        turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), scale)[:, :2] * [rng.choice([-1, 1]), 1]
        shift = SCENE_PX / 2 - turn @ centre
        shrink = max(s for s in self.frames if s == 1 or s * scale <= 1.1)
        warp = np.column_stack([turn * shrink, shift + turn @ np.full(2, shrink / 2) - 0.5])
        picture = cv2.warpAffine(self.frames[shrink], warp, (SCENE_PX, SCENE_PX), borderValue=PADDING_GREY)
        boxes = []
        for box in self.labels:
            x, y = turn @ (box.x, box.y) + shift
            if max(abs(x - SCENE_PX / 2), abs(y - SCENE_PX / 2)) < SCENE_PX:
                dx, dy = turn @ (math.cos(box.angle_rad), math.sin(box.angle_rad))
                boxes.append(Box(box.kind, x, y, box.length * scale, box.width * scale, math.atan2(dy, dx)))
        if rng.random() < 0.25:
            picture = np.ascontiguousarray(picture[..., rng.permutation(3)])
        return picture, boxes

    def add_traffic(self, picture: Image, boxes: list[Box], px_per_m: float) -> None:
        """Lays lone vehicles and queues, side by side, wherever there is room."""
        rng = self.rng
        shadow_px = tuple(rng.normal(0, 0.8, 2) * px_per_m)
        darkness = rng.uniform(0.05, 0.7)
        for _ in range(rng.integers(0, self.max_groups + 1)):
            x, y = rng.uniform(0, SCENE_PX, 2)
            head = Box(0, x, y, 0, 0, rng.uniform(0, 2 * math.pi))
            if rng.random() < 0.25:
                head = replace(head, angle_rad=rng.integers(4) * math.pi / 2 + rng.normal(0, 0.04))
            lanes, depth = rng.integers(1, 4, 2) if rng.random() < 0.45 else (1, 1)
            lane_px = rng.uniform(2.3, 3.6) * px_per_m
            for lane in range(lanes):
                along = rng.uniform(-2, 2) * px_per_m
                for kind in rng.choice(4, depth, p=CLASS_SHARES):
                    decoy = rng.random() < 0.12
                    pool = self.decoys if decoy else self.sprites[kind]
                    sprite = pool[rng.integers(len(pool))][:: rng.choice([-1, 1])]
                    size = np.array(sprite.shape[1::-1]) * rng.uniform(0.92, 1.08, 2)
                    length, width = size * px_per_m / SPRITE_PX_PER_M
                    box = replace(head, kind=kind, length=length, width=width)
                    box = moved(box, along + length / 2 - 4 * px_per_m, lane * lane_px)
                    along += length + rng.uniform(0.5, 4) * px_per_m
                    if not any(overlap(box, other) for other in boxes):
                        sprites.lay(picture, sprite, box, shadow_px, darkness)
                        boxes += [] if decoy else [box]

    def next(self) -> tuple[Image, list[Box]]:
        """A car is 20 to 50 pixels long in most scenes, and 14 to 110 in the rest."""
        rng = self.rng
        car_px = (20, 50) if rng.random() < 0.7 else (14, 110)
        px_per_m = math.exp(rng.uniform(*np.log(car_px))) / 4.6
        picture, boxes = (
            self.real_ground(px_per_m) if rng.random() < 0.8 else (drawn_ground(px_per_m, rng), [])
        )
        self.add_traffic(picture, boxes, px_per_m)
        return photograph(picture, rng), [b for b in boxes if 0 < b.x < SCENE_PX and 0 < b.y < SCENE_PX]

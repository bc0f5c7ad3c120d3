"""Vehicles seen from above, cut from a labelled frame or drawn, and how to lay one on a picture."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

Image = Any  # rows x columns x BGR or BGRA, 8 bits
Rng = Any  # numpy.random.Generator

CLASSES = ("car", "bus", "truck", "motorcycle")  # in the order of Songdo Vision's labels
CAR, BUS, TRUCK, MOTORCYCLE = range(4)
SPRITE_PX_PER_M = 21.0  # about that of the drone frames


@dataclass(frozen=True)
class Box:
    """An oriented box in pixels. The angle is that of the long side, clockwise from the x axis."""

    kind: int
    x: float
    y: float
    length: float
    width: float
    angle_rad: float

    def corners(self) -> Any:
        return cv2.boxPoints(((self.x, self.y), (self.length, self.width), math.degrees(self.angle_rad)))

    def upright_size(self) -> tuple[float, float]:
        cos, sin = abs(math.cos(self.angle_rad)), abs(math.sin(self.angle_rad))
        return self.length * cos + self.width * sin, self.length * sin + self.width * cos


def read_labels(frame: Path) -> list[Box]:
    """The published oriented labels, which lie beside the frame."""
    boxes = []
    for row in np.loadtxt(frame.with_suffix(".oriented.txt"), dtype=np.float32):
        (x, y), (length, width), degrees = cv2.minAreaRect(row[1:].reshape(4, 2))
        if length < width:
            length, width, degrees = width, length, degrees + 90
        boxes.append(Box(int(row[0]), x, y, length, width, math.radians(degrees)))
    return boxes


def with_outline(body: Image, squareness: float) -> Image:
    """Adds an alpha channel in the shape of a superellipse."""
    rows, columns = body.shape[:2]
    x, y = np.abs(np.linspace(-1, 1, columns)), np.abs(np.linspace(-1, 1, rows))[:, None]
    radius = (x ** (squareness * 1.6) + y**squareness) ** (1 / squareness)
    return np.dstack([body, (np.clip((1.04 - radius) * 10, 0, 1) * 255).astype(np.uint8)])


def cut_out(frame: Image, box: Box) -> Image:
    size = round(box.length), round(box.width)
    turn = cv2.getRotationMatrix2D((box.x, box.y), math.degrees(box.angle_rad), 1)
    turn[:, 2] += size[0] / 2 - box.x, size[1] / 2 - box.y
    return with_outline(cv2.warpAffine(frame, turn, size), 4 if box.kind == CAR else 8)


def paint(rng: Rng) -> Any:
    """Most vehicles are white, black or grey."""
    if rng.random() < 0.3:
        return rng.uniform(15, 235, 3)
    return rng.choice([245, 235, 180, 120, 70, 40, 28]) + rng.uniform(-8, 8, 3)


def repaint(sprite: Image, rng: Rng) -> Image:
    """Tints the light parts, so that a white car takes any colour and keeps its dark glass."""
    body = sprite[..., :3].astype(np.float32)
    lightness = np.clip((body.mean(2, keepdims=True) - 70) / 110, 0, 1)
    body *= 1 + lightness * (paint(rng) / 235 - 1)
    return np.dstack([body.clip(0, 255).astype(np.uint8), sprite[..., 3]])


def panel(body: Image, front: float, back: float, half_width: float, colour: Any, bow: float = 0) -> None:
    """Fills a part of the body, given in shares of its length and width; glass bows outward."""
    rows, columns = body.shape[:2]
    across = np.linspace(-1, 1, 7)
    edges = [
        np.stack([(at + bow * (across**2 - 0.5)) * columns, (0.5 + across * half_width) * rows], 1)
        for at in (front, back)
    ]
    outline = np.concatenate([edges[0], edges[1][::-1]]).round().astype(np.int32)
    cv2.fillPoly(body, [outline], np.clip(colour, 0, 255).tolist(), cv2.LINE_AA)


def draw_car(body: Image, colour: Any, glass: Any, rng: Rng) -> None:
    bonnet = rng.uniform(0.1, 0.27)
    roof = bonnet + rng.uniform(0.12, 0.2)
    rear, depth = (rng.uniform(0.7, 0.78), 0.13) if rng.random() < 0.5 else (rng.uniform(0.85, 0.9), 0.06)
    panel(body, roof - 0.05, rear + 0.03, rng.uniform(0.38, 0.47), glass)
    panel(body, roof - 0.05, rear + 0.03, rng.uniform(0.3, 0.37), colour * rng.uniform(0.95, 1.12))
    panel(body, bonnet, roof, 0.39, glass, bow=0.05)
    panel(body, rear, rear + depth, 0.34, glass, bow=-0.03)
    if rng.random() < 0.35:
        panel(body, roof + 0.04, roof + rng.uniform(0.12, 0.32), 0.25, glass * 0.7)


def draw_bus(body: Image, colour: Any, glass: Any, rng: Rng) -> None:
    panel(body, 0.005, 0.04, 0.45, glass, bow=0.01)
    panel(body, 0.06, 0.97, rng.uniform(0.36, 0.47), colour if rng.random() < 0.5 else paint(rng))
    for front in rng.uniform(0.1, 0.8, rng.integers(2, 6)):
        panel(body, front, front + rng.uniform(0.04, 0.2), rng.uniform(0.12, 0.36), paint(rng) * 0.5 + 110)


def draw_truck(body: Image, colour: Any, glass: Any, rng: Rng) -> None:
    metre = SPRITE_PX_PER_M / body.shape[1]
    cab = rng.uniform(1.4, 2) * metre
    load = paint(rng)
    panel(body, 0.15 * metre, 0.55 * metre, 0.42, glass, bow=0.02)
    panel(body, cab, 1, 0.5, glass * 0.6)
    panel(body, cab + 0.2 * metre, 1, 0.5, load)
    if rng.random() < 0.55:  # an open bed
        panel(body, cab + 0.3 * metre, 0.98, 0.42, load * rng.uniform(0.4, 0.8))
        for front in rng.uniform(cab + 0.1, 0.85, rng.integers(0, 6)):
            panel(body, front, front + rng.uniform(0.02, 0.12), rng.uniform(0.1, 0.4), paint(rng))


def draw_motorcycle(body: Image, colour: Any, glass: Any, rng: Rng) -> None:
    panel(body, 0.25, 0.75, 0.5, glass * 0.7)
    panel(body, 0.38, 0.52, 0.2, paint(rng))
    panel(body, 0.75, 0.97, 0.35, paint(rng))


def draw(kind: int, rng: Rng) -> Image:
    """A vehicle of random build and colour, facing left."""
    length_m, width_m = (
        (rng.uniform(3.7, 5.2), rng.uniform(1.75, 2.05)),
        (rng.uniform(9, 12.5), rng.uniform(2.4, 2.7)),
        (5 + 7 * (size := rng.random() ** 2), 1.85 + 0.8 * size**0.5),
        (rng.uniform(1.9, 2.4), rng.uniform(0.7, 0.95)),
    )[kind]
    rows, columns = round(width_m * SPRITE_PX_PER_M), round(length_m * SPRITE_PX_PER_M)
    colour = paint(rng)
    glass = rng.uniform(15, 65) * np.array([rng.uniform(1, 1.5), rng.uniform(1, 1.25), 1])
    body = np.full((rows, columns, 3), colour.clip(0, 255), np.uint8)
    (draw_car, draw_bus, draw_truck, draw_motorcycle)[kind](body, colour, glass, rng)
    across = np.linspace(-1, 1, rows)[:, None, None]
    curve = 1 - rng.uniform(0.1, 0.45) * across**4 + rng.uniform(-0.15, 0.15) * across
    glints = cv2.resize(rng.normal(0, rng.uniform(2, 10), (5, 9)), (columns, rows))[..., None]
    lit = (body * curve + glints).clip(0, 255).astype(np.uint8)
    return with_outline(lit, rng.uniform(3.5, 6) if kind == CAR else 3 if kind == MOTORCYCLE else 14)


def lay(picture: Image, sprite: Image, box: Box, shadow_px: tuple[float, float], darkness: float) -> None:
    """Blends the sprite into the box, over a shadow that reaches shadow_px from it."""
    reach = [side / 2 + abs(cast) + 2 for side, cast in zip(box.upright_size(), shadow_px, strict=True)]
    left, top = max(0, int(box.x - reach[0])), max(0, int(box.y - reach[1]))
    patch = picture[top : max(0, int(box.y + reach[1]) + 1), left : max(0, int(box.x + reach[0]) + 1)]
    if patch.size == 0:
        return
    columns, rows = max(2, round(box.length)), max(2, round(box.width))
    small = cv2.resize(sprite, (columns, rows), interpolation=cv2.INTER_AREA)
    middle = (columns - 1) / 2, (rows - 1) / 2
    place = cv2.getRotationMatrix2D(middle, -math.degrees(box.angle_rad), 1)
    place[:, 2] += box.x - 0.5 - left - middle[0], box.y - 0.5 - top - middle[1]
    size = patch.shape[1], patch.shape[0]
    body = cv2.warpAffine(small, place, size, borderMode=cv2.BORDER_REPLICATE)[..., :3]
    outline = small[..., 3].astype(np.float32) / 255
    alpha = shadow = cv2.warpAffine(outline, place, size)
    for _ in range(2):
        place[:, 2] += shadow_px[0] / 2, shadow_px[1] / 2
        shadow = np.maximum(shadow, cv2.warpAffine(outline, place, size))
    patch[:] = patch * ((1 - darkness * shadow) * (1 - alpha))[..., None] + body * alpha[..., None]

"""Draws overhead clips of a signalled junction, with their lanes and the true counts, for tiny_detector.py.

clip = make_clip(folder / "north.mp4", {"NBT": 6, "NBL": 2, "EBT": 4}, duration_s=60)
greenwise("count", clip.video, "--detector", make_detector(folder / "tiny.onnx"), "--lanes", clip.lanes)
"""

import json
import math
import random
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

SIDE, MARGIN, RATE_HZ = 256, 40, 5
LANE, STOP_LINE, START = 16, 36, 150  # in pixels; the last two from the centre
SPEED, ACCELERATION, SPACING = 24, 16, 26
GREEN_S, CLEARANCE_S, RUN_OUT_S = 6, 3, 5.5
HEADINGS = {"NB": -1j, "EB": 1, "SB": 1j, "WB": -1}  # places are complex numbers, with y down
CAR, TRUCK = (12, b"\xe0\x20\x20"), (16, b"\x20\x20\xe0")  # length and colour; both are 6 wide


def ffmpeg(*args, **options):
    beside = Path(__file__).resolve().parents[2] / ".deps/bin"
    program = shutil.which("ffmpeg", path=beside) or "ffmpeg"
    return subprocess.run([program, "-v", "error", "-y", *map(str, args)], check=True, **options)


class Canvas:
    def __init__(self, width, height, pixels=None):
        self.width, self.height = width, height
        self.pixels = bytearray(pixels or b"\x60" * (3 * width * height))

    def fill(self, left, top, width, height, colour):
        left, right = max(left, 0), min(left + width, self.width)
        for y in range(max(top, 0), min(top + height, self.height) if left < right else 0):
            self.pixels[3 * (y * self.width + left) : 3 * (y * self.width + right)] = colour * (right - left)

    def scatter(self, seed):
        """Patches of green and grey, for the drift correction to hold on to."""
        draw = random.Random(seed).randrange
        for _ in range(self.width * self.height // 150):
            grey = draw(40, 170)
            colour = bytes([grey, grey + draw(60), grey])
            self.fill(draw(self.width), draw(self.height), draw(4, 16), draw(4, 16), colour)

    def vehicle(self, centre, heading, kind=CAR):
        length, colour = kind
        for y in range(int(centre.imag) - 9, int(centre.imag) + 10):
            row = range(int(centre.real) - 9, int(centre.real) + 10)
            own = [(x, (complex(x + 0.5, y + 0.5) - centre) / heading) for x in row]
            inside = [x for x, at in own if -length / 2 <= at.real < length / 2 and -3 <= at.imag < 3]
            if inside:
                self.fill(inside[0], y, len(inside), 1, colour)

    def save(self, path):
        encode([self], path)
        return path


def encode(canvases, path, *options, rate_hz=RATE_HZ):
    size = f"{canvases[0].width}x{canvases[0].height}"
    codec = ["-c:v", "mpeg4", "-q:v", 2] if len(canvases) > 1 else []
    frames = b"".join(canvas.pixels for canvas in canvases)
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", rate_hz, "-i", "-"]
    ffmpeg(*source, *codec, *options, path, input=frames)


def write_lanes(path, outlines, width=SIDE, height=SIDE):
    """LabelMe's file for {label: points}. Two points make a rectangle."""
    shapes = [
        {"label": label, "points": points, "shape_type": "rectangle" if len(points) == 2 else "polygon"}
        for label, points in outlines.items()
    ]
    path.write_text(json.dumps({"shapes": shapes, "imageWidth": width, "imageHeight": height}))
    return path


def junction_outlines(exits=True):
    def strip(heading, first, last, left, right):
        corners = [complex(first, left), complex(last, left), complex(last, right), complex(first, right)]
        return [[SIDE / 2 + (at * heading).real, SIDE / 2 + (at * heading).imag] for at in corners]

    outlines, far = {}, SIDE / 2 - 4
    for name, heading in HEADINGS.items():
        for lane in (1, 2):
            outlines[f"{name} {lane}"] = strip(heading, -far, -STOP_LINE, LANE * (lane - 1), LANE * lane)
        if exits:
            outlines[f"{name} exit"] = strip(heading, STOP_LINE, far, 0, 2 * LANE)
    return outlines


@dataclass
class Vehicle:
    move: str  # such as NBL; left turns take lane 1, and the rest lane 2
    kind: tuple
    due_s: float
    past_line: float = STOP_LINE - START
    speed: float = SPEED

    def lane(self):
        return f"{self.move[:2]} {1 if self.move[2] == 'L' else 2}"

    def pose(self):
        """Its place from the centre, and its heading."""
        turn = {"L": -1, "T": 0, "R": 1}[self.move[2]]
        offset = LANE / 2 if turn < 0 else 1.5 * LANE
        place, heading = complex(self.past_line - STOP_LINE, offset), 1
        if turn and self.past_line > 0:
            radius = STOP_LINE - turn * offset
            angle = min(self.past_line / radius, math.pi / 2)
            heading = complex(math.cos(angle), turn * math.sin(angle))
            corner = complex(-STOP_LINE, turn * STOP_LINE)
            place = corner + heading * complex(self.past_line - angle * radius, -turn * radius)
        return place * HEADINGS[self.move[:2]], heading * HEADINGS[self.move[:2]]


@dataclass
class Clip:
    video: Path
    lanes: Path
    movements: Counter = field(default_factory=Counter)  # vehicles that crossed the line, by move
    trucks: int = 0  # among them
    present: Counter = field(default_factory=Counter)  # means, by entry lane
    queue: Counter = field(default_factory=Counter)


def advance(lane, green, time_s, clip):
    limit = math.inf
    for vehicle in lane:
        if vehicle.due_s > time_s or limit < vehicle.past_line:
            break
        if not green and vehicle.past_line <= -8:
            limit = min(limit, -8)
        vehicle.speed = min(SPEED, vehicle.speed + ACCELERATION / RATE_HZ)
        braking = math.sqrt(4 * ACCELERATION * (limit - vehicle.past_line))
        reached = min(limit, vehicle.past_line + min(vehicle.speed, braking) / RATE_HZ)
        if vehicle.past_line < 0 <= reached:
            clip.movements[vehicle.move] += 1
            clip.trucks += vehicle.kind is TRUCK
        vehicle.speed, vehicle.past_line = (reached - vehicle.past_line) * RATE_HZ, reached
        limit = reached - SPACING
        if reached < 2 * START:
            yield vehicle


def make_clip(video, flows, duration_s=60, drift=1.0, seed=0, exits=True):
    """Writes `video` and its lanes file beside it, and returns them with the truth.

    `flows` are vehicles a minute by move, as in {"NBL": 2, "NBT": 6}. The approaches with traffic get green
    in turn, and about 36 vehicles a minute can pass in the busier lanes of them all. At a `drift` of 1, the
    camera wanders by more than a lane's width and turns by 5 degrees. Every turn is finished by the end.
    """
    clip = Clip(video, write_lanes(video.with_suffix(".json"), junction_outlines(exits)))
    draw, lanes = random.Random(seed), {}
    vehicles = [
        Vehicle(move, TRUCK if draw.random() < 0.15 else CAR, (i + draw.random()) * 60 / flow)
        for move, flow in flows.items()
        for i in range(round(flow * duration_s / 60))
    ]
    for vehicle in sorted(vehicles, key=lambda vehicle: vehicle.due_s):
        lanes.setdefault(vehicle.lane(), []).append(vehicle)
    served = [name for name in HEADINGS if any(lane.startswith(name) for lane in lanes)]

    side = SIDE + 2 * MARGIN
    ground = Canvas(side, side)
    ground.scatter(seed)
    ground.fill(0, side // 2 - 2 * LANE, side, 4 * LANE, b"\x58\x58\x58")
    ground.fill(side // 2 - 2 * LANE, 0, 4 * LANE, side, b"\x58\x58\x58")
    frames, frame_count = [], round(duration_s * RATE_HZ)
    for time_s in (i / RATE_HZ for i in range(frame_count)):
        frames.append(Canvas(side, side, ground.pixels))
        stage, stage_s = divmod(time_s, GREEN_S + CLEARANCE_S)
        is_open = stage_s < GREEN_S and time_s < duration_s - RUN_OUT_S
        for name, lane in lanes.items():
            green = is_open and name[:2] == served[int(stage) % len(served)]
            for vehicle in advance(lane, green, time_s, clip):
                place, heading = vehicle.pose()
                frames[-1].vehicle(place + complex(side, side) / 2, heading, vehicle.kind)
                if STOP_LINE + 4 - SIDE / 2 < vehicle.past_line < 0:
                    clip.present[name] += 1 / frame_count
                    clip.queue[name] += (vehicle.speed < 5) / frame_count
    x, y = f"{MARGIN}+{20 * drift}*sin(t/7)", f"{MARGIN}-{14 * drift}*sin(t/4)"
    camera = f"rotate={0.09 * drift}*sin(t/11),crop={SIDE}:{SIDE}:{x}:{y}"
    encode(frames, video, "-vf", camera, "-movflags", "+faststart")
    return clip

"""Trains YOLO11n from random weights on one drone frame and generated scenes, and exports it to ONNX.

The network, the loss and the export are Ultralytics'. The loop is plain so that a processor core is enough:
small scenes, bfloat16, and Muon for the convolutions. The last step's weights are the result; nothing is
chosen by a score.
"""

import argparse
import copy
import math
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import offline
import torch
from scenes import SCENE_PX, Scenes
from sprites import CLASSES, Box

GRID = 3  # a batch is GRID x GRID scenes
MUON_RATE, ADAM_RATE, WEIGHT_DECAY = 0.012, 0.003, 0.02
WARM_UP_STEPS, SAVE_EVERY_STEPS = 50, 500


def target(box: Box, oriented: bool) -> list[float]:
    """The box as Ultralytics' loss takes it, in pixels."""
    if oriented:
        return [box.x, box.y, box.length, box.width, (box.angle_rad + math.pi / 4) % math.pi - math.pi / 4]
    half = np.array(box.upright_size()) / 2
    low, high = np.clip([(box.x, box.y) - half, (box.x, box.y) + half], 0, SCENE_PX)
    return [*(low + high) / 2, *(high - low)]


def next_batch(scenes: Scenes, oriented: bool, as_mosaic: bool) -> tuple[Any, dict[str, Any]]:
    """A mosaic is one large picture, which shows the attention and pooling layers their size in use."""
    pictures, rows = [], []
    for i in range(GRID * GRID):
        picture, boxes = scenes.next()
        pictures.append(picture[..., ::-1])
        rows += [[i, box.kind, *target(box, oriented)] for box in boxes]
    pixels, labels = np.stack(pictures), torch.tensor(rows, dtype=torch.float32)
    if as_mosaic:
        pixels = np.vstack([np.hstack(row) for row in np.split(pixels, GRID)])[None]
        labels[:, 2] += labels[:, 0] % GRID * SCENE_PX
        labels[:, 3] += labels[:, 0] // GRID * SCENE_PX
        labels[:, 0] = 0
    labels[:, 2:6] /= pixels.shape[1]
    batch = {"batch_idx": labels[:, 0], "cls": labels[:, 1:2], "bboxes": labels[:, 2:]}
    return torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255, batch


class Optimizer:
    """Muon for the full convolutions, which it sees as matrices, and Adam for the rest."""

    def __init__(self, model: Any) -> None:
        learnt = [p for p in model.parameters() if p.requires_grad]
        self.kernels = [p for p in learnt if p.ndim == 4 and min(p.shape[:2]) >= 8]
        self.matrices = [self.as_matrix(p.data) for p in self.kernels]
        rest = [p for p in learnt if not any(p is kernel for kernel in self.kernels)]
        self.muon = torch.optim.Muon(self.matrices, weight_decay=WEIGHT_DECAY, momentum=0.9, ns_steps=4)
        self.adam = torch.optim.Adam(rest, betas=(0.9, 0.99), fused=True)

    @staticmethod
    def as_matrix(kernel: Any) -> Any:
        """A view of a channels-last kernel."""
        return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)

    def step(self, rate_share: float) -> None:
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            matrix.grad = None if kernel.grad is None else self.as_matrix(kernel.grad)
        for optimizer, rate in ((self.muon, MUON_RATE), (self.adam, ADAM_RATE)):
            optimizer.param_groups[0]["lr"] = rate * rate_share
            optimizer.step()


def save(model: Any, path: Path) -> None:
    kept = copy.deepcopy(model).to(memory_format=torch.contiguous_format)
    torch.save({"model": kept, "train_args": {"task": model.task, "imgsz": 640}}, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def train(args: argparse.Namespace) -> None:
    ultralytics = offline.ultralytics()
    torch.manual_seed(args.seed)
    oriented = args.task == "obb"
    tasks = ultralytics.nn.tasks
    network, layout = (
        (tasks.OBBModel, "yolo11n-obb.yaml") if oriented else (tasks.DetectionModel, "yolo11n.yaml")
    )
    model = network(layout, nc=len(CLASSES), verbose=False)
    if args.start_from:
        model.load(ultralytics.YOLO(args.start_from).model, verbose=False)
    model.names, model.task, model.args = dict(enumerate(CLASSES)), args.task, ultralytics.cfg.get_cfg()
    model.to(memory_format=torch.channels_last).train()
    criterion, optimizer, scenes = (
        model.init_criterion(),
        Optimizer(model),
        Scenes(args.frame, args.seed, args.groups),
    )
    recent = []
    for step in range(1, args.steps + 1):
        pixels, batch = next_batch(scenes, oriented, as_mosaic=step % 3 == 0)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = model(pixels)
        outputs = {k: [f.float() for f in v] if k == "feats" else v.float() for k, v in outputs.items()}
        losses = criterion(outputs, batch)[0] / len(pixels)
        model.zero_grad()
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 10)
        optimizer.step(args.rate_share * min(step / WARM_UP_STEPS, 1.01 - step / args.steps))
        recent.append(losses.detach())
        if step % 100 == 0:
            mean = torch.stack(recent[-100:]).mean(0).numpy().round(3)
            print(f"step {step}: {time.process_time():.0f} CPU s, losses {mean}", flush=True)
        if step % SAVE_EVERY_STEPS == 0 or step == args.steps:
            save(model, args.weights)


def export(weights: Path) -> None:
    """Writes NAME.onnx at 640 pixels, NAME-1024.onnx and NAME-dynamic.onnx."""
    for suffix, options in (("-dynamic", {"dynamic": True}), ("-1024", {"imgsz": 1024}), ("", {})):
        written = Path(offline.ultralytics().YOLO(weights).export(format="onnx", **options))
        written.replace(weights.with_name(f"{weights.stem}{suffix}.onnx"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frame", type=Path, help="a drone frame, with its .oriented.txt beside it")
    parser.add_argument("weights", type=Path, help="the .pt file to write; the ONNX files go beside it")
    parser.add_argument("--task", choices=("obb", "detect"), default="obb")
    parser.add_argument("--steps", type=int, default=5000, help="0 only exports")
    parser.add_argument("--start-from", type=Path, help="weights that this script wrote")
    parser.add_argument("--groups", type=int, default=5, help="the most groups of vehicles added to a scene")
    parser.add_argument("--rate-share", type=float, default=1)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    offline.ultralytics()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    if args.steps:
        train(args)
    export(args.weights)


if __name__ == "__main__":
    main()

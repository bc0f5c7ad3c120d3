"""Ultralytics with its downloads, installs and telemetry off. Import it from here."""

import os
from pathlib import Path
from typing import Any


def ultralytics() -> Any:
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0")
    import ultralytics.cfg
    import ultralytics.nn.tasks

    return ultralytics


def onnx_model(path: Path, threads: int) -> Any:
    """Ultralytics has no setting for ONNX Runtime's threads, so its sessions are given one here."""
    package = ultralytics()
    import cv2
    import onnxruntime
    import torch

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.capi.onnxruntime_inference_collection.InferenceSession
    onnxruntime.InferenceSession = lambda model, *_, providers, **__: session(model, options, providers)
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    return package.YOLO(path)

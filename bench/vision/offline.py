"""Ultralytics with its downloads, installs and telemetry off. Import it from here."""

import os
from typing import Any


def ultralytics() -> Any:
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0")
    import ultralytics.cfg
    import ultralytics.nn.tasks

    return ultralytics

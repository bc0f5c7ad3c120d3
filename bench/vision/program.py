"""Runs `greenwise count`, or any command, and measures it. GREENWISE names the program."""

import csv
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Run:
    summary: dict[str, Any]  # the JSON that the command printed
    wall_s: float
    cpu_s: float
    peak_mb: float
    detections: list[dict[str, str]]


def measure(command: Sequence[Any], detections: Path | None = None) -> Run:
    start_s = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - start_s
    if status:
        raise SystemExit(f"{command[0]} failed")
    rows = list(csv.DictReader(detections.read_text().splitlines())) if detections else []
    return Run(json.loads(printed), wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, rows)


def count(source: Path, detector: Path, lanes: Path | None = None, threads: int = 1, **settings: Any) -> Run:
    """The settings are those of a config file's "count" section."""
    with tempfile.TemporaryDirectory() as folder:
        config, out = Path(folder, "config.json"), Path(folder, "out")
        config.write_text(json.dumps({"count": settings}))
        command = [os.environ.get("GREENWISE", "build/greenwise"), "count", source, "--detector", detector]
        command += ["--json", "--out", out, "--config", config, "--threads", str(threads)]
        command += ["--lanes", lanes] if lanes else []
        return measure(command, out / "detections.csv" if settings.get("write_detections") else None)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|---" * len(names) + "|")

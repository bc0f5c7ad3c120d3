"""The files that the manual's examples take for the reader's own."""

import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "cli"))

import sheets  # noqa: E402
from footage import make_clip  # noqa: E402
from tiny_detector import make_detector  # noqa: E402


def counts(path):
    write = sheets.write_xlsx if path.suffix == ".xlsx" else sheets.write_csv
    return write(path, sheets.miovision_blocks(sheets.Count(random.Random(0))))


def junction(path):
    sheet = counts(path.with_name("its-counts.csv"))
    subprocess.run([os.environ["GREENWISE"], "import", sheet, "--out", path], check=True, capture_output=True)


def video(path):
    clip = make_clip(path, {"NBT": 6, "NBL": 3, "EBT": 6}, drift=0)
    shutil.copy(clip.lanes, path.with_name("lanes.json"))


def town(path):
    shutil.copytree(TESTS / "fixtures/sumo", path.parent, dirs_exist_ok=True)


MAKERS = {
    r"counts\.(?:csv|xlsx)": counts,
    r"(?<=check )junction|(?<=compare )junction": junction,
    r"\w+\.mp4": video,
    r"[\w-]+\.onnx": make_detector,
    r"town\.sumocfg": town,
}


def make_inputs(code, folder):
    """Those that this code names and does not write, if they are not there yet."""
    for pattern, make in MAKERS.items():
        for name in re.findall(rf"(?<![\w/-])(?:{pattern})(?![\w/-])", code):
            if not (folder / name).exists() and f"--out {name}" not in code:
                make(folder / name)

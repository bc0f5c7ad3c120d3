"""Where cells are kept: a folder each, named for its command, its config and the contents of its inputs.

The program is no part of that name, so a rebuild keeps every cell.
"""

import fcntl
import hashlib
import json
import shutil
import subprocess
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import IO

from .cells import MODEL, Cell, Json, Model, Refusal, model_files
from .files import write_whole

VERSION = 1
RESULT_FILE = "result.json"
MODEL_FOLDER = "model"


@dataclass(frozen=True)
class Result:
    output: Json  # what the command printed
    cpu_s: float
    cpu_complete: bool  # false if an attempt was killed before its time could be recorded
    processor: str


@cache
def file_fingerprint(path: Path, _stamp: tuple[int, int]) -> str:
    """The stamp changes with the file, so that it is read again."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def model_fingerprint(folder: Path) -> dict[str, str]:
    statuses = {path: path.stat() for path in model_files(folder)}
    return {path.name: file_fingerprint(path, (s.st_ino, s.st_ctime_ns)) for path, s in statuses.items()}


@cache
def scenario_fingerprint(program: Path, scenario: str) -> str:
    if scenario.startswith("grid:"):
        return ""  # the command and config say all there is to it
    check = subprocess.run([program, "check", scenario, "--json"], capture_output=True, text=True)
    if check.returncode != 0:
        raise Refusal(check.stderr.strip())
    return str(json.loads(check.stdout)["scenario_fingerprint"])


def try_lock(folder: Path) -> IO[str] | None:
    """Held until every process that has the file has closed it or ended. None if another holds it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = folder.with_suffix(".lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    return lock


def is_done(folder: Path) -> bool:
    return (folder / RESULT_FILE).is_file()


def store(folder: Path, result: Result) -> None:
    write_whole(folder / RESULT_FILE, json.dumps(asdict(result)))


def remove(folder: Path) -> None:
    lock = try_lock(folder)
    if not lock:
        raise Refusal(f"{folder}: it is running; stop that first")
    with lock:
        (folder / RESULT_FILE).unlink(missing_ok=True)
        shutil.rmtree(folder)


@dataclass(frozen=True)
class Cache:
    root: Path
    program: Path

    def model_folder(self, model: Model) -> Path | None:
        """None if it has not been trained."""
        if isinstance(model.source, Path):
            folder = model.source / model.part
            return folder if (folder / "greenwise.json").is_file() else None
        trained = self.folder(model.source)
        return trained / MODEL_FOLDER / model.part if trained and is_done(trained) else None

    def folder(self, cell: Cell) -> Path | None:
        """None until the cell's model exists. Cells that differ only in their names share a folder."""
        model = self.model_folder(cell.model) if cell.model else None
        if cell.model and not (model and model.is_dir()):
            return None
        scenarios = [scenario_fingerprint(self.program, scenario) for scenario in cell.scenarios]
        identity = [VERSION, cell.words(MODEL), cell.config, scenarios, model and model_fingerprint(model)]
        key = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:20]
        return self.root / f"{cell.command[0]}-{key}"

    def result(self, cell: Cell) -> Result | None:
        folder = self.folder(cell)
        if not folder or not is_done(folder):
            return None
        return Result(**json.loads((folder / RESULT_FILE).read_text()))

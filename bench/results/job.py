"""One attempt at a cell: its process, its CPU time and what it leaves in the cell's folder."""

import json
import os
import platform
import re
import subprocess
from pathlib import Path
from typing import IO

from .cache import MODEL_FOLDER, Cache, Result, store
from .cells import Cell
from .files import write_whole

CONFIG_FILE, OUTPUT_FILE, LOG_FILE, ATTEMPTS_FILE = "config.json", "output.json", "log.txt", "attempts.json"


def processor() -> str:
    named = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return named[1] if named else platform.machine()


def command_line(cell: Cell, folder: Path, cache: Cache, threads: int) -> list[str]:
    model = cache.model_folder(cell.model) if cell.model else None
    words = [str(cache.program), *cell.words(str(model)), "--config", str(folder / CONFIG_FILE)]
    training = ["--out", str(folder / MODEL_FOLDER), "--resume"] if cell.trains else []
    return [*words, *training, "--threads", str(threads), "--json"]


class Job:
    def __init__(self, cell: Cell, folder: Path, lock: IO[str], cache: Cache, threads: int) -> None:
        """Starts the process. It shares the lock, so the cell stays locked if it outlives this one."""
        self.cell, self.folder, self.lock, self.cache = cell, folder, lock, cache
        folder.mkdir(exist_ok=True)
        (folder / CONFIG_FILE).write_text(cell.config)
        # Training goes on from its last attempt, so their times add up. One is null until it is known.
        resumed = cell.trains and (folder / ATTEMPTS_FILE).is_file()
        self.earlier_s: list[float | None] = (
            json.loads((folder / ATTEMPTS_FILE).read_text()) if resumed else []
        )
        self.record_time(None)
        with (folder / OUTPUT_FILE).open("w") as output, (folder / LOG_FILE).open("w") as log:
            self.process = subprocess.Popen(
                command_line(cell, folder, cache, threads),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=log,
                pass_fds=[lock.fileno()],
            )

    def record_time(self, cpu_s: float | None) -> None:
        write_whole(self.folder / ATTEMPTS_FILE, json.dumps([*self.earlier_s, cpu_s]))

    def finish(self) -> str | None:
        """Waits for the process and keeps its result. Returns what went wrong, if anything did."""
        _, status, usage = os.wait4(self.process.pid, 0)
        self.process.returncode = os.waitstatus_to_exitcode(status)
        self.cpu_s = usage.ru_utime + usage.ru_stime
        with self.lock:
            self.record_time(self.cpu_s)
            if self.process.returncode != 0:
                last_words = (self.folder / LOG_FILE).read_text(errors="replace").splitlines()[-1:]
                return ": ".join([f"status {self.process.returncode}", *last_words])
            if self.cache.folder(self.cell) != self.folder:
                return "its model changed while it ran"
            output = json.loads((self.folder / OUTPUT_FILE).read_text())
            total_s = self.cpu_s + sum(filter(None, self.earlier_s))
            store(self.folder, Result(output, total_s, None not in self.earlier_s, processor()))
        return None

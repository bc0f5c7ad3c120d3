"""What a case needs from the machine: the build, the peers, a scratch folder, and a way to time a process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .case import Failed, Sample, Unavailable

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TIMEOUT_S = 1800


@dataclass(frozen=True)
class Finished:
    wall_s: float
    peak_mib: float
    output: str

    def json(self) -> Any:
        return json.loads(self.output)

    def sample(self) -> Sample:
        """Of the whole process."""
        return Sample(self.wall_s, self.peak_mib)

    def reported(self) -> Sample:
        """Of the part that it timed itself: its last line is JSON with `time_s`, and maybe `outcome`."""
        report = json.loads(self.output.splitlines()[-1])
        return Sample(report["time_s"], self.peak_mib, report.get("outcome"))


@dataclass
class Bench:
    build: Path
    scratch: Path  # shared by the cases, and removed at the end
    peer_pythons: Sequence[str] = ()
    found_pythons: dict[tuple[str, ...], str | None] = field(default_factory=dict)

    @property
    def program(self) -> Path:
        return self.build / "greenwise"

    @property
    def data(self) -> Path:
        if not os.environ.get("GREENWISE_DATA"):
            raise Unavailable("GREENWISE_DATA is not set")
        return Path(os.environ["GREENWISE_DATA"]).resolve()

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def config(self, sections: Mapping[str, Any]) -> Path:
        path = self.new_folder() / "config.json"
        path.write_text(json.dumps(sections))
        return path

    def built(self, name: str) -> Path:
        """The program of bench/NAME.c."""
        if not (self.build / name).is_file():
            raise Unavailable(f"{name} is not built")
        return self.build / name

    def peer_program(self, name: str) -> str:
        path = shutil.which(name)
        if not path:
            raise Unavailable(f"{name} is not installed")
        return path

    def python_with(self, *modules: str) -> str:
        """The first Python that has all these modules."""
        if modules not in self.found_pythons:
            probe = "import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
            self.found_pythons[modules] = next(
                (
                    python
                    for python in (*self.peer_pythons, sys.executable)
                    if subprocess.run([python, "-c", probe, *modules], check=False).returncode == 0
                ),
                None,
            )
        python = self.found_pythons[modules]
        if not python:
            raise Unavailable(f"{' with '.join(modules)} is not installed")
        return python

    def measure(
        self, *command: object, cores: int | None = None, environment: Mapping[str, str] | None = None
    ) -> Finished:
        """Runs a command to its end, pinned to that many cores if `cores` is given."""
        allowed = sorted(os.sched_getaffinity(0))[:cores]
        with tempfile.TemporaryFile("w+") as usage:
            done = subprocess.run(
                [sys.executable, "-IS", HERE / "launcher.py", str(usage.fileno()), *map(str, command)],
                capture_output=True,
                text=True,
                timeout=TIMEOUT_S,
                check=False,
                env={**os.environ, **(environment or {})},
                pass_fds=[usage.fileno()],
                preexec_fn=lambda: os.sched_setaffinity(0, allowed),
            )
            if done.returncode != 0:
                last_line = done.stderr.strip().rpartition("\n")[2]
                raise Failed(f"{command[0]} ended with status {done.returncode}: {last_line}")
            usage.seek(0)
            wall_s, peak_mib = map(float, usage.read().split())
        return Finished(wall_s, peak_mib, done.stdout)

    def greenwise(self, *arguments: object, cores: int | None = None) -> Finished:
        return self.measure(self.program, *arguments, cores=cores)

    def worker(
        self, script: str, *arguments: object, needs: Sequence[str] = (), cores: int | None = None
    ) -> Sample:
        """Runs workers/SCRIPT under a Python that has what it needs, or else with greenwise's package."""
        python = self.python_with(*needs) if needs else sys.executable
        environment = {} if needs else {"PYTHONPATH": str(self.build / "python")}
        script_path = HERE / "workers" / script
        return self.measure(python, script_path, *arguments, cores=cores, environment=environment).reported()

"""A server to measure, on a port and an audit folder of its own."""

import gzip
import json
import os
import signal
import subprocess
import urllib.request
from pathlib import Path
from typing import Any


class Server:
    def __init__(self, program: Path, scenario: str, controller: str, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.audit = folder / "audit"
        # Ten minutes at full speed would otherwise log tens of gigabytes.
        config = folder / "config.json"
        config.write_text(json.dumps({"serve": {"keep_files": 8}}))
        options = [
            "--controller",
            controller,
            "--port",
            "0",
            "--out",
            self.audit,
            "--config",
            config,
            "--json",
        ]
        unset = ("OMP_WAIT_POLICY", "GREENWISE_TOKEN")
        self.process = subprocess.Popen(
            [str(word) for word in [program, "serve", scenario, *options]],
            stdout=subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if name not in unset},
        )
        assert self.process.stdout
        self.url: str = json.loads(self.process.stdout.readline())["url"]
        self.port = int(self.url.rpartition(":")[2])

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGTERM)

    def stop(self, how: signal.Signals) -> None:
        self.process.send_signal(how)
        self.process.communicate()

    def get(self, path: str) -> str:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url + path) as response:
            return str(response.read().decode())

    def junctions(self) -> list[dict[str, Any]]:
        return list(json.loads(self.get("/v1/junctions"))["junctions"])

    def total(self, metric: str) -> float:
        lines = self.get("/metrics").splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(f"greenwise_{metric}"))

    def decided_all(self) -> bool:
        return self.total("decisions_total") == self.total("posts_total") and not self.total(
            "fallbacks_total"
        )

    def cpu_s(self) -> float:
        """But for compressing the log, which answers do not wait for."""
        return self._cpu_s(compressing=False)

    def compressing_s(self) -> float:
        return self._cpu_s(compressing=True)

    def _cpu_s(self, *, compressing: bool) -> float:
        ticks = 0
        for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
            name, _, rest = (thread / "stat").read_text().rpartition(")")
            if name.endswith("compressor") == compressing:
                ticks += sum(map(int, rest.split()[11:13]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def memory_mb(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def logged_ids(self) -> set[int]:
        """Of the whole lines in its audit log."""
        texts = [file.read_bytes() for file in self.audit.glob("*.jsonl")]
        texts += [gzip.decompress(file.read_bytes()) for file in self.audit.glob("*.jsonl.gz")]
        return {json.loads(line)["id"] for text in texts for line in text.split(b"\n")[:-1]}

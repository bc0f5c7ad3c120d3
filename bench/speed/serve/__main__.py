"""Prints the table of docs/serving.md. Run it on a quiet machine: it shares the cores with the server."""

import argparse
import contextlib
import gzip
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from .load import Result, Street
from .server import Server

CITY = "grid:10x20"
AT_ONCE = 128

Start = Callable[[str, str], Server]


def row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def check_all_decided(server: Server) -> None:
    if not server.decided_all():
        sys.exit("some posts were not decided by the controller, so the figures would flatter it")


def cpu_us(result: Result) -> float:
    return 1e6 * result.cpu_s / len(result.ids)


def language_model(start: Start, seconds: float) -> None:
    with start(CITY, "dglight") as server:
        street = Street(server)
        bursts = [street.burst().wall_s for _ in range(3)]
        spread = street.spread(5, 3 * seconds)
        check_all_decided(server)
    row(
        "`dglight`, 200 junctions every 5 s, evenly spread",
        f"median {spread.percentile_ms(50):.1f} ms, 99th percentile {spread.percentile_ms(99):.1f} ms, "
        f"over {len(spread.ids):,} posts; {cpu_us(spread) / 1000:.1f} ms of CPU each",
    )
    row("`dglight`, a burst of 200", f"{max(bursts):.2f} s, the slowest of the first three")


def critic(start: Start, seconds: float) -> None:
    with start(CITY, "critic") as server:
        result = Street(server).flat_out(seconds, AT_ONCE)
        check_all_decided(server)
        batch = server.total("posts_total") / server.total("batches_total")
    row(
        f"`critic`, 200 junctions, {AT_ONCE} requests at a time",
        f"{len(result.ids) / result.wall_s:,.0f} requests a second, "
        f"99th percentile {result.percentile_ms(99):.1f} ms; "
        f"{cpu_us(result):.0f} µs of CPU each, in batches of {batch:.0f}",
    )


def sizes(start: Start, seconds: float) -> None:
    costs = []
    for side in (4, 16, 64):
        with start(f"grid:{side}x{side}", "critic") as server:
            costs.append(f"{cpu_us(Street(server).flat_out(seconds / 2, 16)):.0f} µs with {side * side:,}")
    row("`critic`, CPU for a request by the network's signals, 16 at a time", ", ".join(costs))


def crash(start: Start, seconds: float) -> None:
    result = Result()
    with start(CITY, "critic") as server:
        street = Street(server)
        threading.Timer(min(seconds, 1), server.process.send_signal, [signal.SIGKILL]).start()
        with contextlib.suppress(ConnectionError):
            street.flat_out(60, AT_ONCE, result)
    lost = set(result.ids) - server.logged_ids()
    row("`critic`, `kill -9` under full load", f"{len(lost)} of {len(result.ids):,} answered decisions lost")


def log_size(start: Start, seconds: float) -> None:
    with start(CITY, "critic") as server:
        street, packed = Street(server), server.audit / "audit-000001.jsonl.gz"
        while not (server.audit / "audit-000002.jsonl").exists():
            street.flat_out(min(seconds, 0.2), AT_ONCE)
        while not packed.exists():
            time.sleep(0.1)
        compressing_s = server.compressing_s() / len(list(server.audit.glob("*.gz")))
    text = gzip.decompress(packed.read_bytes())
    lines = text.count(b"\n")
    row(
        "`critic`, a line of the audit log",
        f"{len(text) / lines:,.0f} bytes, and {packed.stat().st_size / lines:.0f} once compressed, "
        f"which takes {1e6 * compressing_s / lines:.0f} µs more of CPU",
    )


def memory(start: Start, seconds: float) -> None:
    for controller in ("critic", "dglight"):
        with start(CITY, controller) as server:
            street = Street(server)
            street.burst()
            samples, posts = [], 0
            for _ in range(10):
                posts += len(street.flat_out(seconds / 10, AT_ONCE).ids)
                samples.append(server.memory_mb())
        row(
            f"`{controller}`, resident memory over {seconds:g} s flat out ({posts:,} posts)",
            f"{samples[0]:.1f} MB after a tenth, {samples[4]:.1f} MB halfway, "
            f"{samples[-1]:.1f} MB at the end",
        )


def main() -> None:
    parts = {part.__name__: part for part in (language_model, critic, sizes, log_size, crash, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/greenwise"))
    parser.add_argument("--seconds", type=float, default=10, help="of a load (10)")
    parser.add_argument(
        "--memory-seconds", type=float, default=10, help="of each load that memory is watched under"
    )
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    print("| Load | Result |\n|---|---|")
    for name in args.only or parts:
        # Beside the program, since /tmp may be in memory, where a write costs nothing.
        with tempfile.TemporaryDirectory(dir=args.program.parent) as folder:

            def start(scenario: str, controller: str, folder: str = folder) -> Server:
                return Server(args.program, scenario, controller, Path(tempfile.mkdtemp(dir=folder)))

            parts[name](start, args.memory_seconds if name == "memory" else args.seconds)


if __name__ == "__main__":
    main()

"""Prints the tables of docs/speed.md. Run it on a quiet machine, with `make speed`."""

import argparse
import importlib
import pkgutil
import re
import sys
import tempfile
from pathlib import Path

from . import cases
from .bench import ROOT, Bench
from .result import HEADER, row, time_case


def parse_arguments(groups: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.speed", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(groups)}; all by default")
    parser.add_argument("--only", type=re.compile, default="", metavar="PATTERN", help="of the work's name")
    parser.add_argument("--quick", action="store_true", help="leave out the slow cases")
    parser.add_argument("--repeats", type=int, metavar="N", help="in place of each case's own number")
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="DIR")
    parser.add_argument(
        "--peer-python",
        action="append",
        default=[],
        metavar="PATH",
        help="a Python with peers; may be repeated",
    )
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    if not set(args.groups) <= set(groups):
        parser.error(f"the groups are {', '.join(groups)}")
    if args.repeats is not None and args.repeats < 1:
        parser.error("--repeats is 1 or more")
    if not (args.build / "greenwise").is_file():
        parser.error(f"{args.build} holds no greenwise; run make")
    return args


def main() -> None:
    groups = [module.name for module in pkgutil.iter_modules(cases.__path__)]
    args = parse_arguments(groups)
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.build.resolve(), Path(scratch), args.peer_python)
        for group in args.groups or groups:
            listed = importlib.import_module(f"{cases.__name__}.{group}").cases(bench)
            chosen = [
                case for case in listed if args.only.search(case.work) and not (args.quick and case.slow)
            ]
            if chosen:
                print(f"\n### {group}\n\n{HEADER}")
            for case in chosen:
                result = time_case(case, args.repeats, not args.no_peers)
                print(row(result), flush=True)
                failures += result.failed
    sys.exit(f"{failures} cases failed" if failures else 0)


if __name__ == "__main__":
    main()

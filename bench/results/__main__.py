"""Trains the shipped models, or rebuilds the results page, running only the cells that are not cached."""

import argparse
import os
import signal
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from .cache import Cache, remove
from .cells import Cell, Refusal, in_running_order
from .evidence import Evidence
from .files import write_whole
from .page import render
from .recipes import Recipes
from .runner import Runner, say
from .shipping import SHIPPED, ship

ROOT = Path(__file__).resolve().parents[2]
INTERRUPTED = 130


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def full_path(text: str) -> Path:
    return Path(text).absolute()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.results", description=__doc__)
    add = parser.add_argument
    add("goal", choices=("models", "page"))
    add("--jobs", type=count, default=len(os.sched_getaffinity(0)), help="cells at once (one per processor)")
    add("--threads", type=count, default=1, help="for each cell; results do not depend on it (1)")
    add("--only", action="append", metavar="PATTERN", help="the cells of these names, and what they need")
    add("--program", type=full_path, default=ROOT / "build/greenwise", help="(build/greenwise)")
    add("--cache", type=full_path, default=ROOT / "build/results", help="(build/results)")
    add("--models", type=full_path, default=ROOT / "models", help="the shipped models and recipes/ (models)")
    add("--page", type=full_path, default=ROOT / "docs/results.md", help="(docs/results.md)")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--render-only", action="store_true", help="run nothing, and use what is cached")
    instead("--list", action="store_true", help="print each cell's name, CPU seconds and folder")
    instead("--clear", action="append", metavar="PATTERN", help="remove the cells of these names")
    return parser.parse_args()


def matching(cells: list[Cell], patterns: list[str]) -> list[Cell]:
    for pattern in patterns:
        if not any(fnmatchcase(cell.name, pattern) for cell in cells):
            raise Refusal(f'no cell matches "{pattern}"; --list gives their names, and * stands for anything')
    return [cell for cell in cells if any(fnmatchcase(cell.name, pattern) for pattern in patterns)]


def print_cells(cache: Cache, cells: list[Cell]) -> None:
    for cell in cells:
        result = cache.result(cell)
        print(cell.name, f"{result.cpu_s:.1f}" if result else "not run", cache.folder(cell) or "-", sep="\t")


def clear(cache: Cache, cells: list[Cell]) -> None:
    folders = {folder for cell in cells if (folder := cache.folder(cell)) and folder.is_dir()}
    for folder in folders:
        remove(folder)
    say(f"removed {len(folders)} cells")


def cells_for(goal: str, evidence: Evidence) -> list[Cell]:
    if goal == "models":
        return in_running_order(evidence.recipes.cell(name, 0) for name in SHIPPED)
    render(evidence)
    return in_running_order(evidence.asked)


def main(options: argparse.Namespace) -> bool:
    cache, recipes = Cache(options.cache, options.program), Recipes(options.models / "recipes")
    cells = matching(cells_for(options.goal, Evidence(cache, recipes, options.models)), options.only or ["*"])
    if options.list:
        print_cells(cache, cells)
        return True
    if options.clear:
        clear(cache, matching(cells, options.clear))
        return True
    complete = options.render_only or Runner(cache, cells, options.jobs, options.threads).run()
    if options.goal == "models":
        ship(options.models, recipes, cache)
    else:
        write_whole(options.page, render(Evidence(cache, recipes, options.models)))
    return complete


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(0 if main(parse_options()) else 1)
    except (Refusal, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        say("interrupted; the same command goes on from here")
        sys.exit(INTERRUPTED)

"""`import` on invented counts."""

import random
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial

from ..bench import Bench
from ..case import Case, Sample

BOUNDS, TURNS = ("SB", "WB", "NB", "EB"), ("Right", "Thru", "Left")
CLASSES = ("Lights", "Single-Unit Trucks", "Articulated Trucks", "Buses", "Work Vans", "Bicycles")


def bins(days: int, minutes: int) -> Iterator[str]:
    for i in range(days * 1440 // minutes):
        yield str(datetime(2026, 1, 1) + timedelta(minutes=minutes * i))


def wide(days: int, rng: random.Random) -> Iterator[str]:
    """Quarter hours, in a block for each class."""
    rows = [",".join(str(rng.randrange(40)) for _ in range(12)) for _ in range(1000)]
    for name in CLASSES:
        yield f"{name}\nDirection,{',,,'.join(BOUNDS)}\nStart Time,{','.join(TURNS * 4)}\n"
        yield from (f"{time},{rng.choice(rows)}\n" for time in bins(days, 15))


def long(days: int, rng: random.Random) -> Iterator[str]:
    """A row for each minute and movement."""
    yield "dt_bin,Direction,Movement Type,Vehicle Classification,Number of Vehicles\n"
    minutes = [[f",{b},{t},Car,{rng.randrange(9)}\n" for b in BOUNDS for t in TURNS] for _ in range(1000)]
    yield from (time + time.join(rng.choice(minutes)) for time in bins(days, 1))


def imported(bench: Bench, layout: Callable[[int, random.Random], Iterator[str]], days: int) -> Sample:
    path = bench.scratch / f"{layout.__name__}-{days}.csv"
    if not path.exists():
        with path.open("w") as file:
            file.writelines(layout(days, random.Random(0)))
    return bench.greenwise("import", path, "--out", bench.new_folder()).sample()


def cases(bench: Bench) -> Iterator[Case]:
    for work, layout, days in (
        ("a day of quarter hours, 6 classes", wide, 1),
        ("a year of them", wide, 365),
        ("a month of minutes, 0.5 million rows", long, 30),
        ("a year of them, 6.3 million rows", long, 365),
    ):
        yield Case(f"`import`: {work}", "command", partial(imported, bench, layout, days), repeats=2)

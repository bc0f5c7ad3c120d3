"""Times `greenwise import` on a year of invented counts: python3 bench/counts.py [PROGRAM]"""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

BOUNDS, TURNS = ("SB", "WB", "NB", "EB"), ("Right", "Thru", "Left")
CLASSES = ("Lights", "Single-Unit Trucks", "Articulated Trucks", "Buses", "Work Vans", "Bicycles")


def year(minutes: int) -> Iterator[str]:
    for i in range(365 * 1440 // minutes):
        yield str(datetime(2026, 1, 1) + timedelta(minutes=minutes * i))


def wide(rng: random.Random) -> Iterator[str]:
    """Quarter hours, in a block for each class."""
    rows = [",".join(str(rng.randrange(40)) for _ in range(12)) for _ in range(1000)]
    for name in CLASSES:
        yield f"{name}\nDirection,{',,,'.join(BOUNDS)}\nStart Time,{','.join(TURNS * 4)}\n"
        yield from (f"{time},{rng.choice(rows)}\n" for time in year(15))


def long(rng: random.Random) -> Iterator[str]:
    """A row for each minute and movement."""
    yield "dt_bin,Direction,Movement Type,Vehicle Classification,Number of Vehicles\n"
    minutes = [[f",{b},{t},Car,{rng.randrange(9)}\n" for b in BOUNDS for t in TURNS] for _ in range(1000)]
    yield from (time + time.join(rng.choice(minutes)) for time in year(1))


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "build/greenwise"
    for layout in (wide, long):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "counts.csv")
            with path.open("w") as file:
                file.writelines(layout(random.Random(0)))
            child = subprocess.Popen([program, "import", path], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                sys.exit(1)
            print(
                f"{layout.__name__}: {path.stat().st_size / 1e6:.0f} MB in "
                f"{usage.ru_utime + usage.ru_stime:.2f} CPU s and {usage.ru_maxrss / 1e3:.0f} MB of memory"
            )


if __name__ == "__main__":
    main()

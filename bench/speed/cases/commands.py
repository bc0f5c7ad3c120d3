"""The commands that have no peer, each on a small input and a large one."""

from collections.abc import Iterator
from functools import partial

from ..bench import Bench
from ..case import Case, Sample


def whole(bench: Bench, *arguments: object) -> Sample:
    return bench.greenwise(*arguments).sample()


def cases(bench: Bench) -> Iterator[Case]:
    for grid in ("grid:2x2", "grid:20x20"):
        yield Case(f"`check {grid}`", "command", partial(whole, bench, "check", grid))

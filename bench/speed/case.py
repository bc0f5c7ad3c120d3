"""A piece of work, and what timing it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal


class Unavailable(Exception):
    """A peer or an input is not installed. The row says so, and the benchmark goes on."""


class Failed(Exception):
    """The work failed, or the two sides did not do the same work."""


@dataclass(frozen=True)
class Sample:
    time_s: float
    peak_mib: float
    outcome: float | None = None  # such as the mean trip time; if both sides give one, they must agree


Timer = Callable[[], Sample]


@dataclass(frozen=True)
class Case:
    work: str  # as the table shows it, with the size of the input
    interface: Literal["command", "C", "Python", "HTTP"]
    own: Timer
    peers: Mapping[str, Timer] = field(default_factory=dict)  # each peer or setting; the fastest is shown
    target: float | None = None  # how many times as fast as that peer
    memory_target: float | None = None  # the most memory, as a share of that peer's
    repeats: int = 3  # the sides take turns, and the best time of each counts
    tolerance: float = 1e-3  # between the outcomes, relative
    slow: bool = False  # it takes over 20 s in all, so --quick leaves it out

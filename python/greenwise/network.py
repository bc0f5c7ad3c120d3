"""A scenario's signals as its protocol sees them: all that a controller may know of the fixed network."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Lane(NamedTuple):
    """A lane that enters a signal. Its name says where traffic comes from and how it turns, as "NL" does."""

    name: str
    id: str  # in the scenario's files
    movements: tuple[int, ...]
    length_m: float
    speed_limit_mps: float
    upstream_signal: int  # the index of the nearest, or -1


class Movement(NamedTuple):
    """A way through the junction that has its own light, or a pedestrian crossing."""

    name: str
    exit_road: str | None
    lanes: tuple[int, ...]


class Phase(NamedTuple):
    """Movements that are green together. The yellow and all-red are those on leaving it."""

    name: str
    green: tuple[int, ...]  # movements
    lanes: tuple[int, ...]  # those that it serves, less any that every phase does
    light_phase: int  # in the junction's own plan
    min_green_s: float
    yellow_s: float
    all_red_s: float


@dataclass(frozen=True, repr=False)
class Signal:
    """A junction with two phases or more. Its parts refer to each other by index."""

    name: str
    index: int
    lanes: tuple[Lane, ...]
    movements: tuple[Movement, ...]
    phases: tuple[Phase, ...]
    x_m: float
    y_m: float

    @cached_property
    def phase_lanes(self) -> NDArray[np.float64]:
        """[phase, lane]: 1 where the phase serves the lane, else 0."""
        served = np.zeros((len(self.phases), len(self.lanes)))
        for row, phase in zip(served, self.phases):
            row[list(phase.lanes)] = 1
        served.flags.writeable = False
        return served

    def __repr__(self) -> str:
        phases = " ".join(phase.name for phase in self.phases)
        return f"<Signal {self.name}: {len(self.lanes)} lanes, phases {phases}>"


class Network:
    """The signals of a scenario. Arrays over all of them are padded to the most lanes and phases of any."""

    def __init__(self, described: tuple[Any, float]) -> None:
        self.step_s = described[1]
        self.signals = tuple(
            Signal(
                name,
                index,
                tuple(map(Lane._make, lanes)),
                tuple(map(Movement._make, movements)),
                tuple(map(Phase._make, phases)),
                x_m,
                y_m,
            )
            for index, (name, lanes, movements, phases, x_m, y_m) in enumerate(described[0])
        )
        self.max_lanes = max((len(signal.lanes) for signal in self.signals), default=0)
        self.max_phases = max((len(signal.phases) for signal in self.signals), default=0)

    @cached_property
    def phase_lanes(self) -> NDArray[np.float64]:
        """[signal, phase, lane]: 1 where the phase serves the lane, else 0."""
        served = np.zeros((len(self.signals), self.max_phases, self.max_lanes))
        for plane, signal in zip(served, self.signals):
            plane[: len(signal.phases), : len(signal.lanes)] = signal.phase_lanes
        served.flags.writeable = False
        return served

    def __repr__(self) -> str:
        return f"<Network of {len(self.signals)} signals>"

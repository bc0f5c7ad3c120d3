"""What a controller sees. It holds nothing that a detector or camera could not measure, and may be kept."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import numpy as np

from greenwise.network import Network, Signal

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The values of gw_signal_figure and gw_lane_figure.
ASKED, PHASE, GREEN_S, NEGLECTED_S, SIGNAL_FIGURES = range(5)
ARRIVAL_BINS = 8


class Figure:
    """One row of an observation's lane figures."""

    def __init__(self, index: int, meaning: str) -> None:
        self.index, self.__doc__ = index, meaning

    def __get__(self, seen: LaneFigures | None, owner: type) -> NDArray[np.float64]:
        return cast(Any, self) if seen is None else seen.lanes[..., self.index, :]


class LaneFigures:
    """Each figure is an array whose last axis is the lane."""

    lanes: NDArray[np.float64]  # [..., figure, lane]: the bins of `arrivals`, then those below in order

    queue = Figure(8, "Vehicles under 0.1 m/s.")
    moving = Figure(9, "All the other vehicles.")
    moving_near = Figure(10, "The moving vehicles within 167 m.")
    next_arrival_s = Figure(11, "The least of their times to the line; 0 if none is moving.")
    departed = Figure(12, "Vehicles that have left the lane since the start.")
    longest_wait_s = Figure(13, "The longest current stop.")
    exit_queue = Figure(14, "The queue on the road that the lane leads to.")
    exit_mean_queue = Figure(15, "The same per lane.")
    exit_room_m = Figure(16, "The room behind that queue.")
    upstream = Figure(17, "Vehicles at the junction upstream that are bound for the lane's road.")
    green = Figure(18, "1 if all the lane's movements may go, else 0.")

    @property
    def arrivals(self) -> NDArray[np.float64]:
        """[..., lane, bin]: moving vehicles by time to the line: 0-5 s, 5-10 s, ..., 35 s and more."""
        return self.lanes[..., :ARRIVAL_BINS, :].swapaxes(-1, -2)


class NetworkObservation(LaneFigures):
    """Every signal at one moment. Arrays are [signal] or [signal, lane]; `seen[s]` is one signal's part.

    `is_first` says that a new run has begun, with this `seed` and perhaps another `network`.
    """

    def __init__(self, network: Network, scene: tuple[bool, int, float, bytearray]) -> None:
        self.network = network
        self.is_first, self.seed, self.time_s, figures = scene
        rows = np.frombuffer(figures).reshape(len(network.signals), -1)
        self.lanes = rows[:, SIGNAL_FIGURES:].reshape(len(rows), -1, network.max_lanes)
        self.asked: NDArray[np.bool_] = rows[:, ASKED].astype(np.bool_)
        self.phase: NDArray[np.int64] = rows[:, PHASE].astype(np.int64)
        self.green_s: NDArray[np.float64] = rows[:, GREEN_S]
        self.neglected_s: NDArray[np.float64] = rows[:, NEGLECTED_S]

    def __len__(self) -> int:
        return len(self.network.signals)

    def __getitem__(self, signal: int) -> Observation:
        return Observation(self, self.network.signals[signal])

    def __repr__(self) -> str:
        return f"<NetworkObservation at {self.time_s:g} s: {self.asked.sum()} of {len(self.asked)} asked>"


class Observation(LaneFigures):
    """One signal at one moment. Arrays are in the order of `signal.lanes`; `whole` has the other signals."""

    def __init__(self, whole: NetworkObservation, signal: Signal) -> None:
        self.whole, self.signal, self.time_s = whole, signal, whole.time_s
        self.lanes = whole.lanes[signal.index, :, : len(signal.lanes)]

    @property
    def phase(self) -> int:
        """The index of the phase that is green, or next if a change is under way."""
        return int(self.whole.phase[self.signal.index])

    @property
    def green_s(self) -> float:
        """How long it has been green."""
        return float(self.whole.green_s[self.signal.index])

    @property
    def neglected_s(self) -> float:
        """The longest that a vehicle has stood at one of the signal's reds."""
        return float(self.whole.neglected_s[self.signal.index])

    def __repr__(self) -> str:
        return (
            f"<Observation of {self.signal.name} at {self.time_s:g} s: {self.signal.phases[self.phase].name}"
            f" green for {self.green_s:g} s, {self.queue.sum():g} queued>"
        )

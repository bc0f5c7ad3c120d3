"""greenwise's controllers on traffic that it does not simulate."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from greenwise import _core
from greenwise._options import Path, ScenarioOptions, spell
from greenwise.errors import UsageError
from greenwise.functions import AnyController, name_of, spell_controller
from greenwise.network import Network
from greenwise.observation import ARRIVAL_BINS, Figure, LaneFigures, NetworkObservation

if TYPE_CHECKING:
    from typing_extensions import Unpack

REPORTED_FIGURES = {
    name: figure.index
    for name, figure in vars(LaneFigures).items()
    if isinstance(figure, Figure) and name != "green"
}


class Lights(NamedTuple):
    """What one signal shows until `until_s`, and why. Sets of movements index `Signal.movements`."""

    phase: str  # green now, or next if `changing`
    phase_index: int
    changing: bool
    green: tuple[int, ...]
    yellow: tuple[int, ...]
    permissive: tuple[int, ...]
    until_s: float  # when these lights change, or a decision falls due
    light_phase: int  # for CityFlow's set_tl_phase; -1 if the plan has none that is safe to show
    sumo_state: str | None  # for TraCI's setRedYellowGreenState
    decided: bool  # in this step; the next three are of the latest decision
    overridden: bool  # by the guard
    fell_back: bool
    reason: str
    violations: int  # of the service limit so far, which only steps that come too seldom can cause


class Controller:
    """Runs the signals of your own simulator for one episode: report the traffic, and show the lights.

    It keeps the protocol's rules with the guard of a run, and takes its lights to have been shown as given.
    `scenario` gives it the network and the length of a step. `controller` is as for `run`.
    """

    def __init__(
        self,
        scenario: Path | None = None,
        controller: AnyController = "critic",
        *,
        ranker: Path | None = None,
        threads: int | None = None,
        device: Literal["cpu", "cuda"] | None = None,
        **options: Unpack[ScenarioOptions],
    ) -> None:
        keywords = {"ranker": ranker, "threads": threads, "device": device, **options}
        self._options = [*spell(scenario, keywords), spell_controller(controller)]
        self._pilot, described = _core.pilot_create(self._options)
        self._busy = threading.Lock()
        self.name = name_of(controller)
        self.network = Network(described)

    def step(self, time_s: float, vehicles: Iterable[Sequence[Any]]) -> dict[str, Lights]:
        """Takes every vehicle now on the network, and returns each junction's lights by its id.

        A vehicle is `(lane id, its id, position_m, speed_mps)`, and perhaps `length_m`. Its position is that
        of its front, from the start of the lane. Called at every step, this gives the controller just the
        observation of the built-in simulator.
        """
        return self._step(time_s, vehicles, of_lanes=False)

    def step_lanes(
        self,
        time_s: float,
        *,
        queue: Mapping[str, float],
        arrivals: Mapping[str, Sequence[float]] | None = None,
        **figures: Mapping[str, float],
    ) -> dict[str, Lights]:
        """The same from detectors. Each keyword is a figure of `Observation`, by lane id.

        What is not given is estimated. A lane with no `queue` has a failed detector, and is served in turn.
        """
        figures["queue"] = queue
        for name in figures.keys() - REPORTED_FIGURES:
            raise UsageError(f'unknown figure "{name}"; choose from arrivals, {", ".join(REPORTED_FIGURES)}')
        for name, by_lane in {**figures, "arrivals": {} if arrivals is None else arrivals}.items():
            if not hasattr(by_lane, "items"):
                raise TypeError(f"{name} must be a dict by lane id, not a {type(by_lane).__name__}")
        rows = [(REPORTED_FIGURES[name], item) for name in figures for item in figures[name].items()]
        for lane, bins in (arrivals or {}).items():
            if len(bins) != ARRIVAL_BINS:
                raise UsageError(f'arrivals["{lane}"] must have {ARRIVAL_BINS} bins, not {len(bins)}')
            rows += [(index, (lane, count)) for index, count in enumerate(bins)]
        if not rows:  # every detector has failed, which is not the same as empty roads
            unknown = [(lane.id, math.nan) for signal in self.network.signals for lane in signal.lanes]
            rows = [(REPORTED_FIGURES["queue"], item) for item in unknown]
        return self._step(time_s, rows, of_lanes=True)

    @property
    def observation(self) -> NetworkObservation | None:
        """What the controller saw in the last step, or None if it was not asked."""
        with self._alone():
            scene = _core.pilot_scene(self._pilot)
        return None if scene is None else NetworkObservation(self.network, scene)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise UsageError("this controller is in the middle of a step")
        try:
            yield
        finally:
            self._busy.release()

    def _step(self, time_s: float, rows: Iterable[Sequence[Any]], of_lanes: bool) -> dict[str, Lights]:
        with self._alone():
            shown = _core.pilot_step(self._pilot, time_s, rows, of_lanes)
        return {signal.name: Lights._make(fields) for signal, fields in zip(self.network.signals, shown)}

    def __repr__(self) -> str:
        return f"<Controller {self.name.partition(':')[0]} of {len(self.network.signals)} signals>"

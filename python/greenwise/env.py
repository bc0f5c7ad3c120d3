"""A batch of episodes as NumPy arrays. `greenwise.gymnasium` and `greenwise.pettingzoo` are built on it."""

from __future__ import annotations

import json
import operator
import secrets
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from greenwise import _core
from greenwise._options import EpisodeOptions, Options, Path, spell
from greenwise.errors import UsageError
from greenwise.network import Network
from greenwise.observation import LaneFigures

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["SAME_ACTION", "VEHICLE", "Batch", "EnvOptions", "Lanes", "Shape", "Step"]

# As in greenwise/env.h and greenwise/controller.h.
SAME_ACTION = _NEXT_SEED = -(2**63)
_MAX_SEED = 2**53 - 1
_LANE_FIGURES = 19
VEHICLE = np.dtype(
    [("id", "i4"), ("lane", "i4"), ("position_m", "f8"), ("speed_mps", "f8")]
    + [("stopped_s", "f8"), ("delay_s", "f8"), ("trip_s", "f8")]
)


class Lanes(LaneFigures):
    """Each figure is [episodes, agents, lanes], with zeros for padding."""

    def __init__(self, figures: NDArray[np.float64]) -> None:
        self.lanes = figures


Reward = Union[str, Mapping[str, float], Callable[[Lanes], ArrayLike]]


class EnvOptions(EpisodeOptions, total=False):
    """What every environment takes. docs/environments.md describes each."""

    signals: str | Iterable[str] | None
    others: str
    observation: str
    reward: Reward
    step_s: float | None
    until_asked: bool
    pad_to: tuple[int, int]
    device: str | None


class Shape(NamedTuple):
    episodes: int
    agents: int
    features: int
    lanes: int
    phases: int


class Step(NamedTuple):
    """New arrays, which the caller may keep and change."""

    observation: NDArray[np.float32]  # [episodes, agents, features]
    reward: NDArray[np.float64]  # [episodes, agents]
    action_mask: NDArray[np.int8]  # [episodes, agents, phases]
    due: NDArray[np.bool_]  # [episodes, agents]
    phase: NDArray[np.int64]  # [episodes, agents]
    overridden: NDArray[np.bool_]  # [episodes, agents]
    time_s: NDArray[np.float64]  # [episodes]
    ended: NDArray[np.bool_]  # [episodes]


def _empty_step(shape: Shape) -> Step:
    each = shape[:2]
    return Step(
        np.zeros((*each, shape.features), np.float32),
        np.zeros(each, np.float64),
        np.zeros((*each, shape.phases), np.int8),
        np.zeros(each, np.bool_),
        np.zeros(each, np.int64),
        np.zeros(each, np.bool_),
        np.zeros(shape.episodes, np.float64),
        np.zeros(shape.episodes, np.bool_),
    )


_OWN_OPTIONS: dict[str, tuple[object, Any, str]] = {  # each one's default, its types, and those in words
    "signals": (None, Iterable, "a junction's id, or a list of them"),
    "others": ("plan", str, "a controller's name"),
    "observation": ("lanes", str, "a name (a wrapper can make its own from batch.lanes())"),
    "reward": ("delay", (str, Mapping, Callable), "a name, a dict of names and weights, or a function"),
    "step_s": (0, Real, "a number of seconds"),
    "until_asked": (False, (bool, np.bool_), "True or False"),
    "pad_to": ((0, 0), Sequence, "a pair: the lanes and the phases"),
}


def _take_own(options: dict[str, Any]) -> dict[str, Any]:
    """Takes out those that `run` lacks. One that is None is left at its default."""
    own: dict[str, Any] = {}
    for name, (default, types, words) in _OWN_OPTIONS.items():
        value = options.pop(name, None)
        if value is not None and not isinstance(value, types):
            raise TypeError(f"{name} must be {words}, not {type(value).__name__}")
        own[name] = default if value is None else value
    if own["signals"] is not None:
        own["signals"] = (own["signals"],) if isinstance(own["signals"], str) else tuple(own["signals"])
    if isinstance(own["reward"], Mapping):
        own["reward"] = dict(own["reward"])
        if not own["reward"]:
            raise UsageError("the reward is an empty dict; give it a name and a weight at least")
    return own


def _weights(reward: Reward) -> tuple[tuple[str, float], ...]:
    if callable(reward):
        return ()
    return ((reward, 1.0),) if isinstance(reward, str) else tuple(reward.items())


def _seed_to_use(given: int | None, unseeded: bool) -> int:
    """The system's is drawn this late, or else forked copies would all meet the same traffic."""
    if given is None:
        return secrets.randbits(48) if unseeded else _NEXT_SEED
    seed = operator.index(given)
    if not 0 <= seed <= _MAX_SEED:  # the library cannot check one that its integers do not hold
        raise UsageError(f"a seed is from 0 to {_MAX_SEED}, not {seed}")
    return seed


def _without_ones(shape: Sequence[int]) -> list[int]:
    return [size for size in shape if size != 1]


class Batch:
    """Episodes of one scenario that step together, on threads and with the interpreter lock released.

    A copy or a pickle of it has the same settings, and has not been reset.
    """

    def __init__(
        self,
        scenario: Path | None = None,
        episodes: int = 1,
        *,
        pad: bool = True,
        autoreset: bool = False,
        **options: Unpack[EnvOptions],
    ) -> None:
        rest: dict[str, Any] = dict(options)
        own = _take_own(rest)
        self._create(spell(scenario, rest), own, episodes, pad, autoreset)

    def _create(self, spelt: Options, own: dict[str, Any], episodes: int, pad: bool, autoreset: bool) -> None:
        self._settings = spelt, own, episodes, pad, autoreset
        self._reward: Reward = own["reward"]
        self._handle, shape, described, step_s, seeded = _core.env_create(
            spelt,
            episodes,
            own["signals"],
            own["others"],
            own["observation"],
            _weights(self._reward),
            own["step_s"],
            own["until_asked"],
            own["pad_to"],
            not pad,
            autoreset,
        )
        self.shape = Shape(*shape)
        self.network = Network(described)
        agents = [_core.env_agent(self._handle, agent) for agent in range(self.shape.agents)]
        self.signals = tuple(self.network.signals[signal] for signal, _ in agents)
        self.feature_counts = tuple(features for _, features in agents)
        self.step_s = step_s or None

        self._lock = threading.RLock()
        self._latest = _empty_step(self.shape)
        self._addresses = tuple(array.ctypes.data for array in self._latest)
        self._actions = np.zeros(shape[:2], np.int64)
        self._actions_address = self._actions.ctypes.data
        self._unseeded = np.full(episodes, not seeded)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._settings

    def __setstate__(self, settings: tuple[Any, ...]) -> None:
        self._create(*settings)

    def reset(self, seed: int | Sequence[int | None] | None = None, chosen: ArrayLike | None = None) -> Step:
        """Starts every episode, or those that the mask `chosen` marks. One seed gives episode i seed + i."""
        count = self.shape.episodes
        mask = np.ones(count, np.bool_) if chosen is None else np.array(chosen)
        if mask.dtype != np.bool_:
            raise TypeError(f"a mask has True or False for each episode, not {mask.dtype}")
        if seed is None:
            seed = [None] * count
        elif not isinstance(seed, Iterable):
            seed = range(seed, operator.index(seed) + count)
        if len(seed) != count or mask.shape != (count,):
            raise UsageError(
                f"a list of seeds, and a mask, must each have one entry for each of {count} episodes"
            )
        with self._lock:
            seeds = np.array(list(map(_seed_to_use, seed, self._unseeded)), np.int64)
            _core.env_reset(self._open(), seeds.ctypes.data, mask.ctypes.data, self._addresses)
            self._unseeded[mask] = False
            return Step(*map(np.ndarray.copy, self._latest))

    def step(self, actions: ArrayLike) -> Step:
        """Takes a phase for each episode and agent, or SAME_ACTION."""
        given, wanted = np.asarray(actions), self._actions.shape
        if given.dtype.kind not in "iu":
            raise TypeError(f"an action is the number of a phase, not {given.dtype}")
        if given.shape != wanted and _without_ones(given.shape) != _without_ones(wanted):
            raise UsageError(
                f"actions have the shape {given.shape}, and must have (episodes, agents) = {wanted}"
            )
        with self._lock:
            self._actions[:] = given.reshape(wanted)
            restarts = self._latest.ended.copy() if callable(self._reward) else None
            _core.env_step(self._open(), self._actions_address, self._addresses)
            step = Step(*map(np.ndarray.copy, self._latest))
            if callable(self._reward):
                own = np.asarray(self._reward(self.lanes(truly=True)))
                if own.shape != wanted:
                    raise UsageError(
                        f"the reward has the shape {own.shape}, not (episodes, agents) = {wanted}"
                    )
                step.reward[:] = own
                step.reward[restarts] = 0
                if not np.isfinite(step.reward).all():
                    episode, agent = np.argwhere(~np.isfinite(step.reward))[0]
                    raise UsageError(
                        f'the reward of "{self.signals[agent].name}" in episode {episode} is '
                        f"{own[episode, agent]}, and must be a finite number"
                    )
            return step

    def action_masks(self) -> NDArray[np.bool_]:
        """[episodes, agents, phases], as of the last step or reset."""
        return self._latest.action_mask.astype(np.bool_)

    def lanes(self, truly: bool = False) -> Lanes:
        """As the detectors report them, or as they truly are."""
        figures = np.empty((self.shape.episodes, self.shape.agents, _LANE_FIGURES, self.shape.lanes))
        with self._lock:
            _core.env_lanes(self._open(), truly, figures.ctypes.data, _LANE_FIGURES)
        return Lanes(figures)

    @cached_property
    def lane_ids(self) -> list[str]:
        """Of all the network's lanes."""
        ids: list[str] = []
        while (name := _core.env_lane_id(self._open(), len(ids))) is not None:
            ids.append(name)
        return ids

    def vehicles(self, episode: int = 0) -> NDArray[np.void]:
        """A VEHICLE for each on the road. Its `lane` is a place in `lane_ids`, or -1 within a junction."""
        with self._lock:
            return np.frombuffer(_core.env_vehicles(self._open(), episode), VEHICLE)

    def metrics(self, episode: int = 0) -> dict[str, Any]:
        """Its seed, and the figures of `greenwise.run` so far."""
        with self._lock:
            figures: dict[str, Any] = json.loads(_core.env_metrics(self._open(), episode))
        return figures

    def close(self) -> None:
        """Frees the episodes, and ends any SUMO. It may be called again."""
        with self._lock:
            self._handle = None

    def _open(self) -> object:
        if self._handle is None:
            raise UsageError("the environment is closed")
        return self._handle

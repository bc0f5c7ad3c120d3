"""A PettingZoo parallel environment, with an agent for each signal."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from greenwise._options import Path
from greenwise.env import SAME_ACTION, Batch, EnvOptions, Step
from greenwise.errors import UsageError

if TYPE_CHECKING:
    from typing_extensions import TypeAlias, Unpack

__all__ = ["SignalParallelEnv", "parallel_env"]

Observation: TypeAlias = NDArray[np.float32]
Infos = dict[str, dict[str, Any]]


def _phase(agent: str, action: int) -> int:
    try:
        return operator.index(action)
    except TypeError:
        raise TypeError(f'the action of "{agent}" must be the number of a phase, not {action!r}') from None


class SignalParallelEnv(ParallelEnv[str, Observation, int]):
    """Agents are named for their junctions. They all have the same spaces, or without `pad` each its own."""

    def __init__(
        self,
        scenario: Path | None = None,
        *,
        pad: bool = True,
        render_mode: str | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        self.metadata = {"name": "greenwise_signals_v0", "render_modes": [], "is_parallelizable": True}
        self.render_mode = None
        self.batch = Batch(scenario, episodes=1, pad=pad, autoreset=False, **options)
        shape = self.batch.shape
        self._sizes = {
            signal.name: (features, shape.phases if pad else len(signal.phases))
            for signal, features in zip(self.batch.signals, self.batch.feature_counts)
        }
        self.possible_agents = list(self._sizes)
        self.agents: list[str] = []
        self.observation_spaces = {a: spaces.Box(0, 1, (n,), np.float32) for a, (n, _) in self._sizes.items()}
        self.action_spaces = {a: spaces.Discrete(n) for a, (_, n) in self._sizes.items()}
        self.state_space = spaces.Box(0, 1, (shape.agents * shape.features,), np.float32)
        self._state = np.zeros(self.state_space.shape, np.float32)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[self._known(agent)]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        step = self.batch.reset(seed)
        self.agents = list(self.possible_agents)
        return self._by_agent(step)

    def step(
        self, actions: Mapping[str, int]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """The last action of an agent that is left out stands."""
        if not isinstance(actions, Mapping):
            raise TypeError(f"actions must be a dict of agents and phases, not {type(actions).__name__}")
        names = self.possible_agents
        for agent in actions.keys() - self._sizes.keys():
            self._known(agent)
        step = self.batch.step([_phase(agent, actions.get(agent, SAME_ACTION)) for agent in names])
        observations, infos = self._by_agent(step)
        ended = bool(step.ended[0])
        if ended:
            self.agents = []
            metrics = self.batch.metrics()
            for info in infos.values():
                info["metrics"] = metrics
        rewards = dict(zip(names, step.reward[0].tolist()))
        return observations, rewards, dict.fromkeys(names, False), dict.fromkeys(names, ended), infos

    def state(self) -> Observation:
        """Every agent's observation after the last, for a central critic."""
        return self._state.copy()

    def close(self) -> None:
        self.batch.close()

    def _known(self, agent: str) -> str:
        if agent not in self._sizes:
            raise UsageError(f'unknown agent "{agent}"; choose from {", ".join(self.possible_agents)}')
        return agent

    def _by_agent(self, step: Step) -> tuple[dict[str, Observation], Infos]:
        self._state = step.observation.flatten()
        due, phase, overridden = step.due[0].tolist(), step.phase[0].tolist(), step.overridden[0].tolist()
        time_s = float(step.time_s[0])
        observations, infos = {}, {}
        for i, (agent, (features, phases)) in enumerate(self._sizes.items()):
            observations[agent] = step.observation[0, i, :features]
            infos[agent] = {
                "action_mask": step.action_mask[0, i, :phases],
                "due": due[i],
                "phase": phase[i],
                "overridden": overridden[i],
                "time_s": time_s,
            }
        return observations, infos


parallel_env = SignalParallelEnv

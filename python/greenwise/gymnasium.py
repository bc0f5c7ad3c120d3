"""Gymnasium environments. Importing this registers `greenwise/Signals-v0` for `make` and `make_vec`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from greenwise._options import Path
from greenwise.env import Batch, EnvOptions, Shape, Step

if TYPE_CHECKING:
    from typing_extensions import TypeAlias, Unpack

__all__ = ["ID", "SignalEnv", "SignalVectorEnv"]

ID = "greenwise/Signals-v0"

Observation: TypeAlias = NDArray[np.float32]
Info = dict[str, Any]


def _spaces(shape: Shape) -> tuple[spaces.Box, spaces.Space[Any]]:
    if shape.agents == 1:
        return spaces.Box(0, 1, (shape.features,), np.float32), spaces.Discrete(shape.phases)
    observations = spaces.Box(0, 1, (shape.agents, shape.features), np.float32)
    return observations, spaces.MultiDiscrete([shape.phases] * shape.agents)


def _agents(shape: Shape) -> int | slice:
    """The index that leaves out the axis of agents if there is only one."""
    return 0 if shape.agents == 1 else slice(None)


def _info(step: Step, episodes: int | slice, agents: int | slice) -> Info:
    at = episodes, agents
    arrays = {
        "action_mask": step.action_mask[at],
        "due": step.due[at],
        "phase": step.phase[at],
        "overridden": step.overridden[at],
        "rewards": step.reward[at],
        "time_s": step.time_s[episodes],
    }
    return {key: array if array.ndim else array.item() for key, array in arrays.items()}


class SignalEnv(gymnasium.Env[Observation, Any]):
    """One policy for one signal, or for several at once. Its reward is the sum of theirs."""

    def __init__(
        self, scenario: Path | None = None, *, render_mode: str | None = None, **options: Unpack[EnvOptions]
    ) -> None:
        """Nothing is rendered; `render_mode` is taken because trainers pass one unasked."""
        self.batch = Batch(scenario, episodes=1, pad=True, autoreset=False, **options)
        self.observation_space, self.action_space = _spaces(self.batch.shape)
        self._agents = _agents(self.batch.shape)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        step = self.batch.reset(seed)
        return step.observation[0, self._agents], _info(step, 0, self._agents)

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        step = self.batch.step(action)
        info, ended = _info(step, 0, self._agents), bool(step.ended[0])
        if ended:
            info["metrics"] = self.batch.metrics()
        return step.observation[0, self._agents], float(step.reward.sum()), False, ended, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Each signal's mask after the last, as sb3-contrib takes them."""
        return self.batch.action_masks().ravel()

    def close(self) -> None:
        self.batch.close()


class SignalVectorEnv(VectorEnv[Observation, Any, NDArray[Any]]):
    """What SyncVectorEnv gives for `num_envs` of SignalEnv, from one call into the library for each step."""

    def __init__(
        self,
        scenario: Path | None = None,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {"render_modes": [], "autoreset_mode": self.autoreset_mode}
        autoreset = self.autoreset_mode == AutoresetMode.NEXT_STEP
        self.batch = Batch(scenario, episodes=num_envs, pad=True, autoreset=autoreset, **options)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = _spaces(self.batch.shape)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._agents = _agents(self.batch.shape)
        self._all = np.ones(num_envs, np.bool_)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed if isinstance(seed, int) else None)
        chosen = (options or {}).get("reset_mask", self._all)
        step = self.batch.reset(seed, chosen)
        return step.observation[:, self._agents], self._infos(step, np.asarray(chosen, np.bool_))

    def step(self, actions: ArrayLike) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        step = self.batch.step(actions)
        observations, infos = step.observation[:, self._agents], self._infos(step, self._all)
        if step.ended.any():
            observations, infos = self._end(step, observations, infos)
        return observations, step.reward.sum(axis=1), np.zeros(self.num_envs, np.bool_), step.ended, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """A row of SignalEnv.action_masks for each."""
        return self.batch.action_masks().reshape(self.num_envs, -1)

    def close_extras(self, **kwargs: Any) -> None:
        self.batch.close()

    def _infos(self, step: Step, present: NDArray[np.bool_]) -> Info:
        infos = _info(step, slice(None), self._agents)
        infos.update([(f"_{key}", present.copy()) for key in infos])
        return infos

    def _end(self, step: Step, observations: Observation, infos: Info) -> tuple[Observation, Info]:
        lasts: dict[int, Info] = {
            i: {"metrics": self.batch.metrics(i)} for i in np.flatnonzero(step.ended).tolist()
        }
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            lasts = {
                i: {"final_obs": observations[i], "final_info": {**_info(step, i, self._agents), **last}}
                for i, last in lasts.items()
            }
            after = self.batch.reset(chosen=step.ended)
            after.reward[~step.ended] = step.reward[~step.ended]
            observations, infos = after.observation[:, self._agents], self._infos(after, self._all)
        for i, last in lasts.items():
            infos = self._add_info(infos, last, i)
        return observations, infos


gymnasium.register(ID, f"{__name__}:SignalEnv", vector_entry_point=f"{__name__}:SignalVectorEnv")

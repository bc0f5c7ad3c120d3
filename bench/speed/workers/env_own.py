"""Steps one of greenwise's environments at random, and reports the time of one episode with its reset.

env_own.py vector|single|parallel EPISODES ROUNDS OPTIONS_JSON
"""

import json
import sys
import time
from typing import Any

import numpy as np
from greenwise.gymnasium import SignalEnv, SignalVectorEnv
from greenwise.pettingzoo import parallel_env

STEPS = 720


def main() -> None:
    kind, episodes, rounds, options = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), json.loads(sys.argv[4])
    env: Any
    if kind == "vector":
        env = SignalVectorEnv(num_envs=episodes, **options)
    else:
        env = (SignalEnv if kind == "single" else parallel_env)(**options)
    shape = env.batch.shape
    actions: Any = np.random.default_rng(0).integers(shape.phases, size=(STEPS, episodes, shape.agents))
    if kind == "parallel":
        actions = [dict(zip(env.possible_agents, row[0], strict=True)) for row in actions]
    due = 0
    started_s = time.perf_counter()
    for i in range(rounds):
        env.reset(seed=i * episodes)
        for action in actions:
            env.step(action)
        due += env.batch.metrics()["vehicles"]["due"]
    print(
        json.dumps(
            {"time_s": (time.perf_counter() - started_s) / (rounds * episodes), "outcome": due / rounds}
        )
    )


main()

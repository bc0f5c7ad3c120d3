"""Steps sumo-rl at random on a network that it ships, and reports the time of one episode with its reset.

env_sumo_rl.py traci|libsumo SUMO_HOME NET ROUTES SCALE REWARD
"""

import importlib
import json
import os
import random
import sys
import time
from pathlib import Path

STEPS = 720


def main() -> None:
    client, home, net, routes, scale, reward = sys.argv[1:]
    os.environ["SUMO_HOME"] = home
    if client == "libsumo":
        os.environ["LIBSUMO_AS_TRACI"] = "1"
    sumo_rl = importlib.import_module("sumo_rl")  # which reads those two
    nets = Path(str(sumo_rl.__file__)).parent / "nets"
    env = sumo_rl.SumoEnvironment(
        str(nets / net),
        str(nets / routes),
        num_seconds=5 * STEPS,
        reward_fn=reward,
        add_system_info=False,
        add_per_agent_info=False,
        sumo_warnings=False,
        additional_sumo_cmd=f"--scale {scale} --no-step-log",
    )
    random.seed(0)
    actions = [
        {name: random.randrange(env.action_spaces(name).n) for name in env.ts_ids} for _ in range(STEPS)
    ]
    started_s = time.perf_counter()
    env.reset(seed=0)
    for action in actions:
        env.step(action)
    time_s = time.perf_counter() - started_s
    due = sum(
        int(env.sumo.simulation.getParameter("", f"stats.vehicles.{key}")) for key in ("inserted", "waiting")
    )
    env.close()
    print(json.dumps({"time_s": time_s, "outcome": due}))


main()

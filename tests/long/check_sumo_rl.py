"""Steps sumo-rl and greenwise side by side on SUMO networks, and compares what they give.

    SUMO_HOME=build/sumo PYTHONPATH=build/python python tests/long/check_sumo_rl.py

Both get the same actions, yellows and seed, so SUMO moves the same traffic. Observations, `queue` and
`pressure` must then be equal. The other two rewards differ by definition, so it shows how closely they agree.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import sumo_rl
from greenwise.pettingzoo import parallel_env

NETS = Path(sumo_rl.__file__).parent / "nets"
NETWORKS = {
    "2way-single-intersection": ("single-intersection.net.xml", "single-intersection-vhvh.rou.xml"),
    "RESCO/grid4x4": ("grid4x4.net.xml", "grid4x4_1.rou.xml"),
}
REWARDS = ("queue", "pressure", "average-speed", "diff-waiting-time")
DURATION_S, SEED = 400, 7


def actions(step: int, env) -> dict[str, int]:
    """A change in every third step, which neither side's minimum green holds up."""
    spaces = env.action_spaces
    return {name: (step // 3) % int(spaces[name].n) for name in env.possible_agents}


def compare(net: Path, routes: Path, reward: str, folder: Path) -> tuple[float, np.ndarray, np.ndarray]:
    """The largest difference between observations, and each side's rewards."""
    config = folder / "both.sumocfg"
    config.write_text(
        f'<configuration><net-file value="{net}"/><route-files value="{routes}"/></configuration>'
    )
    protocol = {"name": "resco", "decision_s": 5, "min_yellow_s": 2, "min_green_s": 3}
    options = {
        "duration": DURATION_S,
        "config": {"protocol": protocol},
        "observation": "sumo-rl",
        "pad": False,
    }
    own = parallel_env(config, reward=reward, **options)
    timings = {"num_seconds": DURATION_S, "min_green": 3, "sumo_warnings": False}
    peer = sumo_rl.SumoEnvironment(str(net), str(routes), reward_fn=reward, **timings)
    own.reset(seed=SEED)
    peer.reset(seed=SEED)
    gap, rewards = 0.0, []
    for step in range(DURATION_S // 5):
        ours, theirs = own.step(actions(step, own)), peer.step(actions(step, own))
        gap = max(gap, *(np.abs(ours[0][name] - theirs[0][name]).max() for name in own.possible_agents))
        rewards += [(ours[1][name], theirs[1][name]) for name in own.possible_agents]
    peer.close()
    return gap, *np.transpose(rewards)


def main() -> int:
    failed = False
    for name, (net, routes) in NETWORKS.items():
        for reward in REWARDS:
            with tempfile.TemporaryDirectory() as folder:
                gap, ours, theirs = compare(NETS / name / net, NETS / name / routes, reward, Path(folder))
            correlation = np.corrcoef(ours, theirs)[0, 1]
            print(f"{name}, {reward}: observations within {gap:.1g}, rewards' correlation {correlation:.4f}")
            failed |= gap > 1e-6 or not (
                np.array_equal(ours, theirs) if reward in REWARDS[:2] else correlation > 0.99
            )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

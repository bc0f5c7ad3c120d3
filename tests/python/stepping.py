"""What the tests of the environments share."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

TOWN = Path(__file__).parent.parent / "fixtures" / "sumo" / "town.sumocfg"
MIXED = {"scenario": "grid:3x3@1", "config": {"grid": {"irregular_share": 0.7}}}


def command(*words):
    """What the program prints with --json."""
    line = [os.environ["GREENWISE"], *map(str, words), "--json"]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)


def figures_of(summary, metrics):
    """Those of a run's figures that an episode's metrics have."""
    return {key: summary[key] for key in metrics if key != "seed"} | {
        "seed": summary["settings"]["run"]["seed"]
    }


def at_random(batch, seed=0):
    random = np.random.default_rng(seed)
    return lambda step: random.integers(batch.shape.phases, size=batch.shape[:2])


def holding(step):
    return np.zeros_like(step.phase)


def walk(batch, policy, seed=0):
    """Yields the reset and every step, until the first episode ends."""
    step = batch.reset(seed)
    yield step
    while not step.ended[0]:
        step = batch.step(policy(step))
        yield step


def play(batch, policy, seed=0):
    """The same, as one Step whose arrays have time as their first axis."""
    steps = list(walk(batch, policy, seed))
    return type(steps[0])(*map(np.stack, zip(*steps, strict=True)))

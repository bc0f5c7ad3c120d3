"""Whole commands that have no peer, each on a small generated network and a large one."""

from collections.abc import Iterator
from functools import partial

from ..bench import Bench
from ..case import Case, Sample

SEED = 77  # nothing was tuned on its cities
COMMANDS = [
    ("check {}", "2x2", "20x20"),
    ("run {} --controller actuated", "2x2", "20x20"),
    ("run {} --controller critic", "2x2", "20x20"),
    ("run {} --controller critic --sensing range=150m,miss=10%", "2x2", "10x10"),
    ("run {} --controller critic --out", "2x2", "10x10"),
    ("run {} --controller ddr", "2x2", "6x6"),
    ("run {} --controller dglight", "1x1", "4x4"),
    ("run {} --controller oracletsc", "1x1", "3x3"),
    ("compare {} --controller webster --controller sotl --seeds 10", "2x2", "10x10"),
    ("diagnose {} --controller critic", "2x2", "6x6"),
    ("retime {} --out", "1x2", "4x4"),
]
SHORT_TRAINING = {
    "critic": {"rounds": 10},
    "ddr": {"episodes": 200},
    "dglight": {"teacher": "critic", "warm_rounds": 1, "grpo_rounds": 1},
    "oracletsc": {"warm_rounds": 1, "ppo_rounds": 1, "test_decisions": 0},
}


def whole(bench: Bench, command: str) -> Sample:
    out = [bench.new_folder()] if command.endswith("--out") else []
    config = ["--config", bench.config(SHORT_TRAINING)] if command.startswith("train") else []
    return bench.greenwise(*command.split(), *out, *config, "--seed", SEED).sample()


def cases(bench: Bench) -> Iterator[Case]:
    training = [(f"train {method} {{}} --out", "1x2", "4x4") for method in SHORT_TRAINING]
    for pattern, *sizes in (*COMMANDS, *training):
        for size in sizes:
            command, trains = pattern.format(f"grid:{size}"), pattern.startswith("train")
            work = f"`{command}`{', shortened' if trains else ''}"
            yield Case(work, "command", partial(whole, bench, command), repeats=1, slow=trains)

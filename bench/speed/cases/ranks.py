"""Two ranks under mpirun against one process, with one thread each. Starting MPI is included."""

import shutil
from collections.abc import Iterator, Sequence
from functools import partial

from ..bench import ROOT, Bench
from ..case import Case, Sample, Unavailable

SETTINGS = {
    "colight": {"rounds": 12, "max_epochs": 20, "patience_epochs": 20},
    "critic": {"rounds": 4},
    "ddr": {"episodes": 400, "test_episodes": 10},
    "dglight": {"warm_rounds": 2, "grpo_rounds": 1, "grpo_prompts": 256, "held_out_prompts": 64},
    "oracletsc": {"warm_rounds": 2, "ppo_rounds": 1, "test_decisions": 0},
    "ranker": {"rounds": 4, "held_out_cases": 64},
}
WORK = {
    "compare grid:4x4 --controller maxpressure --controller critic --seeds 64": "128 runs",
    "train colight grid:8x8 --protocol llmlight": "12 rounds",
    "train critic grid:2x2": "4 rounds",
    "train ddr grid:2x2": "400 episodes",
    "train dglight grid:2x2": "2 warm rounds and 1 of GRPO",
    "train oracletsc grid:2x2": "2 warm rounds and 1 of PPO",
    "train ranker": "4 rounds",
}


def one(bench: Bench, command: str, launcher: Sequence[str] = ()) -> Sample:
    out = ("--out", bench.new_folder()) if command.startswith("train") else ()
    options = ("--threads=1", "--config", bench.config(SETTINGS), *out)
    return bench.measure(*launcher, bench.program, *command.split(), *options, cores=2).sample()


def two(bench: Bench, command: str) -> Sample:
    if not (bench.build / "greenwise-mpi.so").is_file():
        raise Unavailable("greenwise-mpi.so is not built")
    mpirun = shutil.which("mpirun", path=ROOT / ".deps/bin") or bench.peer_program("mpirun")
    local = "--mca pml ob1 --mca btl self,vader"
    placing = "--allow-run-as-root --oversubscribe --bind-to none -n 2"
    return one(bench, command, (mpirun, *local.split(), *placing.split()))


def cases(bench: Bench) -> Iterator[Case]:
    for command, size in WORK.items():
        work = f"`{command.partition(' --')[0]}`, {size}, on two ranks"
        peers = {"One process": partial(one, bench, command)}
        yield Case(work, "command", partial(two, bench, command), peers, repeats=1, slow=True)

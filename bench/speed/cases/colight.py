"""A round of `train colight` once its memory holds a fit's samples, with the same epochs on both sides."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..bench import Bench
from ..case import Case, Sample
from ..cityflow_files import BENCHMARKS

EPOCHS = 20
FILLING_ROUNDS, TIMED_ROUNDS = 25, 25
SPLIT_ROWS = 160  # two threads then share each batch


def files(bench: Bench, name: str) -> tuple[Path, Path]:
    city, roadnet, flow = BENCHMARKS[name]
    return bench.data / "cityflow" / city / roadnet, bench.data / "cityflow" / city / flow


def own(bench: Bench, name: str, changes: dict[str, int]) -> Sample:
    roadnet, flow = files(bench, name)

    def train(rounds: int) -> Sample:
        settings = {"rounds": rounds, "max_epochs": EPOCHS, "patience_epochs": EPOCHS, "max_demand_scale": 1}
        options = ("--config", bench.config({"colight": settings | changes}), "--out", bench.new_folder())
        scenario = ("--roadnet", roadnet, "--flow", flow)
        return bench.greenwise("train", "colight", *scenario, "--protocol=llmlight", *options).sample()

    short, long = train(FILLING_ROUNDS), train(FILLING_ROUNDS + TIMED_ROUNDS)
    return Sample((long.time_s - short.time_s) / TIMED_ROUNDS, long.peak_mib)


def peer(bench: Bench, name: str, threads: int) -> Sample:
    return bench.worker(
        "colight_torch.py", *files(bench, name), EPOCHS, threads, needs=("cityflow", "torch"), cores=threads
    )


def cases(bench: Bench) -> Iterator[Case]:
    for name in ("hangzhou1", "jinan1"):
        peers = {f"CityFlow and PyTorch, {n} of the cores": partial(peer, bench, name, n) for n in (1, 2)}
        work = f"A round of `train colight {name}`, {EPOCHS} epochs"
        for label, changes in (("", {}), (f", `shard_rows` {SPLIT_ROWS}", {"shard_rows": SPLIT_ROWS})):
            timer = partial(own, bench, name, changes)
            yield Case(work + label, "command", timer, peers, target=50, repeats=1, slow=True)

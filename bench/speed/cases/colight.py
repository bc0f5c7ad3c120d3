"""A round of `train colight` once its memory holds a fit's samples, with the same epochs on both sides."""

from collections.abc import Iterator
from functools import partial

from ..bench import Bench
from ..case import Case, Sample

EPOCHS = 20
FILLING_ROUNDS, TIMED_ROUNDS = 25, 25
FILES = {
    "hangzhou1": ("hangzhou/roadnet_4_4.json", "hangzhou/anon_4_4_hangzhou_real.json"),
    "jinan1": ("jinan/roadnet_3_4.json", "jinan/anon_3_4_jinan_real.json"),
}


def own(bench: Bench, name: str) -> Sample:
    def train(rounds: int) -> Sample:
        settings = {"rounds": rounds, "max_epochs": EPOCHS, "patience_epochs": EPOCHS, "max_demand_scale": 1}
        options = ("--config", bench.config({"colight": settings}), "--out", bench.new_folder())
        files = (bench.data / "cityflow" / file for file in FILES[name])
        scenario = (word for pair in zip(("--roadnet", "--flow"), files, strict=True) for word in pair)
        return bench.greenwise("train", "colight", *scenario, "--protocol=llmlight", *options).sample()

    short, long = train(FILLING_ROUNDS), train(FILLING_ROUNDS + TIMED_ROUNDS)
    return Sample((long.time_s - short.time_s) / TIMED_ROUNDS, long.peak_mib)


def peer(bench: Bench, name: str, threads: int) -> Sample:
    files = (bench.data / "cityflow" / file for file in FILES[name])
    return bench.worker(
        "colight_torch.py", *files, EPOCHS, threads, needs=("cityflow", "torch"), cores=threads
    )


def cases(bench: Bench) -> Iterator[Case]:
    for name in FILES:
        peers = {f"CityFlow and PyTorch, {n} of the cores": partial(peer, bench, name, n) for n in (1, 2)}
        work = f"A round of `train colight {name}`, {EPOCHS} epochs"
        yield Case(work, "command", partial(own, bench, name), peers, target=50, repeats=1, slow=True)

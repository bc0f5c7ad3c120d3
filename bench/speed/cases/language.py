"""Training and decisions with SmolLM2-135M, which the first case downloads.

llama.cpp needs llama-cpp-python, built for the processor, and GREENWISE_GGUF: the path of that model as
`convert_hf_to_gguf.py --outtype bf16` writes it, or in f32 on a processor without bf16.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from ..bench import ROOT, Bench
from ..case import Case, Sample, Unavailable

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CORES = 2
ROUNDS = 3  # of decisions, of which the first warms up

# PyTorch's tuning guide asks for an allocator that keeps its pages. This makes glibc's one of those.
KEEP_PAGES = {"GLIBC_TUNABLES": f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={1 << 36}"}
LLAMA_SETTINGS = {
    "llama.cpp, bf16 cache": ["--cache", "bf16"],
    "llama.cpp, flash attention": ["--cache", "f16", "--flash-attention"],
}


@dataclass
class Step:
    """A training step, sized by the settings that bench/grpo.c and bench/grpo_torch.py share."""

    bench: Bench
    sizes: dict[str, int | str]
    precision: str = ""  # that greenwise chose, which goes first

    def own(self) -> Sample:
        settings = json.dumps({**self.sizes, "threads": CORES, "steps": 2})
        done = self.bench.measure(self.bench.built("grpo"), MODEL, settings, cores=CORES)
        self.precision = done.json()["precision"]
        return Sample(done.json()["step_s"], done.peak_mib)

    def torch(self, micro_batch: int) -> Sample:
        python = self.bench.python_with("torch", "transformers", "peft")
        settings = {**self.sizes, "threads": CORES, "steps": 1, "precision": self.precision}
        settings |= {"samplers": "merged", "micro_batch": micro_batch}
        options = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
        script = ROOT / "bench" / "grpo_torch.py"
        done = self.bench.measure(python, script, MODEL, *options, cores=CORES, environment=KEEP_PAGES)
        return Sample(done.json()["step_s"], done.peak_mib)


def step_case(bench: Bench, work: str, **sizes: int | str) -> Case:
    step = Step(bench, sizes)
    peers = {f"transformers and PEFT, {rows} answers a pass": partial(step.torch, rows) for rows in (2,)}
    return Case(work, "C", step.own, peers, target=10, memory_target=0.5, repeats=1, slow=True)


@dataclass
class Decisions:
    """The last rounds of prompts that the shipped model meets in a run."""

    bench: Bench
    grid: str
    protocol: str

    @cached_property
    def folder(self) -> Path:
        folder = self.bench.new_folder()
        options = ["--protocol", self.protocol, "--duration", 900, "--out", folder / "run"]
        self.bench.greenwise("run", self.grid, "--controller", "dglight", *options)
        by_junction: dict[str, list[object]] = {}
        for line in (folder / "run" / "decisions.jsonl").read_text().splitlines():
            decision = json.loads(line)
            if "prompt" in decision:
                by_junction.setdefault(decision["junction"], []).append(decision)
        rounds = list(zip(*(decisions[-ROUNDS:] for decisions in by_junction.values()), strict=True))
        (folder / "rounds.json").write_text(json.dumps(rounds))
        return folder

    def own(self) -> Sample:
        program = self.bench.built("decisions")
        files = [self.folder / "rounds.json", self.folder / "tokens.json"]
        return self.bench.measure(program, MODEL, CORES, *files, cores=CORES).reported()

    def llama(self, options: list[str]) -> Sample:
        self.bench.python_with("llama_cpp")
        if not os.environ.get("GREENWISE_GGUF"):
            raise Unavailable("GREENWISE_GGUF is not set")
        arguments = [
            os.environ["GREENWISE_GGUF"],
            self.folder / "tokens.json",
            f"--threads={CORES}",
            *options,
        ]
        return self.bench.worker("llama_decisions.py", *arguments, needs=["llama_cpp"], cores=CORES)


def decision_case(bench: Bench, work: str, grid: str, protocol: str) -> Case:
    decisions = Decisions(bench, grid, protocol)
    peers = {name: partial(decisions.llama, options) for name, options in LLAMA_SETTINGS.items()}
    return Case(work, "C", decisions.own, peers, target=2, repeats=2, tolerance=0.03, slow=True)


def cases(bench: Bench) -> Iterator[Case]:
    # The first size of each is that of a real prompt for four phases. Nothing was tuned on the second.
    yield step_case(bench, "A GRPO group: 8 answers of 64 tokens, on 300")
    yield step_case(
        bench,
        "A GRPO group: 12 answers of 40 tokens, on 470",
        answers=12,
        prompt_tokens=470,
        answer_tokens=40,
    )
    ppo = partial(step_case, bench, method="ppo", shared_tokens=120, answer_tokens=48)
    yield ppo("A PPO step: 4 decisions, 8 answers each", groups=4)
    yield ppo("A PPO step: 10 decisions, 1 answer each", groups=10, answers=1)
    yield decision_case(bench, "A decision for each of 16 junctions", "grid:4x4", "llmlight")
    yield decision_case(bench, "A decision for each of 6 junctions, 8 phases", "grid:2x3", "libsignal")

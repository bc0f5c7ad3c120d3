"""Times the GRPO or PPO step of bench/grpo.c with transformers and PEFT. Needs torch, transformers and peft.

Sampling uses the key-value cache, and logits are computed for the answers only. On a processor, try each
--precision, sampler and --micro-batch: which is fastest depends on it. It is spared PPO's value head, and the
sampler's log-probabilities, so its ratios are all 1.
"""

import argparse
import json
import resource
import time
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM

STAGES = ["sample_s", "reference_s", "forward_s", "backward_s", "optimizer_s"]
SAMPLERS = {
    "plain": "`generate` as it comes",
    "merged": "the adapter is merged into the weights while it samples",
    "compiled": "merged, with a static cache, torch.compile and CUDA graphs",
}


def load(args: argparse.Namespace) -> Any:
    """The reference is a second adapter on the same weights."""
    options = {
        "dtype": torch.float32 if args.precision == "f32" else torch.bfloat16,
        "attn_implementation": "sdpa",
    }
    with torch.device(args.device):
        if Path(args.model).is_file():
            shape = AutoConfig.for_model(**json.loads(Path(args.model).read_text()))
            base = AutoModelForCausalLM.from_config(shape, **options)
        else:
            base = AutoModelForCausalLM.from_pretrained(args.model, **options)
    dropout = 0.05 if args.method == "grpo" else 0
    config = LoraConfig(r=8, lora_alpha=16, lora_dropout=dropout, target_modules="all-linear")
    # The adapter stays in the weights' type, which spares PEFT two casts in every projection.
    model = get_peft_model(base, config, autocast_adapter_dtype=False)
    model.add_adapter("reference", config)
    return model.to(options["dtype"])


class Stopwatch:
    def __init__(self, device: str) -> None:
        self.device = device
        self.spent_s = dict.fromkeys(STAGES, 0.0)
        self.mark_s = time.perf_counter()

    def lap(self, stage: str) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()
        now_s = time.perf_counter()
        self.spent_s[stage] += now_s - self.mark_s
        self.mark_s = now_s


def sample(model: Any, prompts: Any, answer_tokens: int, sampler: str) -> Any:
    if sampler != "plain":
        model.merge_adapter()
    tokens = model.generate(
        input_ids=prompts,
        attention_mask=torch.ones_like(prompts),
        do_sample=True,
        temperature=1.0,
        top_k=50,
        min_new_tokens=answer_tokens,
        max_new_tokens=answer_tokens,
        pad_token_id=0,
        cache_implementation="static" if sampler == "compiled" else None,
    )
    if sampler != "plain":
        model.unmerge_adapter()
    return tokens


def log_probs(model: Any, tokens: Any, answer_tokens: int) -> Any:
    logits = model(tokens[:, :-1], logits_to_keep=answer_tokens, use_cache=False).logits
    return logits.float().log_softmax(-1).gather(-1, tokens[:, -answer_tokens:, None])[..., 0]


def make_prompts(step: int, args: argparse.Namespace) -> Any:
    places = torch.arange(args.prompt_tokens)
    groups = step * args.groups + torch.arange(args.groups)[:, None]
    prompts = 100 + (groups * 131 * (places >= args.shared_tokens) + places * 37) % 9000
    prompts = prompts.repeat_interleave(args.answers, 0)
    prompts[:, -1] += torch.arange(args.answers).repeat(args.groups)
    return prompts.to(args.device)


def run_step(
    model: Any, optimizer: Any, step: int, sampler: str, args: argparse.Namespace
) -> dict[str, float]:
    prompts = make_prompts(step, args)
    watch = Stopwatch(args.device)
    model.eval()
    with torch.no_grad():
        tokens = sample(model, prompts, args.answer_tokens, sampler)
        watch.lap("sample_s")
        if args.method == "ppo":
            tokens = tokens[:: args.answers]
        model.set_adapter("reference")
        parts = tokens.split(args.micro_batch)
        reference = torch.cat([log_probs(model, part, args.answer_tokens) for part in parts])
        model.set_adapter("default")
    watch.lap("reference_s")
    model.train()
    advantages = (torch.arange(len(tokens), device=args.device) % 2 * 2 - 1)[:, None]
    for first in range(0, len(tokens), args.micro_batch):
        rows = slice(first, first + args.micro_batch)
        current = log_probs(model, tokens[rows], args.answer_tokens)
        watch.lap("forward_s")
        kl = (reference[rows] - current).exp() - (reference[rows] - current) - 1
        losses = 0.02 * kl - advantages[rows] * (current - current.detach()).exp()
        (losses.sum() / reference.numel()).backward()
        watch.lap("backward_s")
    torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0)
    optimizer.step()
    optimizer.zero_grad()
    watch.lap("optimizer_s")
    return watch.spent_s | {"step_s": sum(watch.spent_s.values())}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a name, a folder, or a config file, which gets random weights")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--warm-up", type=int, default=1, help="steps that are not counted")
    parser.add_argument("--precision", choices=["bf16", "f32"], default="bf16")
    parser.add_argument("--method", choices=["grpo", "ppo"], default="grpo")
    parser.add_argument("--groups", type=int, default=1)
    parser.add_argument("--answers", type=int, default=8, help="in a group")
    parser.add_argument("--prompt-tokens", type=int, default=300)
    parser.add_argument("--shared-tokens", type=int, default=0, help="that every prompt starts with")
    parser.add_argument("--answer-tokens", type=int, default=64)
    parser.add_argument("--micro-batch", type=int, default=8, help="answers in one pass")
    meanings = "; ".join(f"{name}: {meaning}" for name, meaning in SAMPLERS.items())
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=["plain"], help=meanings)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    torch.set_num_threads(args.threads)
    model = load(args)
    trainable = [value for value in model.parameters() if value.requires_grad]
    optimizer = torch.optim.AdamW(trainable, lr=1e-5, weight_decay=0.0, fused=True)
    for sampler in args.samplers:
        steps = [run_step(model, optimizer, i, sampler, args) for i in range(args.warm_up + args.steps)]
        means = {
            stage: round(sum(s[stage] for s in steps[args.warm_up :]) / args.steps, 3) for stage in steps[0]
        }
        memory = {
            "warm_up_s": round(sum(s["step_s"] for s in steps[: args.warm_up]), 1),
            "peak_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            "peak_gpu_mib": torch.cuda.max_memory_allocated() >> 20 if args.device == "cuda" else 0,
        }
        print(json.dumps({"precision": args.precision, "sampler": sampler, **means, **memory}), flush=True)


if __name__ == "__main__":
    main()

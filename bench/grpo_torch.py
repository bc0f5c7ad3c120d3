"""Times the GRPO group of bench/grpo.c with transformers and PEFT. Needs torch, transformers and peft.

Sampling uses the key-value cache, and logits are computed for the answers only. Try each --precision:
which is fastest depends on the processor.
"""

import argparse
import json
import resource
import time
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

GROUP, PROMPT_TOKENS, ANSWER_TOKENS = 8, 300, 64


def load(name: str, precision: str) -> Any:
    """The reference is a second adapter on the same weights."""
    dtype = torch.float32 if precision == "f32" else torch.bfloat16
    config = LoraConfig(r=8, lora_alpha=16, lora_dropout=0.05, target_modules="all-linear")
    base = AutoModelForCausalLM.from_pretrained(name, dtype=dtype, attn_implementation="sdpa")
    model = get_peft_model(base, config)
    model.add_adapter("reference", config)
    return model


def log_probs(model: Any, tokens: Any) -> Any:
    logits = model(tokens[:, :-1], logits_to_keep=ANSWER_TOKENS, use_cache=False).logits
    return logits.float().log_softmax(-1).gather(-1, tokens[:, -ANSWER_TOKENS:, None])[..., 0]


def run_group(model: Any, optimizer: Any, group: int, autocast: Any) -> dict[str, float]:
    prompts = (100 + (group * 131 + torch.arange(PROMPT_TOKENS) * 37) % 9000).repeat(GROUP, 1)
    prompts[:, -1] += torch.arange(GROUP)
    marks = [time.perf_counter()]
    model.eval()
    with torch.no_grad(), autocast:
        tokens = model.generate(
            input_ids=prompts,
            attention_mask=torch.ones_like(prompts),
            do_sample=True,
            temperature=1.0,
            top_k=50,
            min_new_tokens=ANSWER_TOKENS,
            max_new_tokens=ANSWER_TOKENS,
        )
        marks.append(time.perf_counter())
        model.set_adapter("reference")
        reference = log_probs(model, tokens)
        model.set_adapter("default")
    marks.append(time.perf_counter())
    model.train()
    with autocast:
        current = log_probs(model, tokens)
    marks.append(time.perf_counter())
    advantages = (torch.arange(GROUP) % 2 * 2 - 1)[:, None]
    kl = (reference - current).exp() - (reference - current) - 1
    (0.02 * kl - advantages * (current - current.detach()).exp()).mean().backward()
    marks.append(time.perf_counter())
    torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0)
    optimizer.step()
    optimizer.zero_grad()
    marks.append(time.perf_counter())
    stages = ["sample_s", "reference_s", "forward_s", "backward_s", "step_s"]
    return {s: marks[i + 1] - marks[i] for i, s in enumerate(stages)} | {"group_s": marks[-1] - marks[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--groups", type=int, default=3)
    parser.add_argument("--warm-up", type=int, default=1, help="groups that are not counted")
    parser.add_argument("--precision", choices=["bf16", "f32"], default="bf16")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    model = load(args.model, args.precision)
    trainable = [value for value in model.parameters() if value.requires_grad]
    optimizer = torch.optim.AdamW(trainable, lr=1e-5, weight_decay=0.0, fused=True)
    autocast = torch.autocast("cpu", torch.bfloat16, enabled=args.precision == "bf16")
    groups = [run_group(model, optimizer, i, autocast) for i in range(args.warm_up + args.groups)]
    counted = groups[args.warm_up :]
    means = {stage: round(sum(g[stage] for g in counted) / args.groups, 3) for stage in counted[0]}
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(json.dumps({"precision": args.precision, **means, "peak_mib": peak_mib}))


if __name__ == "__main__":
    main()

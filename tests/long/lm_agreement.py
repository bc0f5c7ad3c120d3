"""Compares greenwise with transformers and PEFT on a real model. Needs torch, transformers and peft.

    make build/lm_agreement && python tests/long/lm_agreement.py [MODEL]

greenwise trains and saves a LoRA adapter, the whole model, and a new small model. PEFT and transformers load
each, and their tokens, logits, loss and gradients in f32 must agree with greenwise's.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from peft import AutoPeftModelForCausalLM
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

RULES = "You run a traffic signal at the café's corner. Answer with one <signal>PHASE</signal>.\n\n"
BUSY = RULES + "East: 12 queued, 3 moving within 167 m.\nNorth: 0 queued, 7 moving.\nWhich goes next?"
CONVERSATIONS = [
    (BUSY, "East has 12 queued, and north has none. <signal>ETWT</signal>"),
    (BUSY, "East has 12 queued, but north's 7 are about to arrive. <signal>NTST</signal>"),
    (RULES + "杭州: all lanes are empty 🚦", "Nothing is waiting, so hold the green. <signal>NTST</signal>"),
]
# The largest error in a logit, the error in the mean loss, and the gradient's error over its length.
LIMITS = {"f32": (1e-3, 1e-4, 1e-3), "bf16": (0.5, 0.02, 0.05)}


def encode(name: str) -> list[tuple[list[int], list[int]]]:
    tokenizer = AutoTokenizer.from_pretrained(name)
    examples = []
    for user, answer in CONVERSATIONS:
        messages = [{"role": "user", "content": user}]
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
        examples.append((prompt, tokenizer.encode(answer + tokenizer.eos_token, add_special_tokens=False)))
    return examples


def compare(model: Any, examples: list[tuple[list[int], list[int]]], folder: Path) -> bool:
    model.eval()
    logits = [model(torch.tensor([p + a])).logits[0, len(p) - 1 : -1] for p, a in examples]
    loss = torch.nn.functional.cross_entropy(
        torch.cat(logits), torch.tensor([t for _, a in examples for t in a])
    )
    loss.backward()
    expected = {n.replace(".default", ""): v.grad for n, v in model.named_parameters() if v.requires_grad}
    length = sum(float(g.square().sum()) for g in expected.values()) ** 0.5
    agrees = (folder / "f32.safetensors").exists()
    for precision, limits in LIMITS.items():
        if not (folder / f"{precision}.safetensors").exists():
            continue
        ours = load_file(folder / f"{precision}.safetensors")
        gradients = load_file(folder / f"{precision}-gradients.safetensors")
        errors = (
            float((ours["logits"] - logits[0][0].detach()).abs().max()),
            abs(float(-ours["log_probs"].mean() - loss.detach())),
            sum(float((gradients[n] - g).square().sum()) for n, g in expected.items()) ** 0.5 / length,
        )
        print(
            f"{folder.name:8} {precision:5} logits {errors[0]:.1e}  loss {errors[1]:.1e} of {loss.item():.3f}"
            f"  gradients {errors[2]:.1e} over {len(expected)} tensors"
        )
        agrees &= gradients.keys() == expected.keys()
        agrees &= all(error <= limit for error, limit in zip(errors, limits, strict=True))
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--driver", default=Path(__file__).parents[2] / "build/lm_agreement")
    args = parser.parse_args()
    examples = encode(args.model)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "conversations.json").write_text(json.dumps(CONVERSATIONS))
        subprocess.run([args.driver, args.model, folder], check=True)
        tokens = [token for prompt, answer in examples for token in prompt + answer]
        agrees = json.loads((folder / "tokens.json").read_text()) == tokens
        print(f"{len(tokens)} tokens: {'identical' if agrees else 'DIFFERENT'}")
        adapter = AutoPeftModelForCausalLM.from_pretrained(
            folder / "adapter", is_trainable=True, dtype=torch.float32
        )
        agrees &= compare(adapter, examples, folder / "adapter")
        for name in ("full", "new"):
            agrees &= compare(AutoModelForCausalLM.from_pretrained(folder / name), examples, folder / name)
    print("agrees" if agrees else "DISAGREES")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())

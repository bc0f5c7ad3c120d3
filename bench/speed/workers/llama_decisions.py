"""The rounds of bench/decisions.c in llama.cpp, through llama-cpp-python's bindings of its C API.

As in llama-server with a slot for each junction and the prompt cache on, a junction's sequence keeps the
tokens that its last prompt began with, and every sequence decodes in one batch.
"""

import argparse
import json
import time
from os.path import commonprefix
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np

Row = tuple[int, int, int, bool]  # a token, its position, its sequence, and whether it needs logits


class Slots:
    def __init__(self, args: argparse.Namespace, count: int, length: int) -> None:
        llama_cpp.llama_backend_init()
        model = llama_cpp.llama_model_load_from_file(
            args.gguf.encode(), llama_cpp.llama_model_default_params()
        )
        params = llama_cpp.llama_context_default_params()
        params.n_seq_max = count
        params.n_ctx = params.n_batch = count * -(-length // 256) * 256
        params.n_ubatch = args.micro_batch
        params.n_threads = params.n_threads_batch = args.threads
        params.flash_attn_type = int(args.flash_attention)
        params.type_k = params.type_v = {"f32": 0, "f16": 1, "bf16": 30}[args.cache]
        params.kv_unified = False
        self.context = llama_cpp.llama_init_from_model(model, params)
        self.batch = llama_cpp.llama_batch_init(params.n_batch, 0, 1)
        self.words = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
        self.cached: list[list[int]] = [[] for _ in range(count)]

    def logits(self, rows: list[Row]) -> Any:
        batch = self.batch
        batch.n_tokens = len(rows)
        tokens, positions, counts, sequences = batch.token, batch.pos, batch.n_seq_id, batch.seq_id
        for i, row in enumerate(rows):
            tokens[i], positions[i], sequences[i][0], batch.logits[i] = row
            counts[i] = 1
        if llama_cpp.llama_decode(self.context, batch) != 0:
            raise RuntimeError("llama_decode failed")
        return np.ctypeslib.as_array(llama_cpp.llama_get_logits(self.context), (len(self.cached), self.words))

    def answer(self, prompts: list[list[int]], answer_tokens: int) -> Any:
        """Returns the logits of each answer's first token."""
        rows: list[Row] = []
        for slot, prompt in enumerate(prompts):
            kept = len(commonprefix([self.cached[slot], prompt[:-1]]))
            llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(self.context), slot, kept, -1)
            rows += [(prompt[i], i, slot, i == len(prompt) - 1) for i in range(kept, len(prompt))]
        self.cached = prompts
        logits = first = self.logits(rows).copy()
        for step in range(answer_tokens - 1):
            tokens = logits.argmax(1).tolist()
            logits = self.logits([(token, len(prompts[i]) + step, i, True) for i, token in enumerate(tokens)])
        return first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gguf")
    parser.add_argument("tokens", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--flash-attention", action="store_true")
    parser.add_argument("--cache", choices=["f32", "f16", "bf16"], default="f16")
    parser.add_argument("--micro-batch", type=int, default=512)
    args = parser.parse_args()
    work = json.loads(args.tokens.read_text())
    count, prompts = work["junctions"], work["prompts"]
    slots = Slots(args, count, max(map(len, prompts)) + work["answer_tokens"])
    firsts = [slots.answer(prompts[:count], work["answer_tokens"])]
    start_s = time.perf_counter()
    firsts += [
        slots.answer(prompts[i : i + count], work["answer_tokens"]) for i in range(count, len(prompts), count)
    ]
    time_s = (time.perf_counter() - start_s) / (len(firsts) - 1)
    logits = np.concatenate(firsts)
    log_probs = -np.log(np.exp(logits - logits.max(1, keepdims=True)).sum(1))
    print(json.dumps({"time_s": time_s, "outcome": float(log_probs.mean())}))


if __name__ == "__main__":
    main()

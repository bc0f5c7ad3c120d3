"""Checks the hub, the tokenizer and the chat formats against transformers, on a real model.

    make build/text_driver && python tests/long/check_text.py build/text_driver [MODEL]

Needs transformers, Jinja2 and the network. With TRL installed, it also tries every chat template that
TRL carries: each must be refused, or give the same prompts as in transformers.
"""

import argparse
import importlib.util
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import unicodedata
from pathlib import Path
from typing import Any

import huggingface_hub
import transformers

FIXTURES = Path(__file__).parents[1] / "fixtures" / "tokenizers"
AWKWARD = [
    *[" ", "  ", "\n", "\n\n", "\r\n", "\t", "\x0b", "\x1c", "\x85", "\xa0", "\u180e", "\u2028", "\u3000"],
    *["'s", "'RE", "'ll", "7", "42", "2024", "\u0663", "\xbd", ".", "...", "<", ">", "-", "\x04", "\x7f"],
    *["queue", "North", "e\u0301", "\u0323", "\u1112\u1161", "\u676d\u5dde", "\U0001f6a6", "\u200d"],
    *["<signal>", "</signal>", "<think>", "<|im_end|>", "<|eot_id|>", "<|endoftext|>"],
]


def varied_texts() -> list[str]:
    """Prose and code from Python's own library, awkward mixtures, and every character that Python knows."""
    rng = random.Random(1)
    sources = sorted(Path(os.__file__).parent.glob("*.py"))[::4]
    texts = [part for path in sources for part in path.read_text(encoding="utf-8").split("\n\n\n")]
    texts += ["".join(rng.choices(AWKWARD, k=rng.randrange(40))) for _ in range(5000)]
    characters = [
        chr(c) for c in range(1, sys.maxunicode) if unicodedata.category(chr(c)) not in ("Cn", "Co", "Cs")
    ]
    for start in range(0, len(characters), 100):
        texts.append(
            "".join(rng.choice(["", " ", "  ", "a", "1", "."]) + c for c in characters[start : start + 100])
        )
    return texts


def drive(driver: str, *arguments: object, given: object = None) -> str:
    done = subprocess.run(
        [driver, *map(str, arguments)], input=json.dumps(given), capture_output=True, text=True
    )
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip())
    return done.stdout


def count_differences(driver: str, folder: Path, reference: Any, texts: list[str]) -> int:
    cases = [([None, "Be brief.", " Padded\n"][i % 3], text) for i, text in enumerate(texts)]
    ours = [json.loads(line) for line in drive(driver, "encode", folder, given=cases).splitlines()]
    theirs = reference(texts, add_special_tokens=False, split_special_tokens=True, verbose=False).input_ids
    different = 0
    for (system, text), (ids, prompt), expected in zip(cases, ours, theirs, strict=True):
        messages = [{"role": "system", "content": system}] if system else []
        messages.append({"role": "user", "content": text})
        # transformers lets a message spell special tokens, and greenwise does not.
        different += ids != expected or (
            "<|" not in text
            and prompt
            != reference.apply_chat_template(
                messages,
                add_generation_prompt=True,
                enable_thinking=False,
                date_string="26 Jul 2024",
                return_dict=False,
                tokenizer_kwargs={"verbose": False},
            )
        )
    return different


def check(name: str, driver: str, folder: Path, reference: Any, texts: list[str]) -> bool:
    normalizer = reference.backend_tokenizer.normalizer
    if normalizer:  # its Unicode tables are older than Python's and utf8proc's
        known = [t for t in texts if normalizer.normalize_str(t) == unicodedata.normalize("NFC", t)]
        print(f"{name}: left out {len(texts) - len(known)} that transformers does not put in NFC")
        assert len(known) > 0.99 * len(texts)
        texts = known
    different = count_differences(driver, folder, reference, texts)
    print(f"{name}: {different} of {len(texts)} texts differ ({sum(map(len, texts))} characters)", flush=True)
    return different == 0


def check_hub(driver: str, model: str, scratch: Path) -> Path:
    """Each side must use what the other downloaded, without the network."""
    os.environ["HF_HUB_CACHE"] = str(scratch / "ours")
    folder = Path(drive(driver, "resolve", model).strip())
    offline = {"cache_dir": scratch / "ours", "local_files_only": True}
    transformers.AutoTokenizer.from_pretrained(model, **offline)
    transformers.AutoModelForCausalLM.from_pretrained(model, **offline)
    assert not huggingface_hub.scan_cache_dir(scratch / "ours").warnings

    theirs = huggingface_hub.snapshot_download(
        model, cache_dir=scratch / "theirs", allow_patterns=[path.name for path in folder.iterdir()]
    )
    os.environ.update(HF_HUB_CACHE=str(scratch / "theirs"), HF_HUB_OFFLINE="1")
    assert drive(driver, "resolve", model).strip() == theirs
    assert all(path.readlink() == (Path(theirs) / path.name).readlink() for path in folder.iterdir())
    print(f"{model}: the cache is shared both ways, at commit {folder.name}", flush=True)
    return folder


def check_templates(driver: str, scratch: Path, texts: list[str]) -> bool:
    trl = importlib.util.find_spec("trl")
    if not trl or not trl.origin:
        print("TRL is not installed, so its chat templates were not tried")
        return True
    templates = sorted(Path(trl.origin).parent.glob("chat_templates/*.jinja"))
    accepted, wrong = [], []
    for template in templates:
        family = "llama3" if "<|eot_id|>" in template.read_text(encoding="utf-8") else "qwen3"
        folder = shutil.copytree(FIXTURES / family, scratch / template.stem)
        shutil.copy(template, folder / "chat_template.jinja")
        try:
            drive(driver, "encode", folder, given=[])
        except RuntimeError as refusal:
            assert "this chat template is not supported" in str(refusal)
            continue
        accepted.append(template.stem)
        if count_differences(driver, folder, transformers.AutoTokenizer.from_pretrained(folder), texts):
            wrong.append(template.stem)
    print(f"{len(accepted)} of {len(templates)} templates accepted: {' '.join(accepted)}; misread: {wrong}")
    return not wrong and {"llama3", "llama3_1", "llama3_2", "qwen2_5", "qwen3"} <= set(accepted)


def check_all(driver: str, model: str, scratch: Path) -> bool:
    texts = varied_texts()
    auto = transformers.AutoTokenizer.from_pretrained
    real = check_hub(driver, model, scratch)
    # AutoTokenizer 5 swaps the pre-tokenizer in tokenizer.json for that of the class named in the config.
    results = [check(model, driver, real, transformers.PreTrainedTokenizerFast.from_pretrained(real), texts)]
    check(f"{model} through AutoTokenizer (for information)", driver, real, auto(real), texts)

    copied, learned = scratch / "copied", scratch / "learned"
    for folder in copied, learned:
        folder.mkdir()
        shutil.copy(real / "config.json", folder)
    drive(driver, "copy", real, copied)
    drive(driver, "learn", learned, given=texts[::3])
    for folder in copied, learned, FIXTURES / "qwen3", FIXTURES / "llama3.1":
        results.append(check(folder.name, driver, folder, auto(folder), texts))
    return check_templates(driver, scratch, texts[::200]) and all(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver")
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if check_all(arguments.driver, arguments.model, Path(scratch)) else 1)


if __name__ == "__main__":
    main()

"""`--device cuda` and `selftest`. The CUDA backend's sources run here on tests/emulated_gpu."""

import json
import re
import shutil
from pathlib import Path

import pytest

SHAPES = Path(__file__).parents[2] / "bench/shapes"
RUN = ["run", "grid:1x1", "--protocol", "llmlight", "--duration", "60", "--controller", "dglight"]
TINY = {
    "learner": {"layers": 1, "width": 16, "heads": 2, "mlp_width": 16},
    "lm": {"max_answer_tokens": 4, "precision": "f32"},
    "dglight": {
        "warm_rounds": 1,
        "warm_prompts": 4,
        "warm_batch": 2,
        "grpo_rounds": 0,
        "episodes": 1,
        "held_out_prompts": 2,
    },
}
TRAIN = ["train", "dglight", "grid:1x1", "--protocol", "llmlight", "--duration", "300"]


def move_program(greenwise, module=None):
    """Goes on with a copy of the program, which has `module` as its CUDA module."""
    built = greenwise.program.parent
    if module and not (built / module).exists():
        pytest.skip(f"{module} was not built")
    folder = greenwise.folder / "bin"
    folder.mkdir()
    for name in ("models", "greenwise-http.so", "greenwise-gemm.so"):
        (folder / name).symlink_to(built / name)
    if module:
        shutil.copy(built / module, folder / "greenwise-cuda.so")
    greenwise.program = Path(shutil.copy(greenwise.program, folder))
    return greenwise


@pytest.fixture
def emulated(greenwise):
    return move_program(greenwise, "emulated-gpu.so")


def test_a_build_without_cuda_says_so(greenwise):
    message = move_program(greenwise).error(*RUN, "--device", "cuda", "--out", "results")
    assert "CUDA is unavailable" in message
    assert "nvcc" in message
    assert not (greenwise.folder / "results").exists()


def test_a_machine_without_a_gpu_says_so(greenwise):
    real = move_program(greenwise, "greenwise-cuda.so")
    message = real.error(*TRAIN, "--device", "cuda", "--out", "model", env={"CUDA_VISIBLE_DEVICES": ""})
    assert "no NVIDIA GPU" in message
    assert not (greenwise.folder / "model").exists()


def test_the_processor_passes_the_selftest(greenwise):
    checks = greenwise.json("selftest", "--threads", "1")["checks"]
    assert all(check["agrees"] for check in checks)
    assert {"attention_backward", "LoRA step: gradients", "whole step: update"} <= {
        c["check"] for c in checks
    }


def test_the_shipped_model_answers_as_on_the_processor(emulated):
    (emulated.folder / "f32.json").write_text('{"lm": {"precision": "f32"}}')
    answers = {}
    for device in ("cpu", "cuda"):
        emulated(*RUN, "--config", "f32.json", "--device", device, "--out", device)
        log = (emulated.folder / device / "decisions.jsonl").read_text().splitlines()
        answers[device] = [json.loads(line)["answer"] for line in log]
        assert f'"device": "{device}"' in (emulated.folder / device / "summary.json").read_text()
    assert len(answers["cpu"]) >= 2
    assert answers["cuda"] == answers["cpu"]


def test_training_follows_the_processors(emulated):
    (emulated.folder / "tiny.json").write_text(json.dumps(TINY))
    losses = {}
    for device in ("cpu", "cuda"):
        emulated(*TRAIN, "--config", "tiny.json", "--device", device, "--out", device)
        first = json.loads((emulated.folder / device / "metrics.jsonl").read_text().splitlines()[0])
        losses[device] = [first["choice_loss"], first["explanation_loss"]]
    assert losses["cuda"] == pytest.approx(losses["cpu"], rel=1e-4)


def test_rank_takes_the_device(emulated):
    message = emulated.error("rank", "generated:1", "--device", "cuda", env={"EMULATED_GPU_FAULTY": "1"})
    assert "the emulated GPU gives wrong results" in message


def test_rankers_take_turns_on_the_gpu(emulated):
    """The emulated GPU crashes if two threads use it at once."""
    runs = ["grid:1x1", "--controller", "ddr", "--duration", "10", "--seeds", "2", "--threads", "2"]
    emulated("compare", *runs, "--device", "cuda", "--out", "results")
    assert '"device": "cuda"' in (emulated.folder / "results/summary.json").read_text()


def test_a_server_stops_cleanly_beside_the_drivers_threads(emulated, serve):
    serve("--device", "cuda").stop()


def test_a_gpu_that_computes_wrongly_stops_the_run(emulated):
    message = emulated.error(*RUN, "--device", "cuda", "--out", "results", env={"EMULATED_GPU_FAULTY": "1"})
    assert "the emulated GPU gives wrong results: matmul differs" in message
    assert not (emulated.folder / "results").exists()


@pytest.fixture
def large_base(greenwise):
    """An 8B model without its weights, which must not be looked for."""
    shipped = next((greenwise.program.parent / "models").glob("dglight*/tokenizer.json")).parent
    base = greenwise.folder / "base"
    shutil.copytree(
        shipped, base, ignore=shutil.ignore_patterns("*.safetensors", "greenwise.json", "generation*")
    )
    shutil.copy(SHAPES / "llama3-8b.json", base / "config.json")
    return base


@pytest.mark.parametrize(("rank", "least_gib", "most_gib"), [(8, 20, 40), (0, 170, 230)])
def test_too_little_memory_is_refused_with_the_size_needed(emulated, large_base, rank, least_gib, most_gib):
    config = {"learner": {"lora_rank": rank}, "dglight": {"grpo_batch": 1, "warm_batch": 1}}
    (emulated.folder / "lora.json").write_text(json.dumps(config))
    arguments = [*TRAIN, "--base", large_base, "--config", "lora.json", "--device", "cuda", "--out", "model"]
    message = emulated.error(*arguments, env={"EMULATED_GPU_MIB": "16384"})
    needed = re.search(r"needs ([\d.]+) GiB to train, and the emulated GPU has 16.0 GiB free", message)
    assert least_gib < float(needed[1]) < most_gib
    assert not (emulated.folder / "model").exists()


def test_heads_that_the_kernels_do_not_take_are_refused(emulated):
    (emulated.folder / "odd.json").write_text('{"learner": {"width": 12, "heads": 2}}')
    assert "head_dim is 6" in emulated.error(
        *TRAIN, "--config", "odd.json", "--device", "cuda", "--out", "model"
    )

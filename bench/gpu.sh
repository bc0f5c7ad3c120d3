#!/bin/sh
# Builds greenwise for this machine's GPU, checks it, and times a GRPO step in the shapes of two models, beside
# transformers and PEFT if python3 has them. Arguments go to bench/grpo_torch.py.
#
# It needs CMake, gcc, g++ and the CUDA toolkit, and no network. The other libraries come from .deps, the
# system, or core-libraries.tar.xz, which `make core-libraries` packs on another machine.
set -eu
cd "$(dirname "$0")/.."
build=build-gpu
libraries=$PWD/.deps
mkdir -p $build/core
if [ -f core-libraries.tar.xz ]; then
    libraries=$PWD/$build/core
    tar -xJf core-libraries.tar.xz -C "$libraries"
fi
echo "Building in $build" >&2
{
    cmake -S . -B $build -DCMAKE_PREFIX_PATH="$libraries" -DCMAKE_BUILD_RPATH="$libraries/lib" \
        -DCMAKE_CUDA_ARCHITECTURES="${CUDAARCHS:-native}" &&
        cmake --build $build --parallel "$(nproc)" --target greenwise grpo
} >$build/log 2>&1 || { tail -n 30 $build/log >&2; exit 1; }

$build/greenwise selftest --device cuda

compare() {
    shape=bench/shapes/$1.json
    micro_batch=$2
    shift 2
    printf '\n%s, greenwise\n' "$shape"
    $build/grpo "$shape" '{"device": "cuda", "prompt_tokens": 800, "answer_tokens": 128}'
    printf '%s, transformers with PEFT\n' "$shape"
    if ! python3 -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("peft"))'; then
        echo "not installed"
        return
    fi
    python3 bench/grpo_torch.py "$shape" --device cuda --prompt-tokens 800 --answer-tokens 128 \
        --micro-batch "$micro_batch" "$@"
}

compare qwen3-0.6b 8 "$@"
compare llama3-8b 4 "$@" # PyTorch's activations for eight answers do not fit in 80 GB

"""Keeps the library's idle threads out of the caller's way."""

import os

from greenwise._core import release_threads

# The wheel has LLVM's OpenMP, whose idle threads would spin for 200 ms, in the way of PyTorch's.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("KMP_BLOCKTIME", "1")  # ms, read when threads are first needed

os.register_at_fork(before=release_threads)

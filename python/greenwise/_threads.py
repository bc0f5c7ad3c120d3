"""The wheel has LLVM's OpenMP, whose idle threads would spin for 200 ms, in the way of PyTorch's."""

import os

if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("KMP_BLOCKTIME", "1")  # ms, read when threads are first needed

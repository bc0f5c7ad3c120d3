"""Usage: beside_torch.py MODULE... Imports them in that order, then greenwise and PyTorch take turns.

The word `work` among them makes greenwise work at that point. Prints the results, which no order may change.
"""

import importlib
import json
import sys
import time
from pathlib import Path


def greenwise_work():
    import greenwise

    return {**greenwise.run("grid:2x2", "dglight", duration=90, threads=2), "timing": None}


def torch_work():
    import torch

    torch.manual_seed(0)
    layer = torch.nn.Conv2d(8, 8, 3)  # through its own oneDNN
    layer(torch.randn(16, 8, 64, 64)).square().mean().backward()
    return layer.weight.grad.sum().item()


def main():
    for name in sys.argv[1:]:
        greenwise_work() if name == "work" else importlib.import_module(name)
    import torch

    torch.set_num_threads(3)
    turns = [[torch_work(), greenwise_work()] for _ in range(2)]
    assert turns[0] == turns[1]
    assert torch.get_num_threads() == 3

    started_s = time.process_time()
    time.sleep(0.5)
    assert time.process_time() - started_s < 0.05, "greenwise's idle threads take the processors from PyTorch"
    loaded = Path("/proc/self/maps").read_text()
    assert all(name in loaded for name in ["gw_omp", "gw_dnnl", "libgomp", "libtorch_cpu"])
    print(json.dumps(turns[0]))


main()

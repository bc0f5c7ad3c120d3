"""Times greenwise.run: SCENARIO CONTROLLER, where that may name one of the functions here."""

import json
import sys
import time
from typing import Any

import greenwise
import numpy as np


def function(seen: greenwise.Observation) -> Any:
    return seen.signal.phase_lanes @ (seen.queue - seen.exit_queue)


@greenwise.batched
def batched(seen: greenwise.NetworkObservation) -> Any:
    return np.einsum("spl,sl->sp", seen.network.phase_lanes, seen.queue - seen.exit_queue)


scenario, name = sys.argv[1:]
functions: dict[str, Any] = {"function": function, "batched": batched}
started_s = time.perf_counter()
result = greenwise.run(scenario, functions.get(name, name), threads=1)
print(json.dumps({"time_s": time.perf_counter() - started_s, "outcome": result["trip_time_s"]}))

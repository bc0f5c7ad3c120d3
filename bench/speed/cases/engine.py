"""`greenwise.cityflow.Engine` beside CityFlow's, under the same script."""

import json
from collections.abc import Iterator
from functools import partial

from ..bench import Bench
from ..case import Case, Sample
from ..cityflow_files import BENCHMARKS, write_config

WORKS = (  # the worker's function, whether a replay is saved, and the row
    ("stepping", False, "steps alone"),
    ("lanes", False, "both lane counts at every step"),
    ("vehicles", False, "all five dicts at every step"),
    ("infos", False, "`get_vehicle_info` of every vehicle at every step"),
    ("looking_ahead", False, "four 10 s trials from a snapshot every 30 s"),
    ("stepping", True, "a replay"),
)


def hour(bench: Bench, module: str, work: str, replay: bool) -> Sample:
    place, roadnet, flows = BENCHMARKS["jinan1"]
    folder = bench.new_folder()
    for name in roadnet, flows:  # the replay is written beside them
        (folder / name).symlink_to(bench.data / "cityflow" / place / name)
    config = write_config(folder / "config.json", folder, roadnet, flows)
    files = {"saveReplay": replay, "roadnetLogFile": "map.json", "replayLogFile": "replay.txt"}
    config.write_text(json.dumps(json.loads(config.read_text()) | files))
    needs = [module] if module == "cityflow" else []
    # CityFlow hands each step between two threads, which is quicker on one core than across two.
    sample = bench.worker("engine.py", module, config, work, needs=needs, cores=1)
    (folder / "replay.txt").unlink(missing_ok=True)
    return sample


def cases(bench: Bench) -> Iterator[Case]:
    for work, replay, label in WORKS:
        own, peer = (
            partial(hour, bench, module, work, replay) for module in ("greenwise.cityflow", "cityflow")
        )
        yield Case(
            f"An hour of `jinan1` with {label}",
            "Python",
            own,
            {"CityFlow": peer},
            target=10,
            slow=replay or work == "infos",
        )

"""The program's commands. Each keyword is the option of that name in `greenwise COMMAND --help`."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from greenwise import _core
from greenwise._options import Path, ScenarioOptions, WorkOptions, spell
from greenwise.errors import ResultWarning
from greenwise.functions import AnyController, name_of, spell_controller
from greenwise.network import Network

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Results(dict[str, Any]):
    """The object that the program prints with --json. `print` shows its tables instead."""

    tables = ""

    def __str__(self) -> str:
        return self.tables.rstrip("\n")


class Progress(NamedTuple):
    """Where long work stands. `done` and `total` grow evenly with time; `total` is 0 if it is not known."""

    stage: str
    done: float
    total: float
    detail: str | None


Watcher = Callable[[Progress], object]


def _carry_out(
    command: str, options: list[Any], progress: Watcher | None = None, method: str | None = None
) -> Results:
    report = None if progress is None else lambda *fields: progress(Progress(*fields))
    summary, tables, cautions = _core.command(command, method, options, report)
    for line in cautions.splitlines():
        warnings.warn(line.removeprefix("warning: "), ResultWarning, stacklevel=3)
    results = Results(json.loads(summary))
    results.tables = tables
    return results


def check(scenario: Path | None = None, **options: Unpack[ScenarioOptions]) -> Results:
    """Reads a scenario, and reports its signals, phases and clearances."""
    return _carry_out("check", spell(scenario, options))


def describe(scenario: Path | None = None, **options: Unpack[ScenarioOptions]) -> Network:
    """A scenario's signals, with the lanes, movements and phases that a controller works with."""
    return Network(_core.describe(spell(scenario, options)))


def run(
    scenario: Path | None = None,
    controller: AnyController | None = None,
    *,
    signals: str | Iterable[str] | None = None,
    ranker: Path | None = None,
    progress: Watcher | None = None,
    **options: Unpack[WorkOptions],
) -> Results:
    """Simulates one controller on one scenario.

    `scenario` is "grid:4x4", a benchmark's name or a path; or leave it out and give `roadnet` and `flow`.

    `controller` is a name such as "maxpressure" or "critic:FOLDER", or a function. That gets the
    `Observation` of each signal that is asked, and returns a phase's index or name, or a score for each
    phase, or None to leave it to the fallback. It may return `(answer, reason)`. The guard keeps every safety
    timing, whatever it answers.

    `signals` are the ids of the junctions to control, if not all. The rest keep their own plans.

    `progress` is called about 20 times a second. What it or the controller raises stops the run, as Ctrl-C
    does.
    """
    controllers = [] if controller is None else [spell_controller(controller)]
    spelled = spell(scenario, {"signals": signals, "ranker": ranker, **options})
    return _carry_out("run", [*spelled, *controllers], progress)


def compare(
    scenarios: Path | Iterable[Path] | None = None,
    controllers: Iterable[AnyController] | Mapping[str, AnyController] = (),
    *,
    seeds: int | None = None,
    baseline: AnyController | None = None,
    signals: str | Iterable[str] | None = None,
    ranker: Path | None = None,
    progress: Watcher | None = None,
    **options: Unpack[WorkOptions],
) -> Results:
    """Runs every controller on every scenario, with `seeds` seeds each, and tests them against `baseline`.

    Controllers are as for `run`. A function goes by its own name, or by its key in a dict.
    """
    listed = [controllers] if isinstance(controllers, str) or callable(controllers) else controllers
    named = (
        [(str(name), each) for name, each in listed.items()]
        if isinstance(listed, Mapping)
        else [(name_of(each), each) for each in listed]
    )
    if callable(baseline):
        baseline = next((name for name, each in named if each == baseline), name_of(baseline))
    elif isinstance(baseline, str):
        baseline = os.fsdecode(spell_controller(baseline)[1])
    spelled = spell(
        scenarios, {"seeds": seeds, "baseline": baseline, "signals": signals, "ranker": ranker, **options}
    )
    return _carry_out(
        "compare", [*spelled, *(spell_controller(each, name) for name, each in named)], progress
    )


def train(
    method: str,
    scenarios: Path | Iterable[Path] | None = None,
    *,
    base: Path | None = None,
    critic: Path | None = None,
    resume: bool = False,
    progress: Watcher | None = None,
    **options: Unpack[WorkOptions],
) -> Results:
    """Learns a controller into the folder `out`, which f"{method}:{out}" then names.

    `method` is "critic", "colight", "dglight", "oracletsc", "ddr" or "ranker". After Ctrl-C, the same call
    with `resume=True` goes on from the last checkpoint.
    """
    spelled = spell(scenarios, {"base": base, "critic": critic, "resume": bool(resume), **options})
    return _carry_out("train", spelled, progress, method)

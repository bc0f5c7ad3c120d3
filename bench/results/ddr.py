"""Prints the tables of docs/ddr.md, running only the cells that are not cached."""

import argparse
import sys
from dataclasses import replace

from .__main__ import ROOT, count, full_path
from .benchmarks import figure_table, measure
from .cache import Cache
from .cells import Refusal
from .estimates import estimate
from .evidence import CITIES, Controller, Evidence, rule
from .markdown import NOT_RUN, cpu_seconds, interval, table
from .recipes import Recipes
from .runner import Runner

PROTOCOL = "field"
RULES = ("fixed", "maxpressure", "advanced-maxpressure", "actuated")
REWARDS = {"ddr-field": "Best lane", "ddr-queue-fall": "Fall in queue"}
LOCAL = {"ddr-hangzhou1": "Best lane, on `hangzhou1`"}
TRAINING_FIGURES = (("best_lane_share", 100), ("chance_share", 100), ("reward_per_episode", 1))
QUEUEING_FIGURES = ("mm1_wait_s", "webster_delay_s", "simulated_delay_s")


def unranked(who: Controller) -> Controller:
    return replace(who, name=f"{who.name}/unranked", kind="ddr-unranked")


def training_table(evidence: Evidence) -> str:
    rows = []
    for recipe, label in (REWARDS | LOCAL).items():
        cells = [evidence.recipes.cell(recipe, who.training_seed) for who in evidence.trained(recipe)]
        done = list(filter(None, map(evidence.result, cells)))
        tests = [result.output["results"]["held_out"] for result in done]
        figures = [
            interval(estimate([scale * test[key] for test in tests]), 1) if tests else NOT_RUN
            for key, scale in TRAINING_FIGURES
        ]
        rows.append([label, *figures, cpu_seconds(done)])
    return table(["Reward", "Best lane, %", "By chance, %", "Reward per episode", "CPU s"], rows)


def delay_table(evidence: Evidence) -> str:
    rows = [measure(evidence, f"`{kind}`", [rule(kind)], PROTOCOL) for kind in RULES]
    models = {"Shipped": [evidence.shipped("ddr", PROTOCOL)]}
    models |= {label: evidence.trained(recipe) for recipe, label in REWARDS.items()}
    for label, seeds in models.items():
        rows.append(measure(evidence, f"{label}, ranked", seeds, PROTOCOL))
        rows.append(measure(evidence, f"{label}, unranked", list(map(unranked, seeds)), PROTOCOL))
    for recipe, label in LOCAL.items():
        rows.append(
            measure(evidence, f"{label}, unranked", list(map(unranked, evidence.trained(recipe))), PROTOCOL)
        )
    return figure_table(rows, "delay_s", decimals=1)


def queueing_table(evidence: Evidence) -> str:
    shipped, rows = evidence.shipped("ddr", PROTOCOL), []
    for city in CITIES:
        for label, who in (("With", shipped), ("Without", unranked(shipped))):
            if not (run := evidence.run(who, city, PROTOCOL)):
                continue
            waits = [run["queueing"][key] for key in QUEUEING_FIGURES]
            decisions = run["ranking"]["decisions"] if "ranking" in run else {"learner": 1, "actuated": 0}
            low = 100 * decisions["actuated"] / sum(decisions.values())
            cells = ["undefined" if wait is None else f"{wait:.1f}" for wait in waits]
            rows.append([f"`{city}`", label, f"{low:.0f}", *cells])
    headings = ["Scenario", "Ranking", "Left to `actuated`, %", "M/M/1 s", "Webster s", "Simulated s"]
    return table(headings, rows, text_columns=2)


def render(evidence: Evidence) -> str:
    return "\n\n".join(section(evidence) for section in (training_table, delay_table, queueing_table))


def main() -> bool:
    parser = argparse.ArgumentParser(prog="python -m bench.results.ddr", description=__doc__)
    parser.add_argument("--jobs", type=count, default=1, help="cells at once (1)")
    parser.add_argument(
        "--program", type=full_path, default=ROOT / "build/greenwise", help="(build/greenwise)"
    )
    parser.add_argument("--cache", type=full_path, default=ROOT / "build/results", help="(build/results)")
    options = parser.parse_args()
    cache, recipes = Cache(options.cache, options.program), Recipes(ROOT / "models/recipes")
    wanted = Evidence(cache, recipes, ROOT / "models")
    render(wanted)
    complete = Runner(cache, wanted.asked, options.jobs, threads=1).run()
    print(render(Evidence(cache, recipes, ROOT / "models")))
    return complete


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except (Refusal, OSError) as error:
        sys.exit(str(error))

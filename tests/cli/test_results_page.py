"""The results page's figures, from made-up cells, and its statistics, against those of `compare`."""

import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from bench.results.cache import Result  # noqa: E402
from bench.results.cityflow import cityflow_section  # noqa: E402
from bench.results.estimates import holm  # noqa: E402
from bench.results.evidence import Evidence  # noqa: E402
from bench.results.page import render  # noqa: E402
from bench.results.recipes import Recipes  # noqa: E402
from bench.results.traffic_seeds import paired_difference  # noqa: E402

RECIPES = Recipes(ROOT / "models/recipes")
FIGURES = defaultdict(lambda: {"value": 0.5, "low": 0.25, "high": 0.75})
RATE = {"removals": 200, "changed": 100, "share": FIGURES["share"]}
REMOVAL = {"overall": RATE, "causes": {"wait": RATE}, "control": {"named": RATE, "unnamed": RATE}}
DIAGNOSIS = {"returns": defaultdict(lambda: FIGURES), "cause_removal": REMOVAL}


def made_up_run(cell, seed):
    """Its times are 300 + the seed; JS-GRPO's are 290 + twice the seed."""
    time_s = 290 + 2 * seed if "js-grpo" in cell.name else 300 + seed
    valid = 0 if "untuned" in cell.name else 1000
    return {
        **dict.fromkeys(("att_s", "trip_time_s", "delay_s", "max_wait_s"), time_s),
        "controller": cell.name,
        "traffic_fingerprint": seed,
        "decisions": 1000,
        "safety": {"violations": 0, "fallbacks": 1000 - valid},
        "language": {"decisions": 1000, "valid": valid, "faithful": valid * 99 // 100, "confidence": 0.9},
        "libsignal": {"travel_time_s": time_s, "queue": 1, "throughput": 1},
        "resco": {"delay_s": time_s},
        "vehicles": {"teleports": 0},
        "results": {"hurdle": 3} if cell.trains else [],
    }


class MadeUpCache:
    def __init__(self, holds):
        self.holds = holds

    def folder(self, cell):
        return cell.name

    def model_folder(self, model):
        return None

    def result(self, cell):
        output = made_up_run(cell, cell.training_seed)
        if cell.command == ("diagnose",):
            output = {"results": [{**output, **DIAGNOSIS}]}
        if cell.command == ("compare",):
            output = {"results": [{**output, "runs": [made_up_run(cell, seed) for seed in range(5)]}]}
        return Result(output, 10, True, "a processor") if self.holds(cell) else None


def page_of(holds):
    evidence = Evidence(MadeUpCache(holds), RECIPES, ROOT / "models")
    return render(evidence), set(evidence.asked)


def test_an_empty_cache_asks_for_every_cell_and_shows_no_measured_figure():
    (empty, asked_empty), (full, asked_full) = page_of(lambda cell: False), page_of(lambda cell: True)
    assert asked_empty == asked_full
    assert len({cell.name for cell in asked_full}) == len(asked_full)
    assert "not run" not in full
    assert "| `field` | `wait` | 5 of 5 | 1,000 | 50.00% |" in full
    rows = [
        line for line in empty.splitlines() if line.startswith("| ") and not re.search(r"\[[DLECOR]\]", line)
    ]
    assert not any(re.search(r"\d\.\d", row) for row in rows)


def test_rows_count_their_seeds_and_pair_by_them():
    page, _ = page_of(
        lambda cell: cell.training_seed < 4 and not re.search("js-grpo/seed0/jinan2", cell.name)
    )
    # Student's t is 3.182 with 3 degrees of freedom, and 4.303 with 2.
    assert "| `critic`, retrained | 4 of 5 | 301.50 ± 2.05 |" in page
    assert "| JS-GRPO | 3 of 5 | 294.00 ± 4.97 | 294.00 ± 4.97 | 99.00% | 0.00% | 10 |" in page
    assert "| JS-GRPO | 3 of 5 | -8.00 ± 2.48 |" in page
    assert re.findall(r"^(.*): 100.00% of the answers were invalid", page, re.MULTILINE) == ["Untuned"]


def test_the_page_says_when_no_mechanism_of_oracletsc_helps():
    page, _ = page_of(lambda cell: True)
    assert "| Bonus only | Plain PPO | no difference shown | +0.0 | n/a |" in page
    assert "Neither mechanism is shown to help" in page
    assert "Neither mechanism" not in page_of(lambda cell: "bonus-only" not in cell.name)[0]
    assert RECIPES.cell("oracletsc-plain", 3).parent == RECIPES.cell("oracletsc-warm-cityflow1x1", 3)


def test_the_page_counts_the_cities_where_a_model_beats_actuated():
    class FasterInJinan(MadeUpCache):
        def result(self, cell):
            result = super().result(cell)
            if re.search("sensing/range=150m,miss=10%/critic/jinan", cell.name):
                for run in result.output["results"][0]["runs"]:
                    run["delay_s"] -= 5
            return result

    page = render(Evidence(FasterInJinan(lambda cell: True), RECIPES, ROOT / "models"))
    assert "| 297.0 ± 2.0 | 302.0 ± 2.0 | 302.0 ± 2.0 | 3 of 5 | 0 of 5 |" in page
    assert "| A camera | `range=150m,miss=10%` | 300.0 | 300.0 | 297.0 | 300.0 |" in page


def test_the_figures_on_cityflow_are_those_recorded_for_the_shipped_critic(tmp_path):
    def section(models):
        return "\n\n".join(cityflow_section(Evidence(MadeUpCache(lambda cell: True), RECIPES, models)))

    shipped = section(ROOT / "models")
    assert shipped in (ROOT / "docs/results.md").read_text() and "published ATT on 5 of 5" in shipped
    shutil.copytree(ROOT / "models/critic-field", tmp_path / "critic-llmlight")
    assert "| on | not run |" in section(tmp_path) and "is below" not in section(tmp_path)


def test_the_recipes_are_what_the_page_says():
    for path in RECIPES.folder.iterdir():
        recipe = RECIPES.read(path.stem)
        generated = all(name.startswith(("grid:", "models/streets/")) for name in recipe["scenarios"])
        on_its_map = recipe["scenarios"] == [path.stem.removeprefix(f"{recipe['method']}-")]
        assert generated or on_its_map or recipe["method"] == "oracletsc"
    assert RECIPES.read("dglight-llmlight")["config"]["dglight"]["teacher"] == "critic"
    assert RECIPES.read("ablation-grpo-critic")["config"]["dglight"].get("teacher") != "critic"
    critic = RECIPES.cell("dglight-field", 3).parent
    assert critic == RECIPES.cell("critic-field", 3)


@pytest.mark.parametrize("seeds", [2, 3, 4, 5, 8])
def test_paired_tests_agree_with_compare(greenwise, seeds):
    controllers = [f"--controller={name}" for name in ("sotl", "fixed", "actuated", "maxpressure")]
    options = ("--baseline", "sotl", "--seeds", seeds, "--duration", 300, "--threads", 1)
    baseline, *others = greenwise.json("compare", "grid:1x1", *controllers, *options)["results"]
    found = [paired_difference(result, baseline) for result in others]
    for result, estimate, holm_p in zip(others, found, holm(found), strict=True):
        wanted = result["differences"]["trip_time_s"]
        got = (estimate.mean, estimate.mean + estimate.margin, estimate.p, holm_p)
        assert got == pytest.approx([wanted[key] for key in ("mean", "high", "p", "holm_p")], rel=1e-6)

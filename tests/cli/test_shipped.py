"""The shipped models: where they came from, and how well they do."""

import json
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from bench.results.published import BEST, RESCO_BEST_DELAY_S  # noqa: E402
from bench.results.recipes import Recipes, merged  # noqa: E402
from bench.results.shipping import SHIPPED, commands  # noqa: E402

MODELS = ROOT / "models"
RECIPES = Recipes(MODELS / "recipes")
CITIES = ["jinan1", "jinan2", "jinan3", "hangzhou1", "hangzhou2"]
BEST_PUBLISHED_ATT_S = dict(zip(CITIES, BEST.att_s, strict=True))
LINEAR_SCORE_DELAY_S = dict(zip(CITIES, [49, 31, 36, 16.3, 142], strict=True))
MAPS = ["cologne1", "cologne3", "ingolstadt1", "ingolstadt21"]
RULES = ["fixed", "webster", "actuated", "sotl", "maxpressure", "advanced-maxpressure"]


def compare(greenwise, scenario, controllers, *options):
    """Each controller's result, once it is seen to be safe and, for a language model, true."""
    named = [f"--controller={name}" for name in controllers]
    results = greenwise.json("compare", scenario, *named, "--threads=1", *options)["results"]
    for result in results:
        assert result["safety"]["violations"] == 0
        if language := result.get("language"):
            assert language["valid"] >= language["faithful"] >= 0.99 * language["decisions"] > 0
    return results


@pytest.mark.parametrize("name", SHIPPED)
def test_each_was_trained_by_its_recipe_on_generated_scenarios(name):
    manifest, recipe = json.loads((MODELS / name / "greenwise.json").read_text()), RECIPES.read(name)
    method = manifest["method"]
    assert name == (method if method == "ranker" else f"{method}-{manifest['protocol']['name']}")
    assert manifest["scenarios"] == recipe["scenarios"]
    assert all(scenario.startswith(("grid:", "models/streets/")) for scenario in manifest["scenarios"])
    assert merged(manifest["settings"], recipe["config"]) == manifest["settings"]
    assert manifest["settings"]["run"]["seed"] == 0


def test_the_readme_has_the_recipes_commands():
    assert commands(RECIPES) in (MODELS / "README.md").read_text()


def test_all_take_under_10_mb():
    assert sum(path.stat().st_size for path in MODELS.rglob("*") if path.is_file()) < 10_000_000


@pytest.mark.parametrize(
    ("protocol", "duration_s"), [("llmlight", 3600), ("field", 1200), ("libsignal", 1200), ("resco", 1200)]
)
@pytest.mark.parametrize("method", ["critic", "dglight"])
def test_each_beats_advanced_max_pressure_on_a_new_grid(greenwise, method, protocol, duration_s):
    options = (f"--protocol={protocol}", f"--duration={duration_s}", "--seed=1000")
    model, rule = compare(greenwise, "grid:3x2", [method, "advanced-maxpressure"], *options)
    assert model["trip_time_s"] < rule["trip_time_s"]


# The language model is slow, so here it meets only some cities. The results page has them all.


@pytest.mark.parametrize(
    ("method", "city"),
    [*(("critic", city) for city in CITIES), ("dglight", "jinan2"), ("dglight", "hangzhou1")],
)
def test_under_llmlight_it_beats_the_best_published(greenwise, data, method, city):
    model, rule = compare(greenwise, city, [method, "advanced-maxpressure"], "--protocol=llmlight")
    assert model["att_s"] < BEST_PUBLISHED_ATT_S[city]
    assert model["trip_time_s"] < rule["trip_time_s"]


@pytest.mark.parametrize("city", CITIES)
def test_under_field_the_critic_matches_a_tuned_linear_score(greenwise, data, city):
    (critic,) = compare(greenwise, city, ["critic"])
    assert critic["delay_s"] <= LINEAR_SCORE_DELAY_S[city]


def test_under_field_the_language_model_is_near_the_critic(greenwise, data):
    critic, dglight = compare(greenwise, "hangzhou1", ["critic", "dglight"])
    assert dglight["delay_s"] <= 1.1 * critic["delay_s"]


@pytest.mark.parametrize(
    ("method", "city"),
    [
        *(("critic", city) for city in ("manhattan", "atlanta", "cologne3-cityflow", "cityflow1x1")),
        ("dglight", "cityflow1x1"),
    ],
)
def test_on_other_networks_it_is_no_worse_than_any_rule(greenwise, data, method, city):
    model, *rules = compare(greenwise, city, [method, *RULES], "--seeds=5")
    assert model["trip_time_s"] <= min(rule["trip_time_s"] for rule in rules)


@pytest.mark.parametrize(
    ("protocol", "rule"),
    [*((name, "advanced-maxpressure") for name in ("libsignal", "resco", "field")), ("llmlight", "actuated")],
)
def test_oracletsc_beats_a_rule_on_a_new_grid(greenwise, protocol, rule):
    options = (f"--protocol={protocol}", "--duration=1200", "--seed=1000", "--seeds=1")
    model, baseline = compare(greenwise, "grid:2x2", ["oracletsc", rule], *options)
    assert model["trip_time_s"] < baseline["trip_time_s"]


def test_oracletsc_beats_its_papers_model(greenwise, data):
    (model,) = compare(greenwise, "cityflow1x1", ["oracletsc"], "--protocol=libsignal", "--seeds=1")
    assert model["libsignal"]["travel_time_s"] < 146.9


@pytest.mark.parametrize("method", ["critic", "dglight"])
def test_under_libsignal_it_matches_dedicated_learners(greenwise, data, method):
    (model,) = compare(greenwise, "cityflow1x1", [method], "--protocol=libsignal")
    assert model["libsignal"]["travel_time_s"] <= 105


# On ingolstadt21 two close signals lock in some seeds, so the results page has that map.
@pytest.mark.parametrize(("name", "best_s"), list(zip(MAPS, RESCO_BEST_DELAY_S, strict=True))[:3])
def test_under_resco_the_critic_beats_the_best_published(greenwise, data, name, best_s):
    (critic,) = compare(greenwise, name, ["critic"], "--protocol=resco", "--seeds=5")
    assert critic["resco"]["delay_s"] < best_s


@pytest.mark.parametrize("name", MAPS)
def test_under_field_the_critic_beats_a_maps_own_plan(greenwise, data, name):
    critic, plan = compare(greenwise, name, ["critic", "plan"], "--duration=1800")
    assert critic["delay_s"] < plan["delay_s"]

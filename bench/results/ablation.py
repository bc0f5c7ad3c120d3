"""The page's section on what each part of dglight's training contributes."""

import statistics
from typing import NamedTuple

from .benchmarks import Row, all_runs, answer_totals, figure_table, measure
from .estimates import Estimate, estimate, holm
from .evidence import TRAINING_SEEDS, Evidence
from .markdown import NOT_RUN, cpu_seconds, interval, p_value, paragraph, share, table

WARM_START_FOLDER = "warm-start"


class Variant(NamedTuple):
    label: str
    recipe: str
    part: str = ""


WARM_START = Variant("Warm start only", "ablation-grpo-critic", WARM_START_FOLDER)
VARIANTS = (
    Variant("Untuned", "ablation-untuned"),
    WARM_START,
    Variant("GRPO with the paper's critic", "ablation-grpo-colight"),
    Variant("GRPO with our critic", "ablation-grpo-critic"),
    Variant("JS-GRPO", "ablation-js-grpo"),
    Variant("Imitation of our critic", "dglight-llmlight", WARM_START_FOLDER),
    Variant("Imitation, then GRPO (the shipped recipe)", "dglight-llmlight"),
)


def city_means(row: Row, key: str) -> dict[int, float]:
    """By training seed."""
    return {seed: statistics.fmean(run[key] for run in runs) for seed, runs in row.runs.items()}


def mean_figure(row: Row, key: str) -> str:
    return interval(estimate(list(city_means(row, key).values())) if row.runs else None)


def differences(row: Row, baseline: Row, key: str) -> list[float]:
    own, theirs = city_means(row, key), city_means(baseline, key)
    return [own[seed] - theirs[seed] for seed in own if seed in theirs]


def mean_difference(row: Row, baseline: Row, key: str) -> Estimate | None:
    values = differences(row, baseline, key)
    return estimate(values) if values else None


def fallbacks(row: Row) -> tuple[int, int]:
    """The decisions that were left to the fallback, and all decisions."""
    runs = all_runs(row)
    return sum(run["safety"]["fallbacks"] for run in runs), sum(run["decisions"] for run in runs)


def shares(row: Row) -> list[str]:
    answers, _, faithful = answer_totals(all_runs(row))
    return [share(faithful, answers), share(*fallbacks(row))] if row.runs else [NOT_RUN] * 2


def training_time(evidence: Evidence, variant: Variant) -> str:
    results = [evidence.result(evidence.recipes.cell(variant.recipe, seed)) for seed in range(TRAINING_SEEDS)]
    return "part of " * bool(variant.part and any(results)) + cpu_seconds(list(filter(None, results)))


def summary_table(evidence: Evidence, rows: dict[Variant, Row]) -> str:
    lines = [
        [row.label, row.seeds, mean_figure(row, "att_s"), mean_figure(row, "trip_time_s"), *shares(row)]
        + [training_time(evidence, variant)]
        for variant, row in rows.items()
    ]
    return table(["Training", "Seeds", "ATT s", "Trip s", "Faithful", "Fallback", "Training CPU s"], lines)


def fallback_notes(rows: dict[Variant, Row]) -> list[str]:
    return [
        paragraph(
            f"""{row.label}: {share(*fallbacks(row))} of the answers were invalid and `advanced-maxpressure`
            decided instead, so the figures are the fallback's, not the model's."""
        )
        for row in rows.values()
        if 2 * fallbacks(row)[0] > fallbacks(row)[1]
    ]


def paired_table(rows: dict[Variant, Row]) -> str:
    baseline = rows[WARM_START]
    others = [row for variant, row in rows.items() if variant != WARM_START]
    trips = [mean_difference(row, baseline, "trip_time_s") for row in others]
    lines = [
        [row.label, f"{len(differences(row, baseline, 'att_s'))} of {TRAINING_SEEDS}"]
        + [interval(mean_difference(row, baseline, "att_s"), sign="+"), interval(trip, sign="+"), p_value(p)]
        for row, trip, p in zip(others, trips, holm(trips), strict=True)
    ]
    return table(["Training", "Seeds", "ATT s", "Trip s", "Holm p, for trip time"], lines)


def ablation_section(evidence: Evidence) -> list[str]:
    rows = {v: measure(evidence, v.label, evidence.trained(v.recipe, v.part), "llmlight") for v in VARIANTS}
    return [
        "## Ablation",
        paragraph(
            """The small language model under `llmlight`, by the `ablation-*` and `dglight-llmlight` recipes.
            Each seed's figure is its mean over the five benchmarks. The paper's critic is `colight`, trained
            on generated grids. The warm start imitates a plain rule, and is that of the run with our critic;
            the imitation is the warm start of the shipped recipe, which also gives long waits a little
            weight. JS-GRPO's prompts cost more to score, so it gets fewer, for about the same time.
            The imitation is not matched in budget: it has more rounds than the plain warm start, and more
            time than a GRPO run. "Untuned" has random weights. Training time leaves out the critic's."""
        ),
        summary_table(evidence, rows),
        *fallback_notes(rows),
        "Less the warm start's figure, paired by training seed:",
        paired_table(rows),
        "ATT in seconds, by city:",
        figure_table(list(rows.values()), "att_s"),
    ]

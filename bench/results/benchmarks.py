"""The page's sections on the five benchmarks, as they are recorded."""

from collections.abc import Sequence
from typing import NamedTuple

from . import published
from .cells import Json
from .cityflow import cityflow_section
from .estimates import estimate
from .evidence import CITIES, METHODS, PROTOCOLS, RULES, Controller, Evidence, rule
from .markdown import NOT_RUN, interval, paragraph, share, table

PRETRAINED_CITIES = ("hangzhou1", "jinan2")


class Row(NamedTuple):
    label: str
    seeds: str
    runs: dict[int, list[Json]]  # each city's, by training seed


def measure(
    evidence: Evidence, label: str, who: Sequence[Controller], protocol: str, cities: Sequence[str] = CITIES
) -> Row:
    runs = evidence.runs(who, protocol, cities)
    return Row(label, f"{len(runs)} of {len(who)}" if who[0].model else "", runs)


def learned_rows(evidence: Evidence, method: str, protocol: str) -> list[Row]:
    return [
        measure(evidence, f"**`{method}`, shipped**", [evidence.shipped(method, protocol)], protocol),
        measure(evidence, f"`{method}`, retrained", evidence.trained(f"{method}-{protocol}"), protocol),
    ]


def all_rows(evidence: Evidence, protocol: str) -> list[Row]:
    rules = [measure(evidence, f"`{kind}`", [rule(kind)], protocol) for kind in RULES]
    return rules + [row for method in METHODS for row in learned_rows(evidence, method, protocol)]


def figures(row: Row, key: str, city_count: int, decimals: int = 2) -> list[str]:
    if not row.runs:
        return [NOT_RUN] * city_count
    return [
        interval(estimate([runs[city][key] for runs in row.runs.values()]), decimals)
        for city in range(city_count)
    ]


def figure_table(
    rows: Sequence[Row],
    key: str,
    decimals: int = 2,
    papers: Sequence[published.Published] = (),
    cities: Sequence[str] = CITIES,
) -> str:
    printed = [
        [
            f"{paper.method} [{paper.source}]",
            "",
            *(f"{paper.att_s[CITIES.index(city)]:.2f}" for city in cities),
        ]
        for paper in papers
    ]
    measured = [[row.label, row.seeds, *figures(row, key, len(cities), decimals)] for row in rows]
    return table(["Controller", "Seeds", *cities], printed + measured)


def against_best_published(rows: Sequence[Row]) -> str:
    sentences = []
    for row in rows:
        if row.seeds and row.runs:
            below = [
                run["att_s"] < best_s
                for runs in row.runs.values()
                for run, best_s in zip(runs, published.BEST.att_s, strict=True)
            ]
            sentences.append(f"- {row.label.strip('*')}: {sum(below)} of {len(below)}")
    return "\n".join(["Runs with an ATT below the best published for their city:\n", *sentences]) * bool(
        sentences
    )


def llmlight_section(evidence: Evidence) -> list[str]:
    rows = all_rows(evidence, "llmlight")
    return [
        "## Under `llmlight`",
        "### ATT in seconds",
        figure_table(rows, "att_s", papers=published.ALL),
        paragraph(
            f"""{published.SOURCES} The papers' simulator changes lanes, and the runs here do not; see
            [the simulator](simulator.md). ATT leaves out waiting to enter, so judge by trip time."""
        ),
        against_best_published(rows),
        *cityflow_section(evidence),
        "### Trip time in seconds",
        figure_table(rows, "trip_time_s"),
        "### Longest wait in seconds",
        "This protocol has no limit on a red.",
        figure_table(rows, "max_wait_s", decimals=0),
    ]


def field_section(evidence: Evidence) -> list[str]:
    rows = all_rows(evidence, "field")
    return [
        "## Under `field`",
        "### Delay in seconds",
        figure_table(rows, "delay_s"),
        "### Longest wait in seconds",
        figure_table(rows, "max_wait_s", decimals=0),
    ]


def answer_totals(runs: Sequence[Json]) -> tuple[int, int, int]:
    """How many answers there were, and how many were valid and faithful."""
    answers, valid, faithful = (
        sum(round(run["language"][key]) for run in runs) for key in ("decisions", "valid", "faithful")
    )
    return answers, valid, faithful


def answer_counts(runs: Sequence[Json]) -> list[str]:
    if not runs:
        return [NOT_RUN] * 4
    answers, valid, faithful = answer_totals(runs)
    return [f"{answers:,}", f"{valid:,}", f"{faithful:,}", share(faithful, answers)]


def all_runs(row: Row) -> list[Json]:
    return [run for runs in row.runs.values() for run in runs]


ANSWER_HEADINGS = ("Answers", "Valid", "Faithful", "Faithful share")


def answers_section(evidence: Evidence) -> list[str]:
    lines = [
        [row.label, f"`{protocol}`", row.seeds, *answer_counts(all_runs(row))]
        for protocol in PROTOCOLS
        for row in learned_rows(evidence, "dglight", protocol)
    ]
    return [
        "## Valid and faithful answers",
        "Summed over the runs on the five benchmarks. [DGLight](dglight.md) defines both words.",
        table(["Controller", "Protocol", "Seeds", *ANSWER_HEADINGS], lines, text_columns=2),
    ]


def pretrained_section(evidence: Evidence) -> list[str]:
    cities, tuned = PRETRAINED_CITIES, evidence.trained("smollm2-llmlight", seeds=1)
    smol = measure(evidence, "**SmolLM2-135M-Instruct**", tuned, "llmlight", cities)
    rows = [measure(evidence, "`maxpressure`", [rule("maxpressure")], "llmlight", cities), smol]
    papers = (published.UNTUNED_8B, published.LIGHTGPT_SMALL, published.LIGHTGPT_8B, published.DGLIGHT_8B)
    settings = evidence.recipes.read("smollm2-llmlight")["config"].get("dglight", {})
    method = "imitates the critic" if settings.get("teacher") == "critic" else "imitates a plain rule"
    return [
        "## A pretrained model",
        paragraph(
            f"""SmolLM2-135M-Instruct with a LoRA adapter, under `llmlight`. Its warm start {method}, and
            {"there is no GRPO" if settings.get("grpo_rounds") == 0 else "GRPO follows"}. ATT in seconds:"""
        ),
        figure_table(rows, "att_s", papers=papers, cities=cities),
        "Trip time in seconds:",
        figure_table(rows, "trip_time_s", cities=cities),
        table(["Controller", *ANSWER_HEADINGS], [[smol.label, *answer_counts(all_runs(smol))]]),
    ]

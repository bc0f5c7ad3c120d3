"""The page's section on OracleTSC: its two mechanisms, their settings, and transfer between its junctions."""

import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .cells import Json
from .estimates import CONFIDENCE, Estimate, estimate, holm
from .evidence import TRAFFIC_SEEDS, TRAINING_SEEDS, Evidence
from .markdown import NOT_RUN, interval, p_value, paragraph, table
from .oracletsc_models import pretrained, shipped

PROTOCOL = "libsignal"
HOME, AWAY = "cityflow1x1", "cologne1"
JITTER_S = 30

Figure = Callable[[Json], float]


class Variant(NamedTuple):
    label: str
    recipe: str


WARM_START = Variant("Warm start only", f"oracletsc-warm-{HOME}")
PLAIN = Variant("Plain PPO", "oracletsc-plain")
BOTH = Variant("Hurdle and bonus", f"oracletsc-{HOME}")
MECHANISMS = (
    Variant("Hurdle only", "oracletsc-hurdle-only"),
    Variant("Bonus only", "oracletsc-bonus-only"),
    BOTH,
)
SETTINGS = (
    Variant("H = 1", "oracletsc-hurdle-1"),
    Variant("H = 8", "oracletsc-hurdle-8"),
    Variant("G = 2", "oracletsc-group-2"),
    Variant("G = 4", "oracletsc-group-4"),
)


class Row(NamedTuple):
    label: str
    results: dict[int, Json]  # by training seed, each a mean over traffic seeds

    @property
    def seeds(self) -> str:
        return f"{len(self.results)} of {TRAINING_SEEDS}"


def travel_time_s(result: Json) -> float:
    return float(result["libsignal"]["travel_time_s"])


def trip_time_s(result: Json) -> float:
    return float(result["trip_time_s"])


def confidence_percent(result: Json) -> float:
    return float(100 * result["language"]["confidence"])


def faithful_percent(result: Json) -> float:
    return float(100 * result["language"]["faithful"] / result["language"]["decisions"])


def measure(evidence: Evidence, variant: Variant, city: str) -> Row:
    found = {
        who.training_seed: evidence.over_seeds(who, city, PROTOCOL, JITTER_S)
        for who in evidence.trained(variant.recipe)
    }
    return Row(variant.label, {seed: result for seed, result in found.items() if result})


def mean(row: Row, figure: Figure) -> str:
    return interval(estimate([figure(result) for result in row.results.values()]) if row.results else None, 1)


def difference(row: Row, baseline: Row) -> Estimate | None:
    values = [
        trip_time_s(result) - trip_time_s(baseline.results[seed])
        for seed, result in row.results.items()
        if seed in baseline.results
    ]
    return estimate(values) if values else None


def figures_table(rows: Sequence[Row]) -> str:
    figures = (travel_time_s, trip_time_s, confidence_percent, faithful_percent)
    return table(
        ["Training", "Seeds", "Travel s", "Trip s", "Confidence %", "Faithful %"],
        [[row.label, row.seeds, *(mean(row, figure) for figure in figures)] for row in rows],
    )


def verdict(change: Estimate | None, p: float | None) -> str:
    if not change:
        return NOT_RUN
    if p is None or p >= 1 - CONFIDENCE:
        return "no difference shown"
    return "better" if change.mean < 0 else "worse"


def paired_table(pairs: Sequence[tuple[Row, Row]]) -> str:
    changes = [difference(row, baseline) for row, baseline in pairs]
    lines = [
        [row.label, baseline.label, verdict(change, p), interval(change, 1, "+"), p_value(p)]
        for (row, baseline), change, p in zip(pairs, changes, holm(changes), strict=True)
    ]
    return table(["Training", "Against", "Verdict", "Trip s", "Holm p"], lines, text_columns=3)


def helpful_mechanisms(rows: Sequence[Row], plain: Row) -> str:
    changes = [difference(row, plain) for row in rows]
    verdicts = [verdict(change, p) for change, p in zip(changes, holm(changes), strict=True)]
    if NOT_RUN in verdicts or "better" in verdicts:
        return ""
    return "**Neither mechanism is shown to help here, alone or together.**"


def calibrated_hurdle(evidence: Evidence) -> str:
    results = [evidence.result(evidence.recipes.cell(BOTH.recipe, seed)) for seed in range(TRAINING_SEEDS)]
    hurdles = [result.output["results"]["hurdle"] for result in results if result]
    return f", which gave {statistics.fmean(hurdles):.1f} vehicles on average" if hurdles else ""


def ablation(evidence: Evidence) -> list[str]:
    rows = {v: measure(evidence, v, HOME) for v in (WARM_START, PLAIN, *MECHANISMS, *SETTINGS)}
    mechanisms = [rows[variant] for variant in MECHANISMS]
    return [
        "### The hurdle and the bonus",
        paragraph(
            f"""Trained and run on `{HOME}`. The variants of a seed share one warm start, and have equally
            many decisions of PPO, half as many as by default. H is calibrated{calibrated_hurdle(evidence)},
            and G is 8, unless a row says otherwise. "Bonus only" has H = 0, so any fall opens its gate."""
        ),
        figures_table(list(rows.values())),
        "Differences are paired by training seed. What PPO adds:",
        paired_table([(rows[variant], rows[WARM_START]) for variant in (PLAIN, BOTH)]),
        "What each mechanism adds:",
        paired_table([(row, rows[PLAIN]) for row in mechanisms]),
        paragraph(
            f"""{helpful_mechanisms(mechanisms, rows[PLAIN])} Without the bonus, the hurdle takes the same
            from every reward, and the value head and the normalised advantages take that out again. So
            "hurdle only" shows little but how far two runs drift apart."""
        ),
        "The hurdle's size, and G, with both mechanisms on:",
        paired_table([(rows[variant], rows[BOTH]) for variant in SETTINGS]),
    ]


def transfer_to(evidence: Evidence, city: str, other: str) -> list[str]:
    warm_away, away, warm_home, home = rows = [
        measure(evidence, Variant(f"{stage} on `{place}`", f"oracletsc-{prefix}{place}"), city)
        for place in (other, city)
        for stage, prefix in (("Warm start", "warm-"), ("PPO", ""))
    ]
    pairs = [(away, warm_away), (away, warm_home), (away, home), (home, warm_home)]
    return [f"### From `{other}` to `{city}`", figures_table(rows), paired_table(pairs)]


def oracletsc_section(evidence: Evidence) -> list[str]:
    return [
        "## OracleTSC",
        paragraph(
            f"""[OracleTSC](oracletsc.md) under `{PROTOCOL}`. Unlike the others, most models here were
            trained on a real junction. Each seed's figure is its mean over {TRAFFIC_SEEDS} traffic seeds with
            {JITTER_S} s of jitter. Travel time is LibSignal's; on SUMO it counts only finished trips, so the
            paired tests use trip time. A decision counts as faithful if its likeliest answer is, or a sampled
            one for the same phase."""
        ),
        *ablation(evidence),
        *transfer_to(evidence, AWAY, HOME),
        *transfer_to(evidence, HOME, AWAY),
        *pretrained(evidence),
        *shipped(evidence),
    ]

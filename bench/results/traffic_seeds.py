"""The page's sections that average over traffic seeds: other networks, and paired tests."""

from typing import NamedTuple

from .cells import Json, Refusal
from .estimates import Estimate, estimate, holm
from .evidence import CITIES, METHODS, RULES, TRAFFIC_SEEDS, Evidence, rule
from .markdown import NOT_RUN, interval, p_value, paragraph, share, table

OTHER_CITIES = ("manhattan", "atlanta", "cologne3-cityflow", "cityflow1x1")
JITTER_S = 30
JAM_S = 600


def trip_times(result: Json) -> list[float]:
    return [run["trip_time_s"] for run in result["runs"]]


def marked_trip_time(result: Json | None) -> str:
    if not result:
        return NOT_RUN
    jammed = any(run["max_wait_s"] >= JAM_S for run in result["runs"])
    return interval(estimate(trip_times(result)), decimals=1) + " †" * jammed


def faithful_share(result: Json | None) -> str:
    if not result:
        return NOT_RUN
    faithful, answers = (
        sum(run["language"][key] for run in result["runs"]) for key in ("faithful", "decisions")
    )
    return share(faithful, answers)


def other_networks_section(evidence: Evidence) -> list[str]:
    controllers = {f"`{kind}`": rule(kind) for kind in ("plan", *RULES)}
    controllers |= {f"**`{method}`, shipped**": evidence.shipped(method, "field") for method in METHODS}
    results = {
        label: [evidence.over_seeds(who, city, "field") for city in OTHER_CITIES]
        for label, who in controllers.items()
    }
    rows = [[label, *map(marked_trip_time, row)] for label, row in results.items()]
    rows.append(["`dglight`'s faithful share", *map(faithful_share, results["**`dglight`, shipped**"])])
    return [
        "## Other networks",
        paragraph(
            f"""Trip time in seconds under `field`, as the mean of {TRAFFIC_SEEDS} seeds without jitter. These
            vary only first lanes, tie-breaks and a controller's own randomness, and the intervals cover no
            more. `plan` is the file's own timing, which no protocol limits."""
        ),
        table(["Controller", *OTHER_CITIES], rows),
        f"† In some run a vehicle stood for {JAM_S} s or more, so the figure may reflect a jam.",
    ]


class Pair(NamedTuple):
    labels: list[str]
    difference: Estimate | None


def paired_difference(result: Json, baseline: Json) -> Estimate:
    pairs = list(zip(result["runs"], baseline["runs"], strict=True))
    if any(a["traffic_fingerprint"] != b["traffic_fingerprint"] for a, b in pairs):
        raise Refusal(f"{result['scenario']}: cached comparisons met different traffic; --clear 'compare/*'")
    return estimate([a["trip_time_s"] - b["trip_time_s"] for a, b in pairs])


def pairs_in(evidence: Evidence, city: str) -> list[Pair]:
    rules = [evidence.over_seeds(rule(kind), city, "llmlight", JITTER_S) for kind in RULES]
    best = min(filter(None, rules), key=lambda result: result["trip_time_s"]) if all(rules) else None
    baseline = [f"`{best['controller']}`", f"{best['trip_time_s']:.2f}"] if best else [NOT_RUN] * 2
    pairs = []
    for method in METHODS:
        own = evidence.over_seeds(evidence.shipped(method, "llmlight"), city, "llmlight", JITTER_S)
        labels = [city, f"`{method}`", *baseline, f"{own['trip_time_s']:.2f}" if own else NOT_RUN]
        pairs.append(Pair(labels, paired_difference(own, best) if own and best else None))
    return pairs


def paired_section(evidence: Evidence) -> list[str]:
    pairs = [pair for city in CITIES for pair in pairs_in(evidence, city)]
    rows = [
        [
            *labels,
            interval(difference, sign="+"),
            p_value(difference.p if difference else None),
            p_value(holm_p),
        ]
        for (labels, difference), holm_p in zip(pairs, holm([pair.difference for pair in pairs]), strict=True)
    ]
    headings = ["City", "Shipped model", "Best rule", "Rule's trip s", "Model's trip s", "Difference s"]
    return [
        "## Paired tests",
        paragraph(
            f"""Trip time under `llmlight` with `--seeds {TRAFFIC_SEEDS} --jitter {JITTER_S}`: each seed moves
            every departure by up to {JITTER_S} s, and gives all controllers the same traffic. The best rule
            is the one with the lowest mean on those runs. `p` is from a two-sided paired t test, and Holm's
            correction is for the whole table. The intervals cover departure times, not other days or other
            training seeds."""
        ),
        table([*headings, "p", "Holm p"], rows, text_columns=3),
    ]

"""The page's section on `greenwise diagnose`."""

from .cells import Json
from .evidence import CITIES, PROTOCOLS, Evidence
from .markdown import NOT_RUN, paragraph, share, table

# A heading, and the figure's place in a critic's "returns".
CRITIC_FIGURES = (
    ("Value RMSE", "values", "rmse"),
    ("Value R²", "values", "r_squared"),
    ("Value slope", "values", "slope"),
    ("Difference R²", "differences", "r_squared"),
    ("Difference slope", "differences", "slope"),
    ("Rank correlation", "choices", "rank_correlation"),
    ("Top choice best", "choices", "best_share"),
)


def with_interval(figure: Json) -> str:
    if figure["value"] is None:
        return "n/a"
    decimals = 2 if abs(figure["value"]) < 10 else 0
    bounds = (
        "" if figure["low"] is None else f" ({figure['low']:.{decimals}f} to {figure['high']:.{decimals}f})"
    )
    return f"{figure['value']:.{decimals}f}{bounds}"


def critic_figures(result: Json | None) -> list[str]:
    return [
        with_interval(result["returns"][part][key]) if result else NOT_RUN for _, part, key in CRITIC_FIGURES
    ]


def critics_table(evidence: Evidence) -> str:
    critics = [(evidence.shipped("critic", protocol), protocol) for protocol in PROTOCOLS]
    critics.append((evidence.trained("colight-llmlight")[0], "llmlight"))
    rows = [
        [f"`{who.kind}`", f"`{protocol}`", city, *critic_figures(evidence.diagnosis(who, city, protocol))]
        for who, protocol in critics
        for city in CITIES
    ]
    return table(
        ["Critic", "Protocol", "City", *(figure[0] for figure in CRITIC_FIGURES)], rows, text_columns=3
    )


def cause_removals(evidence: Evidence, protocol: str) -> list[Json | None]:
    """For each city."""
    results = [evidence.diagnosis(evidence.shipped("dglight", protocol), city, protocol) for city in CITIES]
    return [result["cause_removal"] if result else None for result in results]


def removal_figures(removal: Json | None) -> list[str]:
    if not removal:
        return [NOT_RUN] * 4
    rates = (removal["overall"], removal["control"]["named"], removal["control"]["unnamed"])
    return [f"{removal['overall']['removals']:,}", *(with_interval(rate["share"]) for rate in rates)]


def removals_table(removals: dict[str, list[Json | None]]) -> str:
    rows = [
        [f"`{protocol}`", city, *removal_figures(removal)]
        for protocol, by_city in removals.items()
        for city, removal in zip(CITIES, by_city, strict=True)
    ]
    headings = ["Protocol", "City", "Removals", "Share changed", "Control: named", "Control: unnamed"]
    return table(headings, rows, text_columns=2)


def pooled(rates: list[Json]) -> list[str]:
    removals, changed = (sum(rate[key] for rate in rates) for key in ("removals", "changed"))
    return [f"{removals:,}", share(changed, removals)] if rates else [NOT_RUN] * 2


def causes_table(removals: dict[str, list[Json | None]]) -> str:
    rows = []
    for protocol, by_city in removals.items():
        found = list(filter(None, by_city))
        rates = {"**All**": [removal["overall"] for removal in found]}
        for cause in found[0]["causes"] if found else ():
            rates[f"`{cause}`"] = [removal["causes"][cause] for removal in found]
        cities = f"{len(found)} of {len(CITIES)}"
        rows += [[f"`{protocol}`", cause, cities, *pooled(of_cause)] for cause, of_cause in rates.items()]
    return table(["Protocol", "Cause", "Cities", "Removals", "Changed"], rows, text_columns=2)


def diagnostics_section(evidence: Evidence) -> list[str]:
    removals = {protocol: cause_removals(evidence, protocol) for protocol in PROTOCOLS}
    return [
        "## Diagnostics",
        "[Diagnostics](diagnostics.md) defines these figures and their 95% intervals, which are in brackets.",
        "### The critics against realised returns",
        paragraph(
            """The shipped `critic`, and `colight` with training seed 0. Their values have different units, so
            their errors do not compare. A calibrated critic has a slope of 1. The rank correlation is among
            one decision's phases."""
        ),
        critics_table(evidence),
        "### Removing the cause that `dglight` names",
        paragraph(
            """How often the shipped model then chooses another phase. The control is at decisions that have
            both a queue and arrivals: it removes the one that the model named, or else the other."""
        ),
        removals_table(removals),
        "By cause, over the cities:",
        causes_table(removals),
    ]

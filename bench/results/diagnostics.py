"""The page's section on `greenwise diagnose`."""

from .cells import Json
from .evidence import CITIES, PROTOCOLS, Evidence
from .markdown import NOT_RUN, paragraph, table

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


def diagnostics_section(evidence: Evidence) -> list[str]:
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
    ]

"""How the page writes tables and figures."""

import textwrap
from collections.abc import Iterable, Sequence

from .cache import Result
from .estimates import Estimate

NOT_RUN = "not run"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    rules = ["---" if i < text_columns else "--:" for i in range(len(headings))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rules, *rows))


def paragraph(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 120, break_on_hyphens=False, break_long_words=False)


def interval(estimate: Estimate | None, decimals: int = 2, sign: str = "") -> str:
    if not estimate:
        return NOT_RUN
    margin = "" if estimate.margin is None else f" ± {estimate.margin:.{decimals}f}"
    return f"{estimate.mean:{sign}.{decimals}f}{margin}"


def p_value(p: float | None) -> str:
    return "n/a" if p is None else "<0.0001" if p < 0.0001 else f"{p:.4f}"


def share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{10000 * part // whole / 100:.2f}%" if whole else "n/a"


def cpu_seconds(results: Sequence[Result]) -> str:
    """Their mean."""
    if not results:
        return NOT_RUN
    bound = "" if all(result.cpu_complete for result in results) else "over "
    return f"{bound}{sum(result.cpu_s for result in results) / len(results):,.0f}"

"""Student's t intervals and tests over figures from several cells, as `compare` gives them within one."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

CONFIDENCE = 0.95
ROUNDING = 1e-9  # in the figures' own unit


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float | None = None  # half the interval; None if the values do not vary
    p: float | None = None  # two-sided, of a mean of 0


def student_p(t: float, freedom: int) -> float:
    """Two-sided, from the finite series in the cosine of atan(t / sqrt(freedom))."""
    angle = math.atan(abs(t) / math.sqrt(freedom))
    odd = freedom % 2
    term, series = math.cos(angle) ** odd, 0.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    within = math.sin(angle) * series
    return max(0.0, 1 - ((angle + within) * 2 / math.pi if odd else within))


def student_t(p: float, freedom: int) -> float:
    low, high = 0.0, 1e3
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if student_p(middle, freedom) > p else (low, middle)
    return high


def estimate(values: Sequence[float]) -> Estimate:
    mean, freedom = statistics.fmean(values), len(values) - 1
    if max(values) - min(values) <= ROUNDING:
        return Estimate(mean)
    error = statistics.stdev(values) / math.sqrt(len(values))
    return Estimate(mean, student_t(1 - CONFIDENCE, freedom) * error, student_p(mean / error, freedom))


def holm(tests: Sequence[Estimate | None]) -> list[float | None]:
    """Each p after Holm's correction. A comparison that has no test still counts."""
    rising = sorted((test.p, i) for i, test in enumerate(tests) if test and test.p is not None)
    adjusted: list[float | None] = [None] * len(tests)
    highest = 0.0
    for rank, (p, i) in enumerate(rising):
        adjusted[i] = highest = max(highest, min(1.0, (len(tests) - rank) * p))
    return adjusted

"""Timing a case's sides in turn, and its row of the table."""

import math
from dataclasses import dataclass, field

from .case import Case, Failed, Sample, Unavailable

HEADINGS = ("Work", "Through", "Time", "MiB", "Peer", "Its time", "Its MiB", "Faster", "Target")
HEADER = f"| {' | '.join(HEADINGS)} |\n|---|---|--:|--:|---|--:|--:|--:|---|"


@dataclass
class Result:
    case: Case
    own: Sample | None = None
    peers: dict[str, Sample] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was not timed, and why
    failed: bool = False


def faster(best: Sample | None, sample: Sample) -> Sample:
    return best if best and best.time_s <= sample.time_s else sample


def check_same_work(case: Case, own: Sample, name: str, peer: Sample) -> None:
    if own.outcome is None or peer.outcome is None:
        return
    if not math.isclose(own.outcome, peer.outcome, rel_tol=case.tolerance):
        raise Failed(f"the outcome is {own.outcome:g} here but {peer.outcome:g} in {name}")


def take_turn(result: Result, with_peers: bool) -> None:
    result.own = faster(result.own, result.case.own())
    for name, timer in result.case.peers.items() if with_peers else ():
        try:
            sample = timer()
        except Unavailable as missing:
            if str(missing) not in result.notes:
                result.notes.append(str(missing))
            continue
        check_same_work(result.case, result.own, name, sample)
        result.peers[name] = faster(result.peers.get(name), sample)


def time_case(case: Case, repeats: int | None, with_peers: bool) -> Result:
    result = Result(case)
    try:
        for _ in range(repeats or case.repeats):
            take_turn(result, with_peers)
    except Unavailable as missing:
        return Result(case, notes=[str(missing)])
    except Failed as failure:
        return Result(case, notes=[f"FAILED: {failure}"], failed=True)
    return result


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(time_s: float) -> str:
    scale, unit = (1, "s") if time_s >= 1 else (1e3, "ms") if time_s >= 1e-3 else (1e6, "µs")
    return f"{three_digits(time_s * scale)} {unit}"


def verdict(case: Case, own: Sample, peer: Sample) -> str:
    goals = []
    if case.target:
        goals.append((f"{case.target:g}x", peer.time_s >= case.target * own.time_s))
    if case.memory_target:
        goals.append(
            (f"{case.memory_target:.0%} of the memory", own.peak_mib <= case.memory_target * peer.peak_mib)
        )
    return "; ".join(f"{goal}: {'met' if met else 'missed'}" for goal, met in goals)


def row(result: Result) -> str:
    own, notes = result.own, "; ".join(result.notes)
    cells = [result.case.work, result.case.interface]
    cells += [duration(own.time_s), f"{own.peak_mib:,.0f}"] if own else ["", ""]
    if own and result.peers:
        name, peer = min(result.peers.items(), key=lambda item: item[1].time_s)
        cells += [f"{name} ({notes})" if notes else name, duration(peer.time_s), f"{peer.peak_mib:,.0f}"]
        cells += [f"{three_digits(peer.time_s / own.time_s)}x", verdict(result.case, own, peer)]
    else:
        cells += [notes, "", "", "", ""]
    return f"| {' | '.join(cells)} |"

"""The page's sections on LibSignal's and RESCO's benchmarks, and on SUMO's maps under `field`."""

from collections.abc import Callable, Sequence

from . import published
from .cells import Json
from .estimates import estimate
from .evidence import TRAFFIC_SEEDS, Controller, Evidence, rule
from .markdown import NOT_RUN, interval, paragraph, share, table

MAPS = ("cologne1", "cologne3", "ingolstadt1", "ingolstadt21")
LEARNED = ("critic", "dglight", "oracletsc")
LOCK_S = 900

Results = dict[str, list[Json | None]]  # by label, one for each scenario


def shipped(evidence: Evidence, protocol: str, methods: Sequence[str] = LEARNED) -> dict[str, Controller]:
    return {f"**`{method}`, shipped**": evidence.shipped(method, protocol) for method in methods}


def rules(*kinds: str) -> dict[str, Controller]:
    return {f"`{kind}`": rule(kind) for kind in kinds}


def on_maps(evidence: Evidence, controllers: dict[str, Controller], protocol: str) -> Results:
    return {
        label: [evidence.over_seeds(who, name, protocol) for name in MAPS]
        for label, who in controllers.items()
    }


def marked(result: Json | None, figure: Callable[[Json], float]) -> str:
    if not result:
        return NOT_RUN
    locked = sum(run["max_wait_s"] >= LOCK_S for run in result["runs"])
    mean = interval(estimate([figure(run) for run in result["runs"]]))
    return f"{mean} †{locked}" if locked else mean


def marked_rows(results: Results, figure: Callable[[Json], float]) -> list[list[str]]:
    return [[label, *(marked(result, figure) for result in row)] for label, row in results.items()]


def faithful_sentence(results: Results) -> str:
    sentences = []
    for label, row in results.items():
        counts = [
            run["language"] for result in row if result and "language" in result for run in result["runs"]
        ]
        if counts:
            valid, faithful, decisions = (
                sum(c[key] for c in counts) for key in ("valid", "faithful", "decisions")
            )
            name = label.strip("*").removesuffix(", shipped")
            sentences.append(
                f"{name}: {share(valid, decisions)} valid, {share(faithful, decisions)} faithful."
            )
    return " ".join(sentences) + " `oracletsc` may take its explanation from a sampled answer." * bool(
        sentences
    )


def teleport_rows(results: Results) -> list[list[str]]:
    def mean(result: Json | None) -> str:
        return f"{result['vehicles']['teleports']:.1f}" if result else NOT_RUN

    return [[label, *map(mean, row)] for label, row in results.items()]


LOCK_NOTE = f"†n: in n of the runs a vehicle stood for {LOCK_S} s or more, in a starved lane or a lock."


def libsignal_section(evidence: Evidence) -> list[str]:
    controllers = rules("fixed", "maxpressure", "sotl", "actuated") | shipped(evidence, "libsignal")
    rows = [[label, f"{figure:.2f}", "", "", ""] for label, figure in published.LIBSIGNAL_TRAVEL_TIME_S]
    for label, who in controllers.items():
        run = evidence.output("run", who, "cityflow1x1", "libsignal")
        own = run["libsignal"] if run else None
        figures = (
            [f"{own['travel_time_s']:.2f}", f"{own['queue']:.2f}", str(own["throughput"])]
            if own
            else [NOT_RUN] * 3
        )
        away = evidence.over_seeds(who, "cologne1", "libsignal")
        rows.append([label, *figures, marked(away, lambda run: run["libsignal"]["travel_time_s"])])
    headings = ["Controller", "cityflow1x1: travel time s", "Queue", "Throughput", "cologne1: travel time s"]
    return [
        "## Under `libsignal`",
        paragraph(
            f"""LibSignal's own metrics. `cologne1` is the mean of {TRAFFIC_SEEDS} of SUMO's seeds, and its
            travel time counts only vehicles that arrived, so it flatters a run with a †."""
        ),
        table(headings, rows),
        paragraph(f"{published.LIBSIGNAL_SOURCES} {LOCK_NOTE}"),
    ]


def resco_section(evidence: Evidence) -> list[str]:
    controllers = rules("fixed", "maxpressure", "actuated") | shipped(evidence, "resco")
    results = on_maps(evidence, controllers, "resco")
    results["`critic`, trained on the map"] = [
        evidence.over_seeds(evidence.trained(f"critic-{name}", seeds=1)[0], name, "resco") for name in MAPS
    ]
    printed = [[label, *(f"{delay_s:.2f}" for delay_s in row)] for label, row in published.RESCO_DELAY_S]
    return [
        "## Under `resco`",
        paragraph(
            f"""RESCO's delay in seconds, as the mean of {TRAFFIC_SEEDS} of SUMO's seeds, none of which
            training met. {published.RESCO_SOURCES} RESCO ran SUMO 1.9, and these runs use the [pinned
            release](simulator.md), whose drivers
            lose less time on the small maps: set the two `fixed` rows and the two
            `maxpressure` rows side by side before comparing the learners."""
        ),
        table(["Controller", *MAPS], printed + marked_rows(results, lambda run: run["resco"]["delay_s"])),
        paragraph(f"{LOCK_NOTE} {faithful_sentence(results)}"),
        paragraph(
            """A critic trained on the map starts from the shipped one. It also
            [tries protecting](critic.md#cautions) left turns between close signals, a rule that was devised
            for the pair that locks on `ingolstadt21`."""
        ),
    ]


def sumo_field_section(evidence: Evidence) -> list[str]:
    controllers = rules("plan", "actuated", "advanced-maxpressure") | shipped(evidence, "field")
    results = on_maps(evidence, controllers, "field")
    return [
        "## SUMO's maps under `field`",
        paragraph(
            f"""Delay in seconds, as the mean of {TRAFFIC_SEEDS} of SUMO's seeds. `plan` is the map's own
            timing. SUMO lifts a vehicle out of a lock after 300 s, as the maps' configs allow and `resco`
            does not."""
        ),
        table(["Controller", *MAPS], marked_rows(results, lambda run: run["delay_s"])),
        paragraph(f"{LOCK_NOTE} {faithful_sentence(results)} Vehicles lifted in a run, on average:"),
        table(["Controller", *MAPS], teleport_rows(results)),
    ]
